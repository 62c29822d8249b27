"""The pieces that the grammar is built from: they let pyparsing match a log's own players and cards."""

from dataclasses import dataclass
from typing import Any

import pyparsing as pp

from cluedo_agents.solver.lexicon import Word
from cluedo_agents.solver.log.advice import explain
from cluedo_agents.solver.vocabulary import Phrase, Vocabulary
from cluedo_env import CluedoError
from cluedo_env.errors import brief

Who = int | Word  # a seat, or a word such as ME or NOBODY
HEADINGS = ("turn of", "name")
"""The verbs of a line that only says whose turn it is: with a word for a turn, and with little but the name."""


@dataclass(frozen=True)
class Clause:
    # One of suggests, shows, passes, accuses, right, wrong, has, has one of, lacks, peeks, moves and the HEADINGS.
    verb: str
    who: tuple[Who, ...]
    cards: tuple[str, ...]
    to: Who | None = None  # who is shown a card
    namesake: int | None = None  # the player whom the shown card's name could mean instead
    said: str = ""  # a verdict, as it was typed
    doubtful: tuple[str, ...] = ()  # the cards that names in a list of players could mean instead


@dataclass(frozen=True)
class _Part:
    """A matched phrase, and the field of the clause that it goes into."""

    field: str
    value: Any
    phrase: Phrase


class _Text(str):
    """A line that carries its vocabulary, so that one grammar serves every log. It notes how far it was read."""

    vocabulary: Vocabulary
    place: int
    expected: set[Word]  # what could have come at that place

    def missed(self, place: int, parts: tuple[Word, ...]) -> None:
        if place > self.place:
            self.place, self.expected = place, set()
        if place == self.place:
            self.expected.update(parts)


class Next(pp.Token):
    """The next phrase, if it can be one of some parts of speech. So the context tells a player from a card.

    With no parts, it is the end of the line.
    """

    def __init__(self, *parts: Word, field: str | None = None) -> None:
        super().__init__()
        self.parts, self.field = parts, field
        self.leave_whitespace()

    def parseImpl(self, instring: Any, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        phrase = instring.vocabulary.phrase(instring, loc)
        if not phrase and not self.parts:
            return loc, []
        for part in self.parts:
            if phrase and part in phrase.meanings:
                value = part if phrase.meanings[part] is None else phrase.meanings[part]
                return phrase.end, [_Part(self.field, value, phrase)] if self.field else []
        instring.missed(loc, self.parts)
        raise pp.ParseException(instring, loc)


def text(pattern: str) -> pp.ParserElement:
    """Characters as they stand, spaces and punctuation included."""
    return pp.Regex(pattern).leave_whitespace().suppress()


def implied_me() -> pp.ParserElement:
    """The subject of a Finnish verb in the first person."""
    return pp.FollowedBy(Next(Word.I_DO)).add_parse_action(lambda: _Part("who", Word.ME, Phrase("", 0, 0, {})))


def clause(verb: str, *forms: pp.ParserElement) -> pp.ParserElement:
    def build(parts: pp.ParseResults) -> Clause:
        def values(*fields: str) -> tuple[Any, ...]:
            return tuple(part.value for part in parts if part.field in fields)

        namesakes = (part.phrase.meanings.get(Word.PLAYER) for part in parts if part.field == "bare card")
        to = next(iter(values("to")), None)
        said = "".join(part.phrase.text for part in parts if part.field == "said")
        listed = [part.phrase.meanings for part in parts if part.field == "listed"]
        doubtful = tuple(meanings[Word.CARD] for meanings in listed if Word.CARD in meanings)
        who = values("who", "listed")
        return Clause(verb, who, values("card", "bare card"), to, next(namesakes, None), said, doubtful)

    return pp.MatchFirst(forms).add_parse_action(build).set_name(verb)


def refused(form: pp.ParserElement, message: str) -> pp.ParserElement:
    """A form that could mean two things. The message has a place for its first name."""

    def refuse(parts: pp.ParseResults) -> None:
        raise CluedoError(message.format(brief(parts[0].phrase.text)))

    return pp.And([form]).add_parse_action(refuse, call_during_try=True).set_name("refused")


def parse(grammar: pp.ParserElement, line: str, vocabulary: Vocabulary) -> pp.ParseResults:
    typed = _Text(line)
    typed.vocabulary, typed.place, typed.expected = vocabulary, 0, set()
    try:
        return grammar.parse_with_tabs().parse_string(typed)  # without that, pyparsing would read a copy
    except pp.ParseException:
        raise explain(vocabulary, line, typed.place, typed.expected) from None
