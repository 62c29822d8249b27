"""One seat's knowledge as numbers. `layout` describes the sections, and `at` says where each begins.

A seat's `order` is its place from the observer, who is 0, to the left.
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


@kernel
def _quarters(value: float) -> float:
    return min(value * 0.25, 1.0)


@kernel
def _seat_at(infostate: InfoState, order: int) -> int:
    seat = infostate.own.seat + order
    return seat - (infostate.table.players if seat >= infostate.table.players else 0)


@kernel
def _write_tallies(infostate: InfoState, at: Record, out: Array) -> None:
    table, own, cards = infostate.table, infostate.own, infostate.variant.cards.count
    for order in range(table.players):
        seat, row = _seat_at(infostate, order), order * cards
        has = own.hand if order == 0 else own.seen[seat] | table.has[seat]
        put_flags(out, at.known + row, cards, has, ~has if order == 0 else table.lacks[seat])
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
    variant, table, cards = infostate.variant, infostate.table, infostate.variant.cards.count
    for order in range(table.players):
        seat = _seat_at(infostate, order)
        out[at.present + order] = 1
        out[at.out + order] = table.out >> seat & 1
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
    variant, table, suspects = infostate.variant, infostate.table, infostate.variant.cards.suspects
    for order in range(table.players):
        seat = _seat_at(infostate, order)
        place = place_of(table, seat)
        out[at.summoned + order] = table.summoned >> seat & 1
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
    variant, table = infostate.variant, infostate.table
    place = place_of(table, infostate.own.seat)
    rolled = table.phase == MOVING and table.active == infostate.own.seat
    for goal in range(variant.centre + 1):
        stop = variant.toward[place, table.roll, goal] if rolled else goal
        out[at.goal_turns + goal] = _quarters(variant.turns[stop if rolled else place, goal] * 1.0)
        out[at.goal_now + goal] = stop == goal if rolled else variant.reach_odds[place, goal]
        out[at.goal_linked + goal] = variant.links[place] >> goal & 1
        out[at.goal_to_centre + goal] = _quarters(variant.turns_to_accuse[stop] * 1.0)


@kernel
def _write_may_have_seen(infostate: InfoState, seat: int, row: int, out: Array) -> None:
    table, own, odds = infostate.table, infostate.own, infostate.marginals
    put_scaled(out, row, infostate.variant.cards.count, odds[seat], 1.0, 1.0)
    cards = int(table.refuted[seat] | own.shown[seat])
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        chance = np.float64(odds[seat, card]) + (own.shown[seat] >> card & 1)
        answerers = table.answerers[seat, card] & ~(1 << own.seat)
        while answerers:
            chance += _SHOWN_IF_HELD * odds[lowest_bit(answerers), card]
            answerers &= answerers - 1
        out[row + card] = min(chance, 1.0)


@kernel
def _write_beliefs(infostate: InfoState, at: Record, out: Array) -> None:
    believe(infostate)
    cards, triples = infostate.variant.cards.count, infostate.variant.cards.triples
    for order in range(infostate.table.players):
        seat = _seat_at(infostate, order)
        put_scaled(out, at.odds + order * cards, cards, infostate.marginals[seat], 1.0, 1.0)
        if order:
            _write_may_have_seen(infostate, seat, at.may_have_seen + order * cards, out)
    put_flags(out, at.may_have_seen, cards, ~unseen_cards(infostate), 0)
    put_scaled(out, at.envelope, cards, infostate.marginals[ENVELOPE], 1.0, 1.0)
    put_scaled(out, at.face_down_odds, cards, infostate.marginals[FACE_DOWN], 1.0, 1.0)
    out[at.entropy] = min(infostate.beliefs.entropy / math.log(triples), 1.0)
    out[at.best_odds] = infostate.beliefs.best


@kernel
def write_observation(infostate: InfoState, history: Array, at: Record, out: Array) -> None:
    """The history need not be redacted: only the seat's events are read from it."""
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
        write_scaled_events(
            infostate.variant, infostate.table, infostate.own, history, infostate.scratch.actions, out[at.events :]
        )
