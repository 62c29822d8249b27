"""What each question, and so each room, is worth to an informed player."""

from cluedo_agents.players.heuristics.information import blocking, note_gains, prepare
from cluedo_agents.players.heuristics.reading import lean
from cluedo_agents.players.heuristics.style import progress, racing, reads
from cluedo_env.beliefs.infostate import InfoState, believe
from cluedo_env.compiler import Record, count_bits, kernel
from cluedo_env.rules.legal import place_of, unpeeked
from cluedo_env.rules.step import seat_of
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, NOBODY, ROOM, SUSPECT, WEAPON, triple_of


@kernel
def note_marginals(infostate: InfoState, notes: Record) -> None:
    believe(infostate)
    for holder in range(HOLDERS):
        for card in range(infostate.variant.cards.count):
            notes.marginals[holder, card] = infostate.marginals[holder, card]


@kernel
def score_cards(infostate: InfoState, style: Record, notes: Record) -> None:
    """Note the marginals, the terms of the gain, and what naming each card is worth besides."""
    cards, table, seat = infostate.variant.cards, infostate.table, infostate.own.seat
    note_marginals(infostate, notes)
    if reads(style):
        lean(infostate, style, notes)
    prepare(cards, table.players, seat, count_bits(unpeeked(table, seat)), notes)
    for card in range(cards.count):
        # An unanswered question gives away its envelope cards; one's own cards mislead.
        odds = notes.marginals[ENVELOPE, card]
        worth = style.secrecy * ((infostate.own.hand >> card & 1) - odds)
        worth += style.rooms * notes.alone[card] * (card >= cards.first_room) + style.doubt * (0 < odds < 1)
        notes.bonus[card] = worth * racing(infostate)


@kernel
def _rival_playing(infostate: InfoState, suspect: int) -> int:
    seat = seat_of(infostate.table, suspect)
    gone = seat == NOBODY or (infostate.table.out | 1 << infostate.own.seat) >> seat & 1
    return NOBODY if gone or not racing(infostate) else seat


@kernel
def _summons_worth(infostate: InfoState, style: Record, rival: int, room: int) -> float:
    if rival == NOBODY or not infostate.variant.summon or place_of(infostate.table, rival) == room:
        return 0.0
    turns = infostate.variant.turns_to_accuse
    farther = turns[room] - turns[place_of(infostate.table, rival)]
    return style.drag * progress(infostate.table, style, rival) * farther - style.gift


@kernel
def _score_pairs(infostate: InfoState, style: Record, notes: Record) -> None:
    cards, place = infostate.variant.cards, place_of(infostate.table, infostate.own.seat)
    room = cards.first_room + place
    for suspect in range(cards.suspects):
        note_gains(cards, notes, infostate.table.players - 1, suspect, room, WEAPON)
        besides = _summons_worth(infostate, style, _rival_playing(infostate, suspect), place)
        besides += notes.bonus[suspect] + notes.bonus[room]
        for weapon in range(cards.weapons):
            card = cards.first_weapon + weapon
            notes.question_worth[suspect * cards.weapons + weapon] = notes.gain[card] + notes.bonus[card] + besides


@kernel
def _score_triples(infostate: InfoState, notes: Record) -> None:
    cards = infostate.variant.cards
    for suspect in range(cards.suspects):
        for weapon in range(cards.first_weapon, cards.first_room):
            note_gains(cards, notes, infostate.table.players - 1, suspect, weapon, ROOM)
            for room in range(cards.first_room, cards.count):
                besides = notes.bonus[suspect] + notes.bonus[weapon] + notes.bonus[room]
                notes.question_worth[triple_of(cards, suspect, weapon, room)] = notes.gain[room] + besides


@kernel
def score_questions(infostate: InfoState, style: Record, notes: Record) -> None:
    """Note the worth of each suggestion: in this room, or of any three cards where there is no board."""
    if infostate.variant.has_board:
        _score_pairs(infostate, style, notes)
    else:
        _score_triples(infostate, notes)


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
def score_rooms(infostate: InfoState, style: Record, notes: Record) -> None:
    cards, rivals = infostate.variant.cards, infostate.table.players - 1
    suspects = _shortlist(cards, notes, rivals, SUSPECT)
    weapons = _shortlist(cards, notes, rivals, WEAPON)
    for place in range(cards.rooms):
        notes.room_worth[place] = 0.0
    for suspect in suspects:
        rival = _rival_playing(infostate, suspect)
        for weapon in weapons:
            note_gains(cards, notes, rivals, suspect, weapon, ROOM)
            for place in range(cards.rooms):
                room = cards.first_room + place
                worth = notes.gain[room] + _summons_worth(infostate, style, rival, place)
                worth += notes.bonus[suspect] + notes.bonus[weapon] + notes.bonus[room]
                notes.room_worth[place] = max(notes.room_worth[place], worth)
