"""What each question, and so each room, is worth to an informed player."""

import math

from cluedo_agents.players.heuristics.information import blocking, note_gains, prepare
from cluedo_agents.players.heuristics.reading import lean
from cluedo_agents.players.heuristics.style import progress, racing, reads
from cluedo_env.inner.kernels import (
    ROOM,
    SUGGEST,
    SUSPECT,
    WEAPON,
    Record,
    Sight,
    believe,
    count_bits,
    fraction,
    kernel,
    place_of,
    random_bits,
    seat_of,
    triple_of,
    unpeeked,
)
from cluedo_env.inner.variants import ENVELOPE, HOLDERS, NOBODY


@kernel
def score_cards(sight: Sight, style: Record, notes: Record, rng_key: int) -> None:
    """Note the odds, the terms of the gain, and what naming each card is worth besides."""
    cards, table, seat = sight.setting.cards, sight.table, sight.own.seat
    believe(sight)
    for holder in range(HOLDERS):
        for card in range(cards.count):
            notes.odds[holder, card] = sight.odds[holder, card]
    if reads(style):
        lean(sight, style, notes)
    prepare(cards, table.players, seat, count_bits(unpeeked(table, seat)), notes)
    for card in range(cards.count):
        # An unanswered question gives away its envelope cards; one's own cards mislead.
        odds = notes.odds[ENVELOPE, card]
        worth = style.secrecy * ((sight.own.hand >> card & 1) - odds)
        worth += style.rooms * notes.alone[card] * (card >= cards.first_room) + style.doubt * (0 < odds < 1)
        worth *= racing(sight)
        notes.bonus[card] = worth + 1e-4 * fraction(random_bits(rng_key, 0, card))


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
def _score_pairs(sight: Sight, style: Record, notes: Record) -> None:
    cards, place = sight.setting.cards, place_of(sight.table, sight.own.seat)
    room = cards.first_room + place
    for suspect in range(cards.suspects):
        note_gains(cards, notes, sight.table.players - 1, suspect, room, WEAPON)
        besides = _summons_worth(sight, style, _rival_playing(sight, suspect), place)
        besides += notes.bonus[suspect] + notes.bonus[room]
        for weapon in range(cards.weapons):
            card = cards.first_weapon + weapon
            notes.question_worth[suspect * cards.weapons + weapon] = notes.gain[card] + notes.bonus[card] + besides


@kernel
def _score_triples(sight: Sight, notes: Record) -> None:
    cards = sight.setting.cards
    for suspect in range(cards.suspects):
        for weapon in range(cards.first_weapon, cards.first_room):
            note_gains(cards, notes, sight.table.players - 1, suspect, weapon, ROOM)
            for room in range(cards.first_room, cards.count):
                besides = notes.bonus[suspect] + notes.bonus[weapon] + notes.bonus[room]
                notes.question_worth[triple_of(cards, suspect, weapon, room)] = notes.gain[room] + besides


@kernel
def score_questions(sight: Sight, style: Record, notes: Record) -> None:
    """Note the worth of each suggestion: in this room, or of any three cards where there is no board."""
    if sight.setting.has_board:
        _score_pairs(sight, style, notes)
    else:
        _score_triples(sight, notes)


@kernel
def take_best_question(setting: Record, notes: Record) -> int:
    """The best suggestion that has not been taken yet, or the first if all have."""
    best, most = 0, -math.inf
    for question in range(setting.first_action.show - SUGGEST):
        if notes.question_worth[question] > most:
            best, most = question, notes.question_worth[question]
    notes.question_worth[best] = -math.inf
    return SUGGEST + best


@kernel
def _shortlist(cards: Record, notes: Record, rivals: int, kind: int) -> tuple[int, int]:
    """Of one kind, the card that is best to ask about, and the one that least gets in the way of others."""
    probe = filler = cards.kind_start[kind]
    for card in range(probe + 1, cards.kind_start[kind + 1]):
        if notes.alone[card] + notes.bonus[card] > notes.alone[probe] + notes.bonus[probe]:
            probe = card
        if notes.bonus[card] - blocking(notes, rivals, card) > notes.bonus[filler] - blocking(notes, rivals, filler):
            filler = card
    return probe, filler


@kernel
def score_rooms(sight: Sight, style: Record, notes: Record) -> None:
    cards, rivals = sight.setting.cards, sight.table.players - 1
    suspects = _shortlist(cards, notes, rivals, SUSPECT)
    weapons = _shortlist(cards, notes, rivals, WEAPON)
    for place in range(cards.rooms):
        notes.room_worth[place] = 0.0
    for suspect in suspects:
        rival = _rival_playing(sight, suspect)
        for weapon in weapons:
            note_gains(cards, notes, rivals, suspect, weapon, ROOM)
            for place in range(cards.rooms):
                room = cards.first_room + place
                worth = notes.gain[room] + _summons_worth(sight, style, rival, place)
                worth += notes.bonus[suspect] + notes.bonus[weapon] + notes.bonus[room]
                notes.room_worth[place] = max(notes.room_worth[place], worth)
