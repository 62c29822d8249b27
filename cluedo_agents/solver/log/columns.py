"""A log kept in a spreadsheet. Its header row says what the cells below mean, so they need no verbs."""

import csv
import re
from dataclasses import dataclass
from itertools import zip_longest

from cluedo_agents.solver.log.lines import Line, plain
from cluedo_agents.solver.vocabulary import Vocabulary, tokens
from cluedo_agents.solver.words import Word, fold, phrases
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
    "shown": "card, card shown, shown card, shown, card seen, kortti, näytetty, näytetty kortti",
    "number": "#, no, nr, number, turn, turns, turn #, time, aika, round, rounds, vuoro, vuorot, kierros, nro",
    "other": "result, outcome, verdict, note, notes, comment, comments, log, moves, key, value, tulos, loki",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in phrases(headings)}
_DELIMITERS = "\t;,|"


def _role(heading: str) -> str | None:
    return _ROLES.get(re.sub(r"[\s_.?:]+", " ", fold(heading)).strip())


def _cells(raw: str, delimiter: str) -> list[str]:
    return [plain(cell) for cell in next(csv.reader([raw], delimiter=delimiter, skipinitialspace=True), [])]


@dataclass(frozen=True)
class Header:
    delimiter: str
    headings: tuple[str, ...]

    def sentence(self, line: Line, vocabulary: Vocabulary) -> str | None:
        """A row as it would be typed. None if its cells do not follow the header."""
        cells = _cells(line.raw, self.delimiter)
        by_role: dict[str, list[str]] = {role: [] for role in _HEADINGS}
        for heading, cell in zip_longest(self.headings, cells, fillvalue=""):
            if not any(tokens(cell)):
                continue
            if _role(heading) is None and vocabulary.only(Word.PLAYER, heading) is not None:  # that player's answer
                cell = f"{heading} shows the card {cell}" if vocabulary.only(Word.CARD, cell) else f"{heading} {cell}"
            by_role[_role(heading) or "other"].append(cell)

        def written(role: str, form: str = "{}") -> str:
            blank = role != "showed" and all(fold(cell) in phrases(Word.NOBODY.value) for cell in by_role[role])
            return (
                ""
                if blank or not by_role[role]
                else form.format(("; " if role == "other" else ", ").join(by_role[role]))
            )

        who = [vocabulary.phrase(cell, 0) for cell in by_role["who"]]
        if not (who and who[0] and who[0].meanings.keys() & {Word.PLAYER, Word.ME} and by_role["cards"]):
            return None
        return " ".join(
            [
                written("number", "{}:"),
                f"{written('who')} {written('verb') or 'suggests'} {written('cards')}",
                written("passed", "; {} pass"),
                written("showed", "; {} shows"),
                written("shown", "the card {}"),
                written("other", "; {}"),
            ]
        )


def header_in(line: Line) -> Header | None:
    """A row of known headings, or with those of a suggestion among others. So is `Events:` alone."""
    delimiter = max(_DELIMITERS, key=line.raw.count)
    cells = _cells(line.raw, delimiter)
    roles = [_role(cell) for cell in cells if cell]
    if len(roles) == 1:  # `pass` or `shows` would be a clause whose player is missing
        is_header = roles[0] in ("verb", "number", "other", "cards")
    else:
        is_header = all(roles) or (roles.count("cards") >= KINDS and "who" in roles)
    return Header(delimiter, tuple(cells)) if is_header else None
