"""`bayesian`, `gambler` and `reader`: one way of playing by expected information, with different settings."""

import math
from typing import Any, ClassVar

import numpy as np

from cluedo_agents.players.builtin import BuiltIn
from cluedo_agents.players.habits import routine
from cluedo_agents.players.information import ALONE, BONUS, ROOM_WORTH, blocking, gain, prepare
from cluedo_agents.players.reading import best_guess, lean
from cluedo_agents.players.sheet import thinks
from cluedo_agents.players.travel import Wishes, travel
from cluedo_agents.players.tuned import GAMBLER
from cluedo_env.compiled import Record, count_bits, kernel
from cluedo_env.knowledge.sight import Sight, believe, likeliest
from cluedo_env.rules.actions import ACCUSE, NAME, ROLL, SUGGEST
from cluedo_env.rules.cards import (
    CARDS,
    ENVELOPE,
    FIRST_ROOM,
    FIRST_WEAPON,
    HOLDERS,
    KIND_STARTS,
    ROOMS,
    SUSPECTS,
    WEAPONS,
)
from cluedo_env.rules.chance import fraction, noise
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import ACCUSING, NAMING, START, SUGGESTING

# Each setting: its least value, its greatest, and the bayesian's. docs/agents.md says what they mean.
_SETTINGS = {
    "threshold": (0.0, 1.0, 1.0),
    "alarm": (0.0, 10.0, 0.0),
    "solitude": (0.0, 10.0, 1.0),
    "pace": (1.0, 100.0, 8.0),
    "pull": (0.0, 10.0, 0.0),
    "rush": (0.0, 10.0, 1.0),
    "eagerness": (0.0, 10.0, 1.0),
    "drag": (-10.0, 10.0, 0.0),
    "gift": (-10.0, 10.0, 0.0),
    "secrecy": (-10.0, 10.0, 0.0),
    "rooms": (-10.0, 10.0, 0.0),
    "doubt": (-10.0, 10.0, 0.1),
    "patience": (0.0, 2.0, 1.0),
    "lean": (0.0, 100.0, 0.0),
    "trust": (0.0, 100.0, 0.0),
}
STYLE = np.dtype([(name, "f8") for name in _SETTINGS])
_READING = {"lean": 0.5, "trust": 8.0}
_STALLED = 16


@kernel
def _reads(style: Record) -> bool:
    return bool(style.lean + style.trust > 0)


@kernel
def _progress(table: Record, style: Record, seat: int) -> float:
    """How far along a rival seems to be, from 0 to 1. A question that nobody answered counts triple."""
    return 0.0 if table.out >> seat & 1 else min((table.asked[seat] + 2 * table.unanswered[seat]) / style.pace, 1.0)


@kernel
def _racing(sight: Sight) -> bool:
    """In a game that has stalled, only information counts: tactics could hold it up for ever."""
    return bool(sight.table.asked[sight.own.seat] < _STALLED)


@kernel
def _bar(sight: Sight, style: Record) -> float:
    """The odds on which to accuse: lower when rivals are close to it, and certainty when none is left."""
    table, danger = sight.table, 0.0
    for seat in range(table.players):
        if seat != sight.own.seat:
            turns = sight.setting.turns_to_accuse[place_of(table, seat)]
            danger += _progress(table, style, seat) ** 2 / max(turns, 1.0)
    left = 1 - count_bits(table.out) / (table.players - 1)
    return style.threshold ** (left**style.solitude * (1 + style.alarm * danger)) if left else 1.0


@kernel
def _is_ready(sight: Sight, style: Record, notes: np.ndarray) -> tuple[bool, float]:
    """Whether to accuse, and how near the best envelope's odds are to the bar."""
    bar, best, least = _bar(sight, style) - 1e-9, 1.0, 1.0
    for kind in range(3):
        top = 0.0
        for card in range(KIND_STARTS[kind], KIND_STARTS[kind + 1]):
            top = max(top, notes[ENVELOPE, card])
        best, least = best * top, min(least, top)
    # An envelope is never likelier than its least likely card, which mostly spares the exact count.
    if least < bar - 1e-6:
        return False, min(best / bar, 1.0)
    odds = best_guess(sight, notes)[1] if _reads(style) else likeliest(sight)[1]
    return odds >= bar, min(odds / max(bar, 1e-9), 1.0)


@kernel
def score_cards(sight: Sight, style: Record, notes: np.ndarray, luck: int) -> None:
    """Note the odds, the terms of the gain, and what naming each card is worth besides."""
    believe(sight)
    for holder in range(HOLDERS):
        for card in range(CARDS):
            notes[holder, card] = sight.beliefs.odds[holder, card]
    if _reads(style):
        lean(sight, style, notes)
    prepare(sight, notes)
    for card in range(CARDS):
        # An unanswered question gives away its envelope cards; one's own cards mislead.
        worth = style.secrecy * ((sight.own.hand >> card & 1) - notes[ENVELOPE, card])
        worth += style.rooms * notes[ALONE, card] * (card >= FIRST_ROOM) + style.doubt * (0 < notes[ENVELOPE, card] < 1)
        worth *= _racing(sight)
        notes[BONUS, card] = worth + 1e-4 * fraction(noise(luck, 0, card))


@kernel
def question_worth(sight: Sight, style: Record, notes: np.ndarray, suspect: int, weapon: int, room: int) -> float:
    table, turns = sight.table, sight.setting.turns_to_accuse
    worth = gain(notes, table.players - 1, suspect, weapon, FIRST_ROOM + room)
    for seat in range(table.players):
        moved = table.character[seat] == suspect and table.pawn[suspect] != room
        if moved and seat != sight.own.seat and not table.out >> seat & 1 and _racing(sight):
            worth += style.drag * _progress(table, style, seat) * (turns[room] - turns[table.pawn[suspect]])
            worth -= style.gift
    return worth + notes[BONUS, suspect] + notes[BONUS, weapon] + notes[BONUS, FIRST_ROOM + room]


@kernel
def _shortlist(notes: np.ndarray, rivals: int, first: int) -> tuple[int, int]:
    """Of six cards, the one that is best to ask about, and the one that least gets in the way of others."""
    probe = filler = first
    for card in range(first + 1, first + SUSPECTS):
        if notes[ALONE, card] + notes[BONUS, card] > notes[ALONE, probe] + notes[BONUS, probe]:
            probe = card
        if notes[BONUS, card] - blocking(notes, rivals, card) > notes[BONUS, filler] - blocking(notes, rivals, filler):
            filler = card
    return probe, filler


@kernel
def score_rooms(sight: Sight, style: Record, notes: np.ndarray) -> None:
    rivals = sight.table.players - 1
    suspects = _shortlist(notes, rivals, 0)
    weapons = _shortlist(notes, rivals, FIRST_WEAPON)
    for room in range(ROOMS):
        best = 0.0
        for suspect in suspects:
            for weapon in weapons:
                best = max(best, question_worth(sight, style, notes, suspect, weapon, room))
        notes[ROOM_WORTH, room] = best


@kernel
def play(sight: Sight, style: Record, luck: int) -> int:
    table, notes = sight.table, sight.scratch.notes
    if not thinks(sight):
        return ROLL if table.phase == START else routine(sight, luck)
    if table.phase == ACCUSING and not _reads(style):
        return ACCUSE + likeliest(sight)[0]
    score_cards(sight, style, notes, luck)
    best, most = 0, -math.inf
    if table.phase == ACCUSING:
        return ACCUSE + best_guess(sight, notes)[0]
    if table.phase == NAMING:
        for card in range(CARDS):
            if notes[ALONE, card] > most:
                best, most = card, notes[ALONE, card]
        return NAME + best
    if table.phase == SUGGESTING:
        room = place_of(table, sight.own.seat)
        for pair in range(SUSPECTS * WEAPONS):
            worth = question_worth(sight, style, notes, pair // WEAPONS, FIRST_WEAPON + pair % WEAPONS, room)
            if worth > most:
                best, most = pair, worth
        return SUGGEST + best
    ready, nearness = _is_ready(sight, style, notes)
    score_rooms(sight, style, notes)
    pull = max(style.rush, 1e-3) if ready else style.pull * nearness * _racing(sight)
    return travel(sight, notes[ROOM_WORTH], Wishes(ready, pull, style.eagerness + 1e-3, style.patience))


class Bayesian(BuiltIn):
    name = "bayesian"

    def kernel(self) -> Any:
        return play

    def defaults(self, players: int) -> dict[str, float]:
        return {name: default for name, (_, _, default) in _SETTINGS.items()}

    def settings(self, players: int) -> np.ndarray:
        values = self.defaults(players) | self.given
        return np.array([tuple(values[name] for name in _SETTINGS)], STYLE)


class Gambler(Bayesian):
    name = "gambler"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in _SETTINGS.items() if name not in _READING}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | GAMBLER[players]


class Reader(Gambler):
    name = "reader"
    limits: ClassVar = {name: (low, high) for name, (low, high, _) in _SETTINGS.items()}

    def defaults(self, players: int) -> dict[str, float]:
        return super().defaults(players) | _READING
