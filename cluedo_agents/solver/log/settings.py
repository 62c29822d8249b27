"""The `key: value` lines of a log."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cluedo_agents.solver import card_names
from cluedo_agents.solver.card_names import Cards
from cluedo_agents.solver.case import ANSWERS, checked_players, checked_sizes, unknown_player
from cluedo_agents.solver.lexicon import VERBS, Word, fold, is_slip, keywords, phrases
from cluedo_agents.solver.log.grammar import read_cards
from cluedo_agents.solver.log.lines import Line
from cluedo_agents.solver.vocabulary import Vocabulary, tokens
from cluedo_env import CluedoError, checks
from cluedo_env.errors import brief
from cluedo_env.files import blaming
from cluedo_env.variant.edition import KIND_NAMES

_KEYS = {
    "players": "players, order, turn order, order of play, player order, seating, pelaajat, järjestys, pelijärjestys",
    "me": "me, i am, i'm, my name, playing as, minä, olen, minä olen",
    "hand": "hand, my hand, my cards, own cards, käsi, käteni, oma käsi, kädessä, korttini, omat kortit, minun kortit",
    "face up": """face up, faceup, face up cards, leftover, leftovers, leftover cards, left over, extra cards,
        open cards, avoimet, avoimet kortit, näkyvillä, ylijääneet, ylijääneet kortit""",
    "face down": "face down, facedown, face down cards, piilossa, kuvapuoli alaspäin",
    "hand sizes": "hand sizes, hand size, handsizes, hands, cards each, card counts, käsien koot, korttimäärät",
    "answers": "answers, vastaukset",
    "board": "board, lauta, pelilauta",
    "edition": "edition, painos, laitos",
    "suspects": "suspects, epäillyt",
    "weapons": "weapons, aseet",
    "rooms": "rooms, huoneet",
    "format": "format",
}
_KEY_NAMED = {name: key for key, names in _KEYS.items() for name in phrases(names)}
_WITH_COLON = re.compile(r"(?:[-*•] )?([^\W\d][\w '\u2019-]{0,24}?) ?(?:[:=,;|]|$)(.*)")
_WITHOUT_COLON = re.compile(
    r"(i am|i['\u2019]m|(?:minä )?olen|(?:my )?hand(?: sizes)?|my cards|face[ -](?:up|down)|players|pelaajat|korttini)"
    r"(?: (?:is|are|ovat|[-\u2013—]))? (.+)",
    re.IGNORECASE,
)
_ANSWERS = {
    "first": "first, one, normal, standard, ensimmäinen, yksi",
    "all": "all, everybody, everyone, kaikki",
    "partial": "partial, partly, some, osittain, osittaiset",
}
_NOTHING = phrases("nobody, no one, noone, no-one, none, null, onlooker, no, 0, ei, ei mitään, katsoja")
_SEPARATOR = re.compile(r"[,;|→]|\s(?:-?>|/)\s")
_NAMED_SIZE = re.compile(r"(.*[^ :=])[ :=]+(\d+|\?)")
_AND = re.compile(r"(?:^|\s)(?:and|ja)\s|\s*&\s*", re.IGNORECASE)
_MOST_LISTS = 10  # looked at as kinds of card
_MARKED_ME = re.compile(r"(?:^|\()(?:me|i|minä|mä)\)?$", re.IGNORECASE)


class Setting(NamedTuple):
    key: str
    value: str
    line: Line


def _items(text: str) -> list[str]:
    return [item.strip() for item in _SEPARATOR.split(text) if item.strip()]


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word.casefold())}(?!\w)", text))


def _setting(form: re.Pattern[str], line: Line) -> Setting | None:
    match = form.fullmatch(line.text)
    key = match and _KEY_NAMED.get(fold(re.sub("[_-]", " ", match[1])))
    if not match or not key:
        return None
    verbs = VERBS | {Word.NOT, Word.YES}
    following = next(tokens(match[2]), None)
    if key == "me" and following and verbs.intersection(keywords().get(fold(following.text), ())):
        return None  # `me, suggests ...`
    # A full stop at the end is a sentence's, unless it is an initial's.
    return Setting(key, re.sub(r"(?<!\w [^\W\d])[ .]+$", "", match[2].strip(" ,;|:")), line)


def _strange_key(line: Line) -> tuple[str, list[str]]:
    """What stands before a colon, and the keys that it may be a slip for."""
    match = _WITH_COLON.fullmatch(line.text)
    if not match or not match[2] or line.text[match.end(1) :].lstrip()[0] not in ":=":
        return "", []
    return match[1], [key for name, key in _KEY_NAMED.items() if is_slip(fold(match[1]), name)]


def is_like_a_setting(line: Line) -> bool:
    return bool(_setting(_WITH_COLON, line) or _strange_key(line)[1])


def unknown_key(line: Line) -> CluedoError | None:
    typed, near = _strange_key(line)
    hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(_KEYS)}"
    return CluedoError(f"unknown key {brief(typed)}: {hint}") if typed else None


class Settings:
    """Finds the settings among a log's lines, and reads each when it is asked for."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._given: dict[str, Setting] = {}
        for setting in filter(None, (_setting(_WITH_COLON, line) for line in lines)):
            if (earlier := self._given.setdefault(setting.key, setting)) is not setting:
                raise CluedoError(
                    f"{setting.line.where}: {setting.key!r} was already given on {earlier.line.where}; "
                    "give it once, whole, and give each game its own file"
                )
        plain_lines = (line for line in lines if not _setting(_WITH_COLON, line))
        for setting in filter(None, (_setting(_WITHOUT_COLON, line) for line in plain_lines)):
            self._given.setdefault(setting.key, setting)
        self._texts = [(line, line.text.casefold()) for line in lines]
        self._own_kinds = self._find_own_kinds(lines) if "players" in self and "edition" not in self else {}
        self.lines = {setting.line for setting in self._given.values()}

    def _find_own_kinds(self, lines: Sequence[Line]) -> dict[str, str]:
        """Lists such as `pirates: ...` stand, in order, for the kinds that are not listed, if they are as many."""
        players = {fold(name) for name in self._names("players")}

        def is_list(key: str, names: list[str], line: Line) -> bool:
            is_free = key.isalpha() and fold(key) not in {*players, *keywords(), *_KEY_NAMED}
            return is_free and not is_like_a_setting(line) and len(names) > 1 and not players & set(map(fold, names))

        def is_used(names: list[str], line: Line) -> bool:
            return any(_has_word(self._elsewhere(line), word) for name in names for word in name.split())

        keyed = ((match[1], match[2], line) for line in lines if (match := _WITH_COLON.fullmatch(line.text)))
        lists = [each for each in keyed if is_list(each[0], _items(each[1]), each[2])][:_MOST_LISTS]
        used = [each for each in lists if is_used(_items(each[1]), each[2])]
        missing = [kind for kind in KIND_NAMES if kind not in self]
        lists = lists if len(lists) == len(missing) else used
        if len(lists) != len(missing) or len(used) < len(missing) - 1:  # the rest may be titles: `Place: Oulu, home`
            return {}
        for kind, (_, names, line) in zip(missing, lists, strict=True):
            self._given[kind] = Setting(kind, names.strip(" ,;|:."), line)
        return {kind: each[0] for kind, each in zip(missing, lists, strict=True)}

    def _elsewhere(self, line: Line) -> str:
        return "\n".join(text for other, text in self._texts if other is not line)

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def where(self, key: str) -> str:
        return self._given[key].line.where if key in self else f"no '{key}:' line"

    def value(self, key: str) -> str:
        return self._given[key].value if key in self else ""

    @contextmanager
    def reading(self, key: str) -> Iterator[str]:
        with blaming(self.where(key)):
            yield self.value(key)

    def _names(self, key: str) -> list[str]:
        text = self._given[key].value
        items = _items(text) if _SEPARATOR.search(text) or _AND.search(text) else text.split()
        elsewhere, names = self._elsewhere(self._given[key].line), list[str]()
        for index, item in enumerate(items, 1):
            # `Mum & Dad` is one name if the log uses it so: whole, and never a part alone.
            parts = [part.strip() for part in _AND.split(item) if part.strip()]
            rest = elsewhere.replace(item.casefold(), "")
            apart = any(_has_word(rest, part) for part in parts)
            is_list = index == len(items) or (key == "players" and "&" not in item)
            names += parts if apart or _AND.match(item) or (is_list and rest == elsewhere) else [item]
        return names

    def players(self) -> list[str]:
        if "players" not in self:
            raise CluedoError("the log has no players; begin it with a line like 'players: Red, Blue, Gold'")
        with self.reading("players"):
            return checked_players(self._names("players"))

    def cards(self, folder: Path) -> Cards:
        with self.reading("format") as text:
            checks.version({"format": _number(text or "1")}, "the log")
        with self.reading("board") as text:
            on_board = card_names.board_cards(text, folder) if text else None
        if listed := [kind for kind in KIND_NAMES if kind in self]:
            with self.reading(listed[0]):
                if "edition" in self:
                    raise CluedoError("the cards are both listed and named by 'edition:'; keep the one that is right")
                if missing := [kind for kind in KIND_NAMES if kind not in self]:
                    raise CluedoError(f"the {listed[0]} are listed, but not the {missing[0]}; list all three kinds")
                own = "".join(f", {key} as {kind}" for kind, key in self._own_kinds.items())
                lists = {kind: self._names(kind) for kind in KIND_NAMES}
                return card_names.listed_cards(lists, f"the listed cards{own}"[:80])
        with self.reading("edition") as text:
            return card_names.edition_cards(text, folder) if text else on_board or card_names.built_in()

    def me(self, vocabulary: Vocabulary) -> int | None:
        marked = [seat for seat, name in enumerate(vocabulary.players) if _MARKED_ME.search(name)]
        if "me" not in self:
            return marked[0] if len(marked) == 1 and "hand" in self else None
        with self.reading("me") as text:
            seat = vocabulary.only(Word.PLAYER, text)
            if seat is None and any(tokens(text)) and fold(text) not in _NOTHING:
                raise unknown_player(text, vocabulary.players)
            return seat

    def answers(self) -> str:
        with self.reading("answers") as text:
            found = [rule for rule, names in _ANSWERS.items() if fold(text or "first") in phrases(names)]
            if not found:
                choices = "; ".join(f"'{rule}' if {meaning}" for rule, meaning in ANSWERS.items())
                raise CluedoError(f"unknown way of answering {brief(text)}: write {choices}")
            return found[0]

    def card_list(self, key: str, vocabulary: Vocabulary) -> list[str]:
        with self.reading(key) as text:
            return read_cards(text, vocabulary) if any(tokens(text)) and fold(text) not in _NOTHING else []

    def face_down(self) -> object:
        with self.reading("face down") as text:
            if fold(text) in _NOTHING:
                return 0
            return _number(re.sub(r"(?i) (cards?|korttia)$", "", text)) if text else None

    def hand_sizes(self, vocabulary: Vocabulary) -> list[int | None] | None:
        if "hand sizes" not in self:
            return None
        players = len(vocabulary.players)
        with self.reading("hand sizes") as text:
            if same := re.fullmatch(r"(\d+|\?)(?: each| cards each| kullakin)?", text, re.IGNORECASE):
                return checked_sizes([_number(same[1])] * players, players)
            named = [_NAMED_SIZE.fullmatch(item) for item in _items(text)]
            sizes = {vocabulary.only(Word.PLAYER, each[1]): _number(each[2]) for each in named if each}
            if named and len(sizes) == len(named) and None not in sizes:  # `Ann 4, Ben 5`
                return checked_sizes([sizes.get(seat) for seat in range(players)], players)
            words = re.findall(r"[^\s,;|/+&]+", re.sub(r"(?<=[\d?])-(?=[\d?])|\b(?:and|ja)\b", " ", text))
            return checked_sizes(list(map(_number, words)), players)


def _number(word: str) -> object:
    return int(word) if word.isdecimal() else word
