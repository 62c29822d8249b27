"""One seat's knowledge as numbers. `layout` describes the sections, and `at` says where each begins.

A seat's `order` is its place from the observer, who is 0, to the left.
"""

import math

import numpy as np

from cluedo_env.beliefs.card_rows import put_flags, put_scaled
from cluedo_env.beliefs.sight import Sight, believe, unseen_cards
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.encodings.events import write_scaled_events
from cluedo_env.encodings.layout import ABSENT
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import MOVING
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, MAX_ROW, MIN_SEATS
from cluedo_env.variant.setting import EFFECT_COUNT
from cluedo_env.variant.walks import MAX_ROLL

Array = np.ndarray
_SHOWN_IF_HELD = 0.7


@kernel
def _quarters(value: float) -> float:
    return min(value * 0.25, 1.0)


@kernel
def _seat_at(sight: Sight, order: int) -> int:
    seat = sight.own.seat + order
    return seat - (sight.table.players if seat >= sight.table.players else 0)


@kernel
def _write_tallies(sight: Sight, at: Record, out: Array) -> None:
    table, own, cards = sight.table, sight.own, sight.setting.cards.count
    for order in range(table.players):
        seat, row = _seat_at(sight, order), order * cards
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
    put_flags(out, at.seen, cards, ~unseen_cards(sight), 0)
    put_flags(out, at.face_down, cards, own.seen[FACE_DOWN], 0)


@kernel
def _write_table(sight: Sight, at: Record, out: Array) -> None:
    setting, table, cards = sight.setting, sight.table, sight.setting.cards.count
    for order in range(table.players):
        seat = _seat_at(sight, order)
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
    out[at.time_used] = table.turn / setting.max_turns
    out[at.accuse_anywhere] = setting.accuse_anywhere


@kernel
def _write_pawns(sight: Sight, at: Record, out: Array) -> None:
    setting, table, suspects = sight.setting, sight.table, sight.setting.cards.suspects
    for order in range(table.players):
        seat = _seat_at(sight, order)
        place = place_of(table, seat)
        out[at.summoned + order] = table.summoned >> seat & 1
        out[at.to_centre + order] = _quarters(setting.turns_to_accuse[place] * 1.0)
        out[at.in_corridor + order] = place > setting.centre
        out[at.row + order] = setting.position[place].row
        out[at.column + order] = setting.position[place].column
        out[at.character + order * suspects + table.character[seat]] = 1
    for pawn in range(suspects):
        if table.pawn[pawn] <= setting.centre:
            out[at.pawn_room + pawn * (setting.centre + 1) + table.pawn[pawn]] = 1
    out[at.roll] = table.roll / MAX_ROLL
    if setting.bonus_cards:
        left = 0
        for effect in range(EFFECT_COUNT):
            left += table.deck[effect]
        for effect in range(EFFECT_COUNT):
            out[at.deck + effect] = table.deck[effect] / left


@kernel
def _write_goals(sight: Sight, at: Record, out: Array) -> None:
    setting, table = sight.setting, sight.table
    place = place_of(table, sight.own.seat)
    rolled = table.phase == MOVING and table.active == sight.own.seat
    for goal in range(setting.centre + 1):
        stop = setting.toward[place, table.roll, goal] if rolled else goal
        out[at.goal_turns + goal] = _quarters(setting.turns[stop if rolled else place, goal] * 1.0)
        out[at.goal_now + goal] = stop == goal if rolled else setting.reach_odds[place, goal]
        out[at.goal_linked + goal] = setting.links[place] >> goal & 1
        out[at.goal_to_centre + goal] = _quarters(setting.turns_to_accuse[stop] * 1.0)


@kernel
def _write_may_have_seen(sight: Sight, seat: int, row: int, out: Array) -> None:
    table, own, odds = sight.table, sight.own, sight.odds
    put_scaled(out, row, sight.setting.cards.count, odds[seat], 1.0, 1.0)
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
def _write_beliefs(sight: Sight, at: Record, out: Array) -> None:
    believe(sight)
    cards, triples = sight.setting.cards.count, sight.setting.cards.triples
    for order in range(sight.table.players):
        seat = _seat_at(sight, order)
        put_scaled(out, at.odds + order * cards, cards, sight.odds[seat], 1.0, 1.0)
        if order:
            _write_may_have_seen(sight, seat, at.may_have_seen + order * cards, out)
    put_flags(out, at.may_have_seen, cards, ~unseen_cards(sight), 0)
    put_scaled(out, at.envelope, cards, sight.odds[ENVELOPE], 1.0, 1.0)
    put_scaled(out, at.face_down_odds, cards, sight.odds[FACE_DOWN], 1.0, 1.0)
    out[at.entropy] = min(sight.beliefs.entropy / math.log(triples), 1.0)
    out[at.best_odds] = sight.beliefs.best


@kernel
def write_observation(sight: Sight, history: Array, at: Record, out: Array) -> None:
    """The history need not be redacted: only the seat's events are read from it."""
    for index in range(len(out)):
        out[index] = 0
    _write_table(sight, at, out)
    if at.known != ABSENT:
        _write_tallies(sight, at, out)
    else:
        put_flags(out, at.hand, sight.setting.cards.count, sight.own.hand, 0)
    if sight.setting.has_board:
        _write_pawns(sight, at, out)
        _write_goals(sight, at, out)
    if at.odds != ABSENT:
        _write_beliefs(sight, at, out)
    if at.events != ABSENT:
        write_scaled_events(sight.setting, sight.table, sight.own, history, sight.scratch.actions, out[at.events :])
