"""A log's lines without what editors add, and the test of whether a line can be skipped as a title."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from cluedo_agents.solver.lexicon import VERBS, Word, fold, phrases
from cluedo_agents.solver.vocabulary import Vocabulary
from cluedo_env import CluedoError

MAX_LINE = 1000

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufe0f\ufeff]")
_COMMENT = re.compile(r"(?<!\b[^\W\d])#+(?:\s.*|$)")  # C# can be a player
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,2})(?=\w)([^*]*[^\s*])\1")
_DECORATION = re.compile(r"(?i)[ ,;|:.=_*~\u2013—-]*|sep=|```[a-z]*")  # a rule, Excel's hint, or a code fence
_CELL_OF_LINES = re.compile(r'(?<=[,;\t])"[^"\n]*\n(?:[^"]|"")*+"(?:[,;\t].*)?$', re.MULTILINE)
_EDGES = " ,;|:"
_SETTING_WORDS = phrases("""hand, hands, card, cards, dealt, face, up, down, leftover, leftovers, sizes, each,
    rule, rules, order, clockwise, anticlockwise, counterclockwise,
    käsi, kädessä, kortit, kortteja, korttia, järjestys, sääntö""")
_TELLING = {*VERBS, Word.ME, Word.NOT, Word.NOBODY, Word.EVERYBODY, Word.ENVELOPE, Word.IN_ENVELOPE, Word.SHOWN_BY}
_TELLING |= {Word.I_OWN, Word.NOBODY_OWNS, Word.PASSED_BY, Word.WRONG, Word.TICK, Word.CROSS}


class Line(NamedTuple):
    number: int
    text: str  # without quotes or a comment, and with `|` for a tab
    raw: str  # without the comment
    comment: str

    @property
    def where(self) -> str:
        return f"line {self.number}"


def plain(text: str) -> str:
    text = _EMPHASIS.sub(r"\2", re.sub(r'["“”]', "", text))
    return " ".join(text.replace("\t", " | ").split()).strip(_EDGES)


def split_lines(text: str) -> Iterator[Line]:
    """Every line that has more than separators on it. A quoted cell with line breaks stays on its row's line."""
    text = _CELL_OF_LINES.sub(lambda row: row[0].replace("\n", "; ") + "\n" * row[0].count("\n"), text)
    for number, typed in enumerate(text.split("\n"), 1):
        if len(typed) > MAX_LINE:
            raise CluedoError(
                f"line {number} is longer than the limit of {MAX_LINE:,} characters; give each event a line"
            )
        typed = _INVISIBLE.sub("", unicodedata.normalize("NFC", typed))
        raw = _COMMENT.sub("", typed)
        line = Line(number, plain(raw), raw, plain(typed[len(raw) :]))
        if _DECORATION.fullmatch(line.text):
            line = line._replace(text="")
        if line.text or line.comment:
            yield line


def could_matter(line: str, vocabulary: Vocabulary) -> bool:
    """Whether a line could be an event or a setting. One word of the game is no sign of that: `Kitchen table game`."""
    found = list(vocabulary.phrases(line))
    signs, after_player = set(), False
    for phrase in found:
        meanings = phrase.meanings
        if meanings.keys() & {Word.PLAYER, Word.OWNER}:
            signs.add("a player")
        elif card := meanings.get(Word.CARD) or vocabulary.cards.slip_for(phrase.text):
            signs.add(card)
            if phrase is found[-1] and line[: phrase.start].rstrip()[-1:] in ":=":  # `Seen: Rope`, or a card alone
                return True
        elif meanings.keys() & _TELLING or fold(phrase.text) in (*_SETTING_WORDS, "im", "olen"):
            signs.add(fold(phrase.text))
        elif after_player and Word.NUMBER in meanings:  # `Red 5, Blue 4`
            return True
        if after_player and Word.CARD in meanings and ":" in line[: phrase.start][-2:]:  # `Green: White`
            return True
        after_player = Word.PLAYER in meanings and Word.NUMBER not in meanings
    return len(signs) > 1
