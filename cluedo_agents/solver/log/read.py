"""Reading a log: its settings, then each other line as an event, a title or a header row."""

from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import Path

from cluedo_agents.solver.card_names import Cards, built_in
from cluedo_agents.solver.case import MAX_EVENTS, Case, too_many_events
from cluedo_agents.solver.lexicon import VERBS, Word
from cluedo_agents.solver.log.columns import Table, header_in
from cluedo_agents.solver.log.grammar import read_clauses
from cluedo_agents.solver.log.lines import Line, could_matter, split_lines
from cluedo_agents.solver.log.matching import HEADINGS, Clause
from cluedo_agents.solver.log.settings import Settings, is_like_a_setting, unknown_key
from cluedo_agents.solver.log.turns import Turns
from cluedo_agents.solver.vocabulary import Vocabulary
from cluedo_env import CluedoError
from cluedo_env.errors import brief
from cluedo_env.files import blaming
from cluedo_env.variant.cards import KINDS

_MAX_LINES = 7 * MAX_EVENTS  # a suggestion, and a line for each answer
_VERBS_OF_A_TURN = {Word.SUGGESTS, Word.ACCUSES, Word.ROLLS, Word.MOVES}
_OPENING = VERBS - {Word.SHOWS, Word.PASSES}


class _Body:
    """The lines that are not settings, sorted into events and what is skipped."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.any_edition = Vocabulary(vocabulary.players, Cards(vocabulary.cards.editions + built_in().editions))
        self.events: list[tuple[str, list[Clause]]] = []
        self.skipped: list[tuple[Line, str]] = []
        self.table: Table | None = None
        self._subject: str | None = None  # whom the last heading named, until a suggestion is made

    def _could_matter(self, line: Line) -> bool:
        unmarked = line._replace(text=line.text.lstrip("#/ "))
        return is_like_a_setting(unmarked) or could_matter(unmarked.text, self.any_edition)

    def _clauses(self, line: Line) -> list[Clause]:
        """Under a heading that names a player, that player's turn may leave the name out."""
        seat = self.vocabulary.only(Word.PLAYER, line.text)
        if seat is not None and line.raw.rstrip(" *").endswith(":"):
            return [Clause("name", (seat,), ())]
        try:
            return self.table.clauses(line) if self.table else read_clauses(line.text, self.vocabulary)
        except CluedoError:
            text = line.text.lstrip("-* ")
            if not (self._subject and self._lacks_subject(text)):
                raise
        return read_clauses(f"{self._subject}: {text}", self.vocabulary)

    def _lacks_subject(self, text: str) -> bool:
        """Whether a line begins with the verb of a turn, or with three cards."""
        found = [phrase.meanings.keys() for phrase in self.vocabulary.phrases(text)]
        if found and found[0] & _VERBS_OF_A_TURN:
            return True
        words = [meanings for meanings in found if Word.CARD in meanings or not meanings & {Word.FILLER, Word.SLASH}]
        return len(words) >= KINDS and all(Word.CARD in meanings for meanings in words[:KINDS])

    def add(self, line: Line, at_top: bool) -> None:
        """An unreadable line is skipped only at the top or after `#` or `//`, and only if it could not matter."""
        try:
            clauses = self._clauses(line)
        except CluedoError as error:
            marked = line.text.startswith(("#", "//")) and not line.text[1:2].isdecimal()
            if (marked or (at_top and not self.events)) and not self._could_matter(line):
                return self.skipped.append((line, "a comment" if marked else "a title"))
            raise self._better_error(line, marked) or error from None
        if clauses:
            self.events.append((line.where, clauses))
        if not clauses or clauses[0].verb in HEADINGS:
            self.skipped.append((line, "a heading"))
        if not clauses or any(clause.verb == "suggests" for clause in clauses):
            self._subject = None
        elif clauses[0].verb in HEADINGS:
            (who,) = clauses[0].who
            self._subject = self.vocabulary.players[who] if isinstance(who, int) else "I"

    def _better_error(self, line: Line, marked: bool) -> CluedoError | None:
        if marked:
            return CluedoError(
                f"{brief(line.text)} can be a comment or part of the game; begin it with '#' and a space to skip it, "
                "or take the mark away to have it read"
            )
        found = list(self.vocabulary.phrases(line.text))
        no_event = found and not found[0].meanings and not any(VERBS & each.meanings.keys() for each in found)
        return unknown_key(line) if no_event or is_like_a_setting(line) else None


def _check_length(lines: Sequence[Line], vocabulary: Vocabulary) -> None:
    """Refuse a log that is plainly too long before the slower work of reading it."""

    def is_event(line: Line) -> bool:
        return any(phrase.meanings.keys() & _OPENING for phrase in islice(vocabulary.phrases(line.text), 4))

    if len(lines) > _MAX_LINES or (len(lines) > MAX_EVENTS and sum(map(is_event, lines)) > MAX_EVENTS):
        raise too_many_events()


def read_case(text: str, folder: Path) -> Case:
    """`folder` is where a board or edition file is looked for."""
    lines = list(split_lines(text))
    written = [line for line in lines if line.text]
    headers = {line: header for line in written if (header := header_in(line))}
    settings = Settings([line for line in written if line not in headers])
    vocabulary = Vocabulary(settings.players(), settings.cards(folder))
    rest = [line for line in written if line not in settings.lines]
    _check_length(rest, vocabulary)
    body, first_setting = _Body(vocabulary), min(line.number for line in settings.lines)
    skipped = [(line.number, f"a comment, {brief(line.comment)}") for line in lines if line.comment]
    for index, line in enumerate(rest):
        with blaming(line.where):
            if line in headers:
                rows = takewhile(lambda row: row not in headers, islice(rest, index + 1, None))
                body.table = Table(headers[line], list(rows), vocabulary)
                body.skipped.append((line, "a header row"))
                skipped += [(line.number, f"the whole column {brief(heading)}") for heading in body.table.skipped]
            else:
                body.add(line, at_top=line.number < first_setting)
    case = _set_up(settings, vocabulary, body.events)
    turns = Turns(case)
    for where, clauses in body.events:
        turns.add_line(where, clauses)
    turns.close()
    skipped += [(line.number, f"{what}, {brief(line.text)}") for line, what in body.skipped]
    case.skipped += [(f"line {number}", what) for number, what in sorted(skipped)]
    return case


def _set_up(settings: Settings, vocabulary: Vocabulary, events: Sequence[tuple[str, list[Clause]]]) -> Case:
    cards = vocabulary.cards
    piles = {key: settings.card_list(key, vocabulary) for key in ("hand", "face up")}
    named = [(settings.where(key), card) for key, pile in piles.items() for card in pile]
    # A card that is shown was named in the suggestion, unless the word means a player.
    named += [(where, card) for where, each in events for one in each if one.verb != "shows" for card in one.cards]
    edition = cards.recognise(named)
    hand, face_up = ([edition.cards.index(card) for card in pile] for pile in piles.values())
    case = Case(
        edition, cards, list(vocabulary.players), settings.me(vocabulary), settings.answers(), settings.value("board")
    )
    sizes, face_down = settings.hand_sizes(vocabulary), settings.face_down()
    with settings.reading("face up"):
        case.distinct(face_up, "the face-up cards")
    with settings.reading(next(key for key in ("hand sizes", "face down", "face up", "players") if key in settings)):
        case.deal(sizes, face_up, face_down, len(hand))
    with settings.reading("hand"):
        case.hand(settings.where("hand"), hand)
    return case
