"""One seat's knowledge as numbers. The sections are described in `layout`."""

import math

import numpy as np

from cluedo_env.beliefs.sight import Sight, believe, unseen_cards
from cluedo_env.compiler import Record, as_record, count_bits, kernel, lowest_bit
from cluedo_env.encodings.card_rows import mark_row, nonzero_cards, scale_row
from cluedo_env.encodings.layout import OBSERVATION
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import MOVING
from cluedo_env.variant.cards import (
    ALL_CARDS,
    ENVELOPE,
    FACE_DOWN,
    FIRST_SQUARE,
    MIN_SEATS,
    ROW_LENGTH,
    SUSPECTS,
    TRIPLES,
)
from cluedo_env.variant.setting import EFFECT_COUNT
from cluedo_env.variant.walks import GOALS, MAX_ROLL

_as_observation = as_record(OBSERVATION)
_MOST_ENTROPY = math.log(TRIPLES)
_SHOWN_IF_HELD = 0.7


@kernel
def _quarters(value: float) -> float:
    return min(value * 0.25, 1.0)


@kernel
def _write_seat(sight: Sight, seat: int, at: int, out: Record) -> None:
    setting, table, own = sight.setting, sight.table, sight.own
    has = own.hand if at == 0 else own.seen[seat] | table.has[seat]
    mark_row(out.known[at], has, 1.0)
    mark_row(out.known[at], ALL_CARDS & ~has if at == 0 else table.lacks[seat], -1.0)
    mark_row(out.shown[at], own.shown[seat], 1.0)
    mark_row(out.accused, table.accused[seat], 0.125)
    scale_row(out.named[at], table.named[seat], 4.0, 0.25)
    scale_row(out.recent[at], table.recent[seat], 256.0, 1 / 256)
    scale_row(out.answered[at], table.answered[seat], 4.0, 0.25)
    place = place_of(table, seat)
    out.present[at] = 1
    out.out[at] = table.out >> seat & 1
    out.active[at] = table.active == seat
    out.summoned[at] = table.summoned >> seat & 1
    out.asked[at] = _quarters(table.asked[seat] * (1 / 3))
    out.unanswered[at] = _quarters(table.unanswered[seat] * 1.0)
    out.to_centre[at] = _quarters(setting.turns_to_accuse[place] * 1.0)
    out.in_corridor[at] = place >= FIRST_SQUARE
    out.peeks[at] = count_bits(table.peeked[seat]) / ROW_LENGTH
    out.row[at] = setting.position[place, 0]
    out.column[at] = setting.position[place, 1]
    out.character[at, table.character[seat]] = 1


@kernel
def _write_goals(sight: Sight, out: Record) -> None:
    setting, table = sight.setting, sight.table
    place = place_of(table, sight.own.seat)
    rolled = table.phase == MOVING and table.active == sight.own.seat
    for goal in range(GOALS):
        stop = setting.toward[place, table.roll, goal] if rolled else goal
        out.goal_turns[goal] = _quarters(setting.turns[stop if rolled else place, goal] * 1.0)
        out.goal_now[goal] = stop == goal if rolled else setting.reach_odds[place, goal]
        out.goal_linked[goal] = setting.links[place] >> goal & 1
        out.goal_to_centre[goal] = _quarters(setting.turns_to_accuse[stop] * 1.0)


@kernel
def _write_table(sight: Sight, out: Record) -> None:
    setting, table, own = sight.setting, sight.table, sight.own
    mark_row(out.seen, ALL_CARDS & ~unseen_cards(table, own), 1.0)
    mark_row(out.face_up, table.face_up, 1.0)
    mark_row(out.face_down, own.seen[FACE_DOWN], 1.0)
    mark_row(out.question, table.question, 1.0)
    for pawn in range(SUSPECTS):
        if table.pawn[pawn] < GOALS:
            out.pawn_room[pawn, table.pawn[pawn]] = 1
    if setting.bonus_cards:
        left = 0
        for effect in range(EFFECT_COUNT):
            left += table.deck[effect]
        for effect in range(EFFECT_COUNT):
            out.deck[effect] = table.deck[effect] / left
    out.phase[table.phase] = 1
    out.players[table.players - MIN_SEATS] = 1
    out.roll[0] = table.roll / MAX_ROLL
    out.turn[0] = min(table.turn / (16 * table.players), 1.0)
    out.time_used[0] = table.turn / setting.max_turns
    out.accuse_anywhere[0] = setting.accuse_anywhere


@kernel
def _write_may_have_seen(sight: Sight, seat: int, row: np.ndarray) -> None:
    table, own, odds = sight.table, sight.own, sight.beliefs.odds
    scale_row(row, odds[seat], 1.0, 1.0)
    cards = nonzero_cards(table.answerers[seat])
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        chance, answerers = np.float64(row[card]), table.answerers[seat, card] & ~(1 << own.seat)
        while answerers:
            chance += _SHOWN_IF_HELD * odds[lowest_bit(answerers), card]
            answerers &= answerers - 1
        row[card] = chance
    mark_row(row, own.shown[seat], 1.0)
    scale_row(row, row, 1.0, 1.0)


@kernel
def _write_beliefs(sight: Sight, out: Record) -> None:
    believe(sight)
    table, own, beliefs = sight.table, sight.own, sight.beliefs
    for at in range(table.players):
        seat = own.seat + at - (table.players if own.seat + at >= table.players else 0)
        scale_row(out.odds[at], beliefs.odds[seat], 1.0, 1.0)
        if at:
            _write_may_have_seen(sight, seat, out.may_have_seen[at])
    scale_row(out.may_have_seen[0], out.seen, 1.0, 1.0)
    scale_row(out.envelope, beliefs.odds[ENVELOPE], 1.0, 1.0)
    scale_row(out.face_down_odds, beliefs.odds[FACE_DOWN], 1.0, 1.0)
    out.entropy[0] = min(beliefs.entropy / _MOST_ENTROPY, 1.0)
    out.best_odds[0] = beliefs.best


@kernel
def write_observation(sight: Sight, with_beliefs: bool, numbers: np.ndarray) -> None:
    for index in range(len(numbers)):
        numbers[index] = 0
    table, out = sight.table, _as_observation(numbers)
    for at in range(table.players):
        seat = sight.own.seat + at
        _write_seat(sight, seat - (table.players if seat >= table.players else 0), at, out)
    _write_goals(sight, out)
    _write_table(sight, out)
    if with_beliefs:
        _write_beliefs(sight, out)
