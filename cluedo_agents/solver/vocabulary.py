"""What the words at some place in a line can be: a player, a card, a keyword, or several of these at once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cluedo_agents.solver.card_names import Cards
from cluedo_agents.solver.lexicon import CARD_ENDINGS, Word, finnish_bases, fold, keywords
from cluedo_env.variant.names import spelling

# Punctuation that only separates. Any other sign may change the meaning, as in `Green?`, `-Green` and `!Green`.
_GAP = r"(?:[\s,;|:.()\[\]{}'\"\u2018\u2019“”„«»`_&+=\u2013—→>…•·@]|!(?![\w=])|-(?!\w)|(?<=\w)-)"
_TOKEN = re.compile(rf"{_GAP}*+(?:([^\W_]+(?:['\u2019][^\W_]+|:ll[aäe]\b)*)|(.))", re.IGNORECASE | re.DOTALL)
_BETWEEN_CELLS = re.compile(r"[,;|]")
_LONGEST_PHRASE = 6  # words
_POSSESSIVE = re.compile(r"(.+)['\u2019]s", re.IGNORECASE)
_NICKNAME = re.compile(r"\s*\(\D*\)$")


class Token(NamedTuple):
    text: str
    start: int
    end: int
    is_word: bool


class Phrase(NamedTuple):
    """`meanings` has a seat for a player, an id for a card, and None for a keyword. It is empty for a strange word."""

    text: str
    start: int
    end: int
    meanings: Mapping[Word, Any]


def tokens(line: str, start: int = 0) -> Iterator[Token]:
    while match := _TOKEN.match(line, start):
        text, start = match[1] or match[2], match.end()
        yield Token(text, start - len(text), start, bool(match[1]))


def _spans(line: str, start: int) -> Iterator[tuple[int, list[Token]]]:
    """The next word, the next two, and so on. A sign stands alone."""
    words: list[Token] = []
    for token in tokens(line, start):
        if len(words) == _LONGEST_PHRASE or (words and not (token.is_word and words[-1].is_word)):
            return
        words = [*words, token]
        yield token.end, words


def _as_typed(name: str) -> re.Pattern[str]:
    """A name exactly as it was listed, which may hold any sign, as in `Ann B.` or `=1+1`."""
    body = r"\s+".join(map(re.escape, unicodedata.normalize("NFC", name).split()))
    return re.compile(rf"{_GAP}*?({body})(?:(?<!\w)|(?![^\W_]|['\u2019]\w))", re.IGNORECASE)


class Vocabulary:
    def __init__(self, players: Sequence[str], cards: Cards) -> None:
        self.players, self.cards = players, cards
        self._typed: list[tuple[Word, Any, re.Pattern[str]]]
        self._typed = [(Word.PLAYER, seat, _as_typed(name)) for seat, name in enumerate(players)]
        self._typed += [(Word.CARD, cards.find(name), _as_typed(name)) for name in cards.typed]
        short = {
            (spelling(each), seat) for seat, name in enumerate(players) for each in (name, _NICKNAME.sub("", name))
        }
        uses = Counter(name for name, _ in short)
        self._seats = {name: seat for name, seat in short if name and uses[name] == 1}
        # The grammar asks about each place many times, and a log repeats its words.
        self.phrase = lru_cache(256)(self._phrase)
        self._names = lru_cache(None)(self._find_names)

    def _find_names(self, first_words: str, last_word: str) -> dict[Word, Any]:
        def inflected(find: Any, *endings: str) -> Any:
            found = {find(first_words + base) for base in finnish_bases(fold(last_word), endings)} - {None}
            return found.pop() if len(found) == 1 else None

        def seat(name: str) -> int | None:
            return None if name.casefold().startswith("the ") else self._seats.get(spelling(name))

        whole = first_words + last_word
        found = {Word.PLAYER: seat(whole), Word.CARD: self.cards.find(whole)}
        if all(each is None for each in found.values()) and fold(last_word) not in keywords():
            found = {Word.OWNER: inflected(seat, "lla"), Word.RECEIVER: inflected(seat, "lle")}
            possessive = _POSSESSIVE.fullmatch(whole)
            found[Word.WHOSE] = seat(possessive[1]) if possessive else inflected(seat, "n")
            found[Word.CARD] = inflected(self.cards.find, *CARD_ENDINGS)
        return {part: meaning for part, meaning in found.items() if meaning is not None}

    def _phrase(self, line: str, start: int) -> Phrase | None:
        """The longest known phrase that comes next, or else the next word. None at the end of the line."""
        best = None
        for end, words in _spans(line, start):
            text, last = line[words[0].start : end], words[-1]
            meanings = dict(self._names(line[words[0].start : last.start], last.text)) if last.is_word else {}
            if not _BETWEEN_CELLS.search(text.replace("|", " ")):
                meanings |= dict.fromkeys(keywords().get(fold(" ".join(word.text for word in words)), ()))
            if text.isdecimal():
                meanings[Word.NUMBER] = None
            if best and not meanings and self._is_mixed_name(text, words):
                return Phrase(text, words[0].start, end, {})
            if best is None or (meanings and not self._is_two_names(best, text, last, meanings)):
                best = Phrase(text, words[0].start, end, meanings)
        for part, meaning, pattern in self._typed:
            if (match := pattern.match(line, start)) and not (best and match.start(1) > best.start):
                best = self._with_typed(best, Phrase(match[1], match.start(1), match.end(), {part: meaning}), line)
        return best

    def _is_two_names(self, first: Phrase, text: str, last: Token, meanings: Mapping[Word, Any]) -> bool:
        """Whether a name and the word after it spell a longer name only by chance."""
        if not first.meanings.keys() & {Word.CARD, Word.PLAYER}:
            return False
        if first.meanings.get(Word.CARD, "") == meanings.get(Word.CARD):  # `Dining, Room`, but `Revolver, I show`
            return fold(last.text) in keywords() or Word.PLAYER in self._names("", last.text)
        return bool(_BETWEEN_CELLS.search(text))  # `Rose, Garden` beside a Rose Garden

    def _is_mixed_name(self, text: str, words: Sequence[Token]) -> bool:
        """One suspect's first name with another's surname is a mistake, and not two cards."""
        first, last = (self.cards.by_short_name(word.text) or "" for word in (words[0], words[-1]))
        is_pair = text == f"{words[0].text} {words[-1].text}" and "_" in first and "_" in last
        return (
            is_pair
            and not spelling(first).endswith(spelling(words[0].text))
            and spelling(last).endswith(spelling(words[-1].text))
        )

    @staticmethod
    def _with_typed(best: Phrase | None, typed: Phrase, line: str) -> Phrase:
        if best is None or not best.meanings:
            return typed
        if typed.end < best.end:
            return best
        same_words = not any(tokens(line[best.end : typed.end]))
        return typed._replace(meanings={**best.meanings, **typed.meanings}) if same_words else typed

    def phrases(self, line: str, start: int = 0) -> Iterator[Phrase]:
        while phrase := self.phrase(line, start):
            yield phrase
            start = phrase.end

    def only(self, part: Word, text: str) -> Any:
        """The player or card that is the whole of a text, or else None."""
        phrase = self.phrase(text, 0)
        return phrase.meanings.get(part) if phrase and not self.phrase(text, phrase.end) else None
