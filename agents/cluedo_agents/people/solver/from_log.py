"""The typed form of a case: a few `key: value` lines, and a sentence for each thing that happened."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluedo_agents.people.solver.case import (
    MAX_EVENTS,
    NOBODY_WORDS,
    Case,
    checked_players,
    name_key,
    pile_sizes,
    seat_named,
)
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import brief, unknown
from cluedo_env.files import beside, blaming
from cluedo_env.variant.board import BOARDS

MAX_LINE = 1000

_KEYS = ("players", "me", "hand", "board", "face_up", "face_down", "hand_sizes", "format")
_OTHER_KEYS = {"faceup": "face_up", "facedown": "face_down", "hands": "hand_sizes", "my_hand": "hand"}
_GAP = " ,;|.:"
_HEADER = re.compile(r"([^\W\d][\w -]{0,20}?) ?[:=,;|](.*)")
_DEED = re.compile(r"\b(suggests?|suggested|accuses?|accused|has|have|lacks?|peeks?|peeked)\b(?: at\b)?", re.IGNORECASE)
_SHOWS = re.compile(r"\b(?:shows?|showed)\b", re.IGNORECASE)
_VERDICT = re.compile(r"(.*)\b(wrong|right|correct)(?:ly)?", re.IGNORECASE)
_EXAMPLE = "write it like 'Red suggests Green, Dagger, Bedroom; Blue shows Dagger'"


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line that says something, without what spreadsheets and word processors add."""
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE:
            raise CluedoError(
                f"line {number} is longer than the limit of {MAX_LINE:,} characters; give each event a line"
            )
        line = re.sub(r'["“”\u200b\ufeff]', "", unicodedata.normalize("NFC", line)).replace("\t", " | ")
        line = re.sub(r"(^|\s)#(\s.*|$)|^#.*", "", " ".join(line.split())).strip(_GAP)
        if line and line.lower() != "sep=":
            yield f"line {number}", line


def _header(line: str) -> tuple[str, str] | None:
    if match := _HEADER.fullmatch(line + ":"):
        key = checks.word(match[1])
        if (key := _OTHER_KEYS.get(key, key)) in _KEYS and not (key == "me" and _DEED.search(match[2])):
            return key, match[2].strip(_GAP)
        if ":" in line and not _DEED.search(line) and difflib.get_close_matches(key, _KEYS, cutoff=0.7):
            raise unknown("key", match[1], _KEYS)
    return None


def _names(text: str) -> list[str]:
    parts = re.split(r"[,;|]", text) if re.search(r"[,;|]", text) else text.split()
    return [name for part in parts for name in re.split(r"(?:^| )and ", part.strip()) if name]


def _numbers(text: str) -> list[object]:
    return [int(word) if word.isdecimal() else word for word in re.findall(r"[^\s,;|]+", text)]


def _set_up(headers: dict[str, tuple[str, str]], folder: Path) -> Case:
    @contextmanager
    def reading(key: str) -> Iterator[str]:
        where, text = headers.get(key, (f"no '{key}:' line", ""))
        with blaming(where):
            yield text

    if "players" not in headers:
        raise CluedoError("the log has no players; begin it with a line like 'players: Red, Blue, Gold'")
    with reading("format") as text:
        checks.version({"format": (_numbers(text) or [1])[0]}, "the log")
    with reading("board") as text:
        rules = Rules(board=beside(folder, text or BOARDS[0]))
    with reading("players") as text:
        players = checked_players(_names(text))
    with reading("me") as text:
        me = None if name_key(text) in ("", "null", "onlooker", *NOBODY_WORDS) else seat_named(players, text)
    with reading("hand") as text:
        hand = rules.card_set.cards_in(text)
    with reading("face_up") as text:
        face_up = [] if name_key(text) in NOBODY_WORDS else rules.card_set.cards_in(text)
    with reading("face_down") as text:
        row = checks.items(_numbers(text), "face down (a number of cards)", 1, 1)[0] if text else None
    with reading("hand_sizes" if "hand_sizes" in headers else "players") as text:
        given = _numbers(text) if "hand_sizes" in headers else None
        sizes, row = pile_sizes(len(players), given, row, len(face_up), len(hand))
    with reading("face_up"):
        case = Case(rules, players, sizes, row, face_up, me)
    with reading("hand"):
        case.hand(headers.get("hand", ("",))[0], hand)
    return case


def _seat(case: Case, name: str) -> int:
    name, known = name.strip(_GAP), [name_key(player) for player in case.players]
    if name_key(name) not in known:
        name = re.sub(r"^(?:\d+[.):,;| ]|[-*•])[ ,;|]*", "", name)  # a list's number or bullet
    if name_key(name) in ("i", "me") and name_key(name) not in known and case.me is not None:
        return case.me
    return seat_named(case.players, name)


def _split_answerer(case: Case, text: str) -> tuple[str, int | None]:
    """Take the last name off a text. Players may be called after cards, so only the end can tell."""
    text = name_key(text).rstrip(_GAP)
    names: dict[str, int | None] = dict.fromkeys(NOBODY_WORDS)
    names |= dict.fromkeys(("i", "me") if case.me is not None else (), case.me)
    names |= {name_key(player): seat for seat, player in enumerate(case.players)}
    for name in sorted(names, key=len, reverse=True):
        if text.endswith(name) and text[: -len(name)][-1:] in _GAP:
            return text[: -len(name)], names[name]
    raise unknown("player", re.split(r"[,;|.]", text)[-1].strip(), case.players)


def _add_suggestion(case: Case, where: str, by: int, text: str) -> None:
    parts = _SHOWS.split(text)
    if len(parts) != 2:
        raise CluedoError(f"a suggestion must say once who shows, or 'nobody shows'; {_EXAMPLE}")
    named, refuter = _split_answerer(case, parts[0])
    answer, *peek = re.split(r"\bpeek(?:s|ed)?\b(?: at\b)?", parts[1], maxsplit=1, flags=re.IGNORECASE)
    if peek:
        answer = _split_answerer(case, answer)[0] if answer.strip(_GAP) else ""
        case.peek(where, case.rules.card_set.cards_in(peek[0]))
    shown = case.rules.card_set.cards_in(re.sub(r"(?i)\b(?:to )?me\b|\b(?:card|something|one)\b", "", answer))
    if len(shown) > 1:
        raise CluedoError("only one card is shown for a suggestion; name that one")
    case.suggestion(where, by, case.rules.card_set.cards_in(named), refuter, shown[0] if shown else None)


def _add_event(case: Case, where: str, line: str) -> None:
    deed = _DEED.search(line)
    if deed is None:
        raise CluedoError(f"cannot read {brief(line)}; {_EXAMPLE}")
    verb, subject, rest = deed[1].lower()[:3], line[: deed.start()], line[deed.end() :]
    seat = 0 if verb == "pee" and not subject else _seat(case, subject)
    if verb == "sug":
        return _add_suggestion(case, where, seat, rest)
    if verb == "acc":
        if (verdict := _VERDICT.fullmatch(rest.rstrip(_GAP + "!"))) is None:
            raise CluedoError("an accusation must end with 'wrong' or 'right'; add which it was")
        return case.accusation(where, case.rules.card_set.cards_in(verdict[1]), verdict[2].lower() != "wrong")
    cards = case.rules.card_set.cards_in(rest)
    if verb == "pee":
        return case.peek(where, cards)
    if not cards:
        raise CluedoError(f"no card is named after {deed[1]!r}; add one")
    return (case.lacks if verb == "lac" else case.has)(where, seat, cards)


def read_case(text: str, folder: Path) -> Case:
    """`folder` is where a board file is looked for."""
    headers: dict[str, tuple[str, str]] = {}
    events = []
    for where, line in _lines(text):
        with blaming(where):
            if header := _header(line):
                if header[0] in headers:
                    raise CluedoError(f"{header[0]!r} was already given on {headers[header[0]][0]}; remove one")
                headers[header[0]] = where, header[1]
            elif headers or _DEED.search(line):  # what comes before both is a title
                events.append((where, line))
            if len(events) > MAX_EVENTS:
                raise CluedoError(f"the log has more than the limit of {MAX_EVENTS:,} events; split it by game")
    case = _set_up(headers, folder)
    for where, line in events:
        with blaming(where):
            _add_event(case, where, line)
    return case
