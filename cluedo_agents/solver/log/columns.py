"""A log kept in a spreadsheet. Its header row says what the cells below mean, so they need no verbs."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, zip_longest
from typing import NamedTuple

from cluedo_agents.solver.case import unknown_player
from cluedo_agents.solver.lexicon import VERBS, Word, fold, phrases
from cluedo_agents.solver.log.grammar import read_clauses
from cluedo_agents.solver.log.lines import Line, plain
from cluedo_agents.solver.log.matching import Clause
from cluedo_agents.solver.vocabulary import Vocabulary, tokens
from cluedo_env import CluedoError
from cluedo_env.errors import brief
from cluedo_env.variant.cards import KINDS

_HEADINGS = {
    "who": """player, who, by, name, suggester, suggested by, asker, asked by, who asked, guesser, guessed by,
        pelaaja, kuka, kysyjä, ehdottaja""",
    "verb": "action, verb, type, event, events, toiminto, tapahtuma, tapahtumat",
    "cards": """suspect, suspects, person, character, weapon, weapons, room, rooms, place, where, what, cards,
        suggestion, suggestions, guess, question, epäilty, henkilö, ase, huone, paikka, ehdotus, epäily""",
    "passed": "pass, passes, passed, passed by, who passed, passasi, passaa, ohi",
    "showed": """shown by, refuted by, disproved by, answered by, who showed, who shows, who answered, shower, refuter,
        responder, answerer, disprover, showed, shows, answer, answers, answered, response, reply,
        näyttäjä, vastaaja, kuka näytti, näytti, vastaus""",
    "shown": "card, card shown, shown card, shown, card seen, seen, saw, kortti, näytetty, näytetty kortti",
    "number": "#, no, nr, number, turn, turns, turn #, time, aika, round, rounds, vuoro, vuorot, kierros, nro",
    "other": "result, outcome, verdict, log, moves, key, value, tulos, loki",
    "notes": "note, notes, comment, comments",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in phrases(headings)}
_DELIMITERS = "\t;,|"
_SOMEBODY = {Word.PLAYER, Word.ME}


def _role(heading: str) -> str | None:
    return _ROLES.get(re.sub(r"[\s_.?:]+", " ", fold(heading)).strip())


class Header(NamedTuple):
    headings: list[str]
    delimiter: str = ""
    starts: Sequence[int] = ()  # of the columns, if they are lined up with spaces

    def cells(self, raw: str) -> list[str]:
        """There are none if a row is not lined up: a blank cell could then be any column's."""
        if self.delimiter:
            return list(map(plain, next(csv.reader([raw], delimiter=self.delimiter, skipinitialspace=True), [])))
        cells = [raw[start:end] for start, end in pairwise([0, *self.starts[1:], None])]
        if all(not cell.strip() or (before[-1] == " " != cell[0]) for before, cell in pairwise(cells)):
            return list(map(plain, cells))
        cells = re.split(r"\s{2,}|\t", raw.strip())
        return list(map(plain, cells)) if len(cells) == len(self.headings) else []


def header_in(line: Line) -> Header | None:
    """A row of known headings, or with those of a suggestion among others. So is `Events:` alone."""
    header = Header([], max(_DELIMITERS, key=line.raw.count))
    header = header._replace(headings=header.cells(line.raw))
    roles = [_role(heading) for heading in header.headings if heading]
    if len(roles) > 1:
        of_suggestions = "who" in roles and (roles.count("cards") >= KINDS or {"cards", "showed"} <= set(roles))
        return header if all(roles) or of_suggestions else None
    if roles and roles[0] in ("verb", "number", "other", "notes", "cards"):  # `pass` would be a clause without a player
        return header
    headings, starts = list[str](), list[int]()
    for word in re.finditer(r"\S+", line.raw):
        if headings and _role(longer := line.raw[starts[-1] : word.end()]) and "  " not in longer:
            headings[-1] = longer
        else:
            headings, starts = [*headings, word[0]], [*starts, word.start()]
    roles = list(map(_role, headings))
    is_header = "who" in roles and roles.count("cards") >= (1 if all(roles) else KINDS)
    return Header(headings, starts=starts) if is_header else None


class Table:
    """Reads the rows under a header. A column of notes or with a strange heading is `skipped`, unless it is all log."""

    def __init__(self, header: Header, rows: Sequence[Line], vocabulary: Vocabulary) -> None:
        self.header, self.vocabulary = header, vocabulary
        self.roles = [_role(heading) or self._strange_role(heading) for heading in header.headings]
        filled = [cells for row in rows if self._follows(cells := header.cells(row.raw))]
        self.skipped = []
        for index, heading in enumerate(header.headings):
            cells = [each[index] for each in filled if len(each) > index and any(tokens(each[index]))]
            if self.roles[index] == "notes" and cells and all(map(self._is_log, cells)):
                self.roles[index] = "other"
            elif self.roles[index] == "notes":
                self.skipped.append(heading)
                self._check_skipped(heading, cells)

    def _check_skipped(self, heading: str, cells: Sequence[str]) -> None:
        """Without its answers, a row could be read as one where everybody passed."""
        found = {
            part for cell in cells if len(each := list(self.vocabulary.phrases(cell))) == 1 for part in each[0].meanings
        }
        if "answer" in self.roles and found & {Word.YES, Word.TICK, Word.SHOWS, Word.CARD}:
            raise unknown_player(heading, self.vocabulary.players)
        if Word.PLAYER in found and not {"showed", "answer"} & set(self.roles):
            raise CluedoError(
                f"the column {brief(heading)} names players, and none says who showed a card; "
                "if this one does, head it 'Shown by'"
            )

    def _strange_role(self, heading: str) -> str:
        return "other" if not heading else "notes" if self.vocabulary.only(Word.PLAYER, heading) is None else "answer"

    def _follows(self, cells: Sequence[str]) -> bool:
        """Whether a row is one of the table, and no sentence that happens to stand below it."""
        if "who" not in self.roles:
            return len(cells) == len(self.roles)
        filled = [(role, cell) for role, cell in zip(self.roles, cells, strict=False) if any(tokens(cell))]
        who = next((self.vocabulary.phrase(cell, 0) for role, cell in filled if role == "who"), None)
        return bool(who and who.meanings.keys() & _SOMEBODY) and any(role == "cards" for role, _ in filled)

    def _is_log(self, cell: str) -> bool:
        with suppress(CluedoError):
            return any(map(str.isalpha, cell)) and bool(read_clauses(cell, self.vocabulary))
        return False

    def clauses(self, line: Line) -> list[Clause]:
        cells = self.header.cells(line.raw)
        if self._follows(cells):
            try:
                return read_clauses(self._sentence(cells), self.vocabulary)
            except CluedoError:
                with suppress(CluedoError):  # the cells may have verbs of their own
                    return read_clauses(line.text, self.vocabulary)
                raise
        found = [phrase.meanings.keys() for phrase in self.vocabulary.phrases(line.text)]
        if not cells and len(found) > KINDS and not any(VERBS & meanings for meanings in found):
            raise CluedoError(
                "this row's cells do not begin under their headings; line them up, "
                "or give the columns a separator such as a comma, a semicolon or a tab"
            )
        return read_clauses(line.text, self.vocabulary)

    def _sentence(self, cells: Sequence[str]) -> str:
        """A row as it would be typed."""
        by_role, overflow = defaultdict(list), "notes" if self.roles[-1] == "notes" else "other"
        for role, heading, cell in zip_longest(self.roles, self.header.headings, cells):
            if cell and role == "answer" and any(tokens(cell)):  # in the column of the player who gave it
                by_role["other"].append(f"{heading} {'shows the card ' * bool(self._card(cell))}{cell}")
            elif cell and any(tokens(cell)):
                by_role[role or overflow].append(cell)
        if "who" not in self.roles:
            return " | ".join(cell for role, cell in zip(self.roles, cells, strict=True) if role != "notes")

        def written(role: str, form: str = "{}") -> str:
            blank = role != "showed" and all(fold(cell) in phrases(Word.NOBODY.value) for cell in by_role[role])
            text = ("; " if role == "other" else ", ").join(by_role[role])
            return "" if blank or not text else form.format(text)

        if self._card(written("shown")) and not (written("showed") or written("other")):
            raise CluedoError(
                f"the row has the card {brief(written('shown'))} but not who showed it; "
                "name that player in a column headed 'Shown by'"
            )
        showed = self._who_showed_what(written("showed"))
        seen = {self._card(card) for _, card in showed} - {None}
        shows = "".join(f"; {who} shows {card and f'the card {card}'}" for who, card in showed)
        parts = [
            f"{written('number', '{}:')} {written('who')} {written('verb') or 'suggests'} {written('cards')}",
            written("passed", "; {} pass"),
            shows or written("showed", "; {} shows"),
            "" if self._card(written("shown")) in seen else written("shown", "the card {}"),
            written("other", "; {}"),
        ]
        return " ".join(parts)

    def _card(self, text: str) -> str | None:
        return self.vocabulary.only(Word.CARD, text)

    def _who_showed_what(self, cell: str) -> list[tuple[str, str]]:
        """The players and cards of a cell such as `Ben (Hall), Cy`, or nothing if it has any other word."""
        joiners = {Word.AND, Word.FILLER, Word.SLASH}
        names = [each for each in self.vocabulary.phrases(cell) if each.meanings.keys() - joiners or not each.meanings]
        if len(names) == 2 and not names[0].meanings.keys() & _SOMEBODY:  # `Hall (Ben)`
            return [(names[1].text, names[0].text)] if names[1].meanings.keys() & _SOMEBODY else []
        showed, end = list[tuple[str, str]](), 0
        for name in names:
            gap, end, is_player = cell[end : name.start], name.end, name.meanings.keys() & _SOMEBODY
            is_due = showed and not showed[-1][1]
            # Of a player who is called after a card, only a bracket or the like tells which is meant.
            if is_due and Word.CARD in name.meanings and (not is_player or re.search(r"[(\[:=>→\u2013-]", gap)):
                showed[-1] = showed[-1][0], name.text
            elif is_player and "/" not in gap:
                showed.append((name.text, ""))
            elif not (is_due and Word.UNSEEN in name.meanings and "(" in gap):
                return []
        return showed
