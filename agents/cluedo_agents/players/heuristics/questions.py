"""What each question, and so each room, is worth to an informed player."""

import math

import numpy as np

from cluedo_agents.players.heuristics.information import (
    ALONE,
    BONUS,
    GAIN,
    QUESTIONS,
    ROOM_WORTH,
    blocking,
    note_gains,
    prepare,
)
from cluedo_agents.players.heuristics.reading import lean
from cluedo_agents.players.heuristics.style import progress, racing, reads
from cluedo_env.beliefs.sight import Sight, believe
from cluedo_env.compiler import Record, kernel
from cluedo_env.rules.chance import fraction, noise
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.step import seat_of
from cluedo_env.variant.actions import SUGGEST
from cluedo_env.variant.cards import (
    CARDS,
    ENVELOPE,
    FIRST_ROOM,
    FIRST_WEAPON,
    HOLDERS,
    NOBODY,
    ROOMS,
    SUSPECTS,
    WEAPONS,
)


@kernel
def score_cards(sight: Sight, style: Record, notes: np.ndarray, luck: int) -> None:
    """Note the odds, the terms of the gain, and what naming each card is worth besides."""
    believe(sight)
    for holder in range(HOLDERS):
        for card in range(CARDS):
            notes[holder, card] = sight.beliefs.odds[holder, card]
    if reads(style):
        lean(sight, style, notes)
    prepare(sight, notes)
    for card in range(CARDS):
        # An unanswered question gives away its envelope cards; one's own cards mislead.
        worth = style.secrecy * ((sight.own.hand >> card & 1) - notes[ENVELOPE, card])
        worth += style.rooms * notes[ALONE, card] * (card >= FIRST_ROOM) + style.doubt * (0 < notes[ENVELOPE, card] < 1)
        worth *= racing(sight)
        notes[BONUS, card] = worth + 1e-4 * fraction(noise(luck, 0, card))


@kernel
def _rival_playing(sight: Sight, suspect: int) -> int:
    seat = seat_of(sight.table, suspect)
    gone = seat == NOBODY or (sight.table.out | 1 << sight.own.seat) >> seat & 1
    return NOBODY if gone or not racing(sight) else seat


@kernel
def _summons_worth(sight: Sight, style: Record, rival: int, room: int) -> float:
    if rival == NOBODY or place_of(sight.table, rival) == room:
        return 0.0
    turns = sight.setting.turns_to_accuse
    farther = turns[room] - turns[place_of(sight.table, rival)]
    return style.drag * progress(sight.table, style, rival) * farther - style.gift


@kernel
def score_questions(sight: Sight, style: Record, notes: np.ndarray) -> None:
    """Note the worth of each suggestion in this room, by suspect and weapon."""
    room = place_of(sight.table, sight.own.seat)
    for suspect in range(SUSPECTS):
        note_gains(notes, sight.table.players - 1, suspect, FIRST_ROOM + room, 1)
        besides = _summons_worth(sight, style, _rival_playing(sight, suspect), room)
        besides += notes[BONUS, suspect] + notes[BONUS, FIRST_ROOM + room]
        for weapon in range(WEAPONS):
            card = FIRST_WEAPON + weapon
            notes[QUESTIONS + suspect, weapon] = notes[GAIN, card] + notes[BONUS, card] + besides


@kernel
def take_best_question(notes: np.ndarray) -> int:
    """The best suggestion that has not been taken yet."""
    best, most = 0, -math.inf
    for suspect in range(SUSPECTS):
        for weapon in range(WEAPONS):
            if notes[QUESTIONS + suspect, weapon] > most:
                best, most = suspect * WEAPONS + weapon, notes[QUESTIONS + suspect, weapon]
    notes[QUESTIONS + best // WEAPONS, best % WEAPONS] = -math.inf
    return SUGGEST + best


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
        notes[ROOM_WORTH, room] = 0.0
    for suspect in suspects:
        rival = _rival_playing(sight, suspect)
        for weapon in weapons:
            note_gains(notes, rivals, suspect, weapon, 2)
            for room in range(ROOMS):
                worth = notes[GAIN, FIRST_ROOM + room] + _summons_worth(sight, style, rival, room)
                worth += notes[BONUS, suspect] + notes[BONUS, weapon] + notes[BONUS, FIRST_ROOM + room]
                notes[ROOM_WORTH, room] = max(notes[ROOM_WORTH, room], worth)
