"""Writing what one seat knows as an observation.

`layout.py` describes the sections. In every function here, `out` is the observation and `at` says where each section
begins. A seat's `order` is its position counted to the left from the observer, who is 0.
"""

import math

import numpy as np

from cluedo_env.beliefs.card_rows import put_flags, put_scaled
from cluedo_env.beliefs.infostate import InfoState, believe, unseen_cards
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.encodings.events import write_scaled_events
from cluedo_env.encodings.layout import ABSENT
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import MOVING
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW, MIN_SEATS
from cluedo_env.variant.compiled import EFFECT_COUNT
from cluedo_env.variant.walks import MAX_ROLL

Array = np.ndarray
_SHOWN_IF_HELD = 0.7
"""An estimate of the chance that a seat which holds a suggested card chose to show that one."""


@kernel
def _quarters(value: float) -> float:
    """Divide by 4, and cap at 1. Callers pass a float64, so that this is compiled for one type only."""
    return min(value * 0.25, 1.0)


@kernel
def _seat_at(infostate: InfoState, order: int) -> int:
    """Return the seat that is `order` places to the observer's left."""
    seat = infostate.own.seat + order
    players = infostate.table.players
    return seat - players if seat >= players else seat


@kernel
def _write_tallies(infostate: InfoState, at: Record, out: Array) -> None:
    """Write who asked, answered, showed and accused what."""
    table = infostate.table
    own = infostate.own
    cards = infostate.variant.cards.count
    for order in range(table.players):
        seat = _seat_at(infostate, order)
        row = order * cards
        if order == 0:
            has = int(own.hand)
            lacks = ~has
        else:
            has = own.seen[seat] | table.has[seat]
            lacks = table.lacks[seat]
        put_flags(out, at.known + row, cards, has, lacks)
        put_scaled(out, at.named + row, cards, table.named[seat], 4.0, 0.25)
        put_scaled(out, at.recent + row, cards, table.recent[seat], 256.0, 1 / 256)
        put_scaled(out, at.answered + row, cards, table.answered[seat], 4.0, 0.25)
        put_flags(out, at.shown + row, cards, own.shown[seat], 0)
        out[at.asked + order] = _quarters(table.asked[seat] * (1 / 3))
        out[at.unanswered + order] = _quarters(table.unanswered[seat] * 1.0)
        accused = int(table.accused[seat])
        while accused:
            out[at.accused + lowest_bit(accused)] += 0.125
            accused &= accused - 1
    put_flags(out, at.seen, cards, ~unseen_cards(infostate), 0)
    put_flags(out, at.face_down, cards, own.seen[FACE_DOWN], 0)


@kernel
def _write_table(infostate: InfoState, at: Record, out: Array) -> None:
    """Write the sections that every variant has: the seats, the open question, the phase and the time."""
    variant = infostate.variant
    table = infostate.table
    cards = infostate.variant.cards.count
    for order in range(table.players):
        seat = _seat_at(infostate, order)
        out[at.present + order] = 1
        out[at.out + order] = (table.out >> seat) & 1
        out[at.active + order] = table.active == seat
        out[at.peeks + order] = count_bits(table.peeked[seat]) / MAX_ROW
        if at.hand_size != ABSENT:
            out[at.hand_size + order] = table.size[seat] / 16
    put_flags(out, at.face_up, cards, table.face_up, 0)
    put_flags(out, at.question, cards, table.question, 0)
    out[at.phase + table.phase] = 1
    out[at.players + table.players - MIN_SEATS] = 1
    out[at.turn] = min(table.turn / (16 * table.players), 1.0)
    out[at.time_used] = table.turn / variant.max_turns
    out[at.accuse_anywhere] = variant.accuse_anywhere


@kernel
def _write_pawns(infostate: InfoState, at: Record, out: Array) -> None:
    """Write where the pawns are, the roll, and what is left in the bonus deck."""
    variant = infostate.variant
    table = infostate.table
    suspects = infostate.variant.cards.suspects
    for order in range(table.players):
        seat = _seat_at(infostate, order)
        place = place_of(table, seat)
        out[at.summoned + order] = (table.summoned >> seat) & 1
        out[at.to_centre + order] = _quarters(variant.turns_to_accuse[place] * 1.0)
        out[at.in_corridor + order] = place > variant.centre
        out[at.row + order] = variant.position[place].row
        out[at.column + order] = variant.position[place].column
        out[at.character + order * suspects + table.character[seat]] = 1
    for pawn in range(suspects):
        if table.pawn[pawn] <= variant.centre:
            out[at.pawn_room + pawn * (variant.centre + 1) + table.pawn[pawn]] = 1
    out[at.roll] = table.roll / MAX_ROLL
    if variant.bonus_cards:
        left = 0
        for effect in range(EFFECT_COUNT):
            left += table.deck[effect]
        for effect in range(EFFECT_COUNT):
            out[at.deck + effect] = table.deck[effect] / left


@kernel
def _write_goals(infostate: InfoState, at: Record, out: Array) -> None:
    """Write how far the observer is from each room and from the centre."""
    variant = infostate.variant
    table = infostate.table
    place = place_of(table, infostate.own.seat)
    has_rolled = table.phase == MOVING and table.active == infostate.own.seat
    for goal in range(variant.centre + 1):
        if has_rolled:
            stop = variant.toward[place, table.roll, goal]
            turns = variant.turns[stop, goal]
            out[at.goal_now + goal] = stop == goal
        else:
            stop = goal
            turns = variant.turns[place, goal]
            out[at.goal_now + goal] = variant.reach_odds[place, goal]
        out[at.goal_turns + goal] = _quarters(turns * 1.0)
        out[at.goal_linked + goal] = (variant.links[place] >> goal) & 1
        out[at.goal_to_centre + goal] = _quarters(variant.turns_to_accuse[stop] * 1.0)


@kernel
def _write_may_have_seen(infostate: InfoState, seat: int, row: int, out: Array) -> None:
    """Write, for each card, an estimate of the chance that a rival holds it or has been shown it."""
    table = infostate.table
    own = infostate.own
    odds = infostate.marginals
    put_scaled(out, row, infostate.variant.cards.count, odds[seat], 1.0, 1.0)
    cards = int(table.refuted[seat] | own.shown[seat])
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        chance = np.float64(odds[seat, card]) + ((own.shown[seat] >> card) & 1)
        answerers = table.answerers[seat, card] & ~(1 << own.seat)
        while answerers:
            chance += _SHOWN_IF_HELD * odds[lowest_bit(answerers), card]
            answerers &= answerers - 1
        out[row + card] = min(chance, 1.0)


@kernel
def _write_beliefs(infostate: InfoState, at: Record, out: Array) -> None:
    """Write the exact probabilities of where each card is, and their summaries."""
    believe(infostate)
    cards = infostate.variant.cards.count
    triples = infostate.variant.cards.triples
    for order in range(infostate.table.players):
        seat = _seat_at(infostate, order)
        put_scaled(out, at.odds + order * cards, cards, infostate.marginals[seat], 1.0, 1.0)
        if order > 0:
            _write_may_have_seen(infostate, seat, at.may_have_seen + order * cards, out)
    put_flags(out, at.may_have_seen, cards, ~unseen_cards(infostate), 0)
    put_scaled(out, at.envelope, cards, infostate.marginals[ENVELOPE], 1.0, 1.0)
    put_scaled(out, at.face_down_odds, cards, infostate.marginals[FACE_DOWN], 1.0, 1.0)
    out[at.entropy] = min(infostate.beliefs.entropy / math.log(triples), 1.0)
    out[at.best_odds] = infostate.beliefs.best


@kernel
def write_observation(infostate: InfoState, history: Array, at: Record, out: Array) -> None:
    """Write a seat's whole observation. The history need not be redacted: only what the seat saw is read."""
    for index in range(len(out)):
        out[index] = 0
    _write_table(infostate, at, out)
    if at.known != ABSENT:
        _write_tallies(infostate, at, out)
    else:
        put_flags(out, at.hand, infostate.variant.cards.count, infostate.own.hand, 0)
    if infostate.variant.has_board:
        _write_pawns(infostate, at, out)
        _write_goals(infostate, at, out)
    if at.odds != ABSENT:
        _write_beliefs(infostate, at, out)
    if at.events != ABSENT:
        spare = infostate.scratch.actions
        write_scaled_events(infostate.variant, infostate.table, infostate.own, history, spare, out[at.events :])
