"""Where to go, given what a question in each room is worth."""

from typing import NamedTuple

import numpy as np

from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import kernel
from cluedo_env.encodings.choices import goal_count
from cluedo_env.rules.legal import may_stay, place_of
from cluedo_env.rules.state import ENDING, GOING_ANYWHERE, MOVING
from cluedo_env.variant.actions import DECLARE, PASS, ROLL, STAY
from cluedo_env.variant.walks import MAX_ROLL, MIN_ROLL, ROLL_ODDS

_NEVER = -1e9


class Wishes(NamedTuple):
    ready: bool  # to accuse
    centre_pull: float  # the cost of ending a turn one expected turn farther from the centre
    accusing: float  # the worth of reaching the centre when ready
    patience: float  # how much of a room's worth is kept by a walk that falls short of it


@kernel
def _stop_worth(infostate: InfoState, rooms: np.ndarray, wishes: Wishes, stop: int, goal: int) -> float:
    variant = infostate.variant
    if stop == variant.centre:
        return wishes.accusing if wishes.ready else _NEVER
    worth = rooms[stop] if stop < variant.centre else 0.0
    if goal not in (stop, variant.centre):
        worth = max(worth, wishes.patience * rooms[goal] / (1 + variant.turns[stop, goal]))
    return worth - wishes.centre_pull * variant.turns_to_accuse[stop]


@kernel
def best_stop(infostate: InfoState, rooms: np.ndarray, wishes: Wishes, roll: int) -> tuple[int, float]:
    place = place_of(infostate.table, infostate.own.seat)
    best, most = 0, 2 * _NEVER
    for goal in range(goal_count(infostate.variant)):
        stop = infostate.variant.toward[place, roll, goal]
        worth = _stop_worth(infostate, rooms, wishes, stop, goal)
        if worth > most:
            best, most = stop, worth
    return best, most


@kernel
def _rolling_beats(infostate: InfoState, rooms: np.ndarray, wishes: Wishes, sure_worth: float) -> bool:
    ceiling = wishes.accusing if wishes.ready else 0.0
    for room in range(infostate.variant.cards.rooms):
        ceiling = max(ceiling, rooms[room])
    rolling, odds_left = 0.0, 1.0
    for roll in range(MIN_ROLL, MAX_ROLL + 1):
        # Low rolls are the poor ones, so a hopeless case shows early.
        if rolling + odds_left * ceiling < sure_worth - 1e-9:
            return False
        rolling += ROLL_ODDS[roll] * best_stop(infostate, rooms, wishes, roll)[1]
        odds_left -= ROLL_ODDS[roll]
    return rolling > sure_worth


@kernel
def travel(infostate: InfoState, rooms: np.ndarray, wishes: Wishes) -> int:
    """The action before a roll, after it, at the end of a turn, or with a free choice of room."""
    variant, table = infostate.variant, infostate.table
    if table.phase == MOVING:
        return variant.first_action.move + best_stop(infostate, rooms, wishes, table.roll)[0]
    anywhere, place = table.phase == GOING_ANYWHERE, place_of(table, infostate.own.seat)
    if variant.accuse_anywhere and wishes.ready and not anywhere:
        return DECLARE
    if table.phase == ENDING:
        return PASS
    best, most = ROLL, _NEVER
    for room in range(infostate.variant.cards.rooms):
        stays = room == place and not anywhere
        if anywhere or (may_stay(table) if stays else variant.links[place] >> room & 1 == 1):
            worth = _stop_worth(infostate, rooms, wishes, room, room)
            if worth > most:
                best, most = STAY if stays else variant.first_action.move + room, worth
    if anywhere or best == ROLL:
        return best
    return ROLL if _rolling_beats(infostate, rooms, wishes, most) else best


@kernel
def must_roll(infostate: InfoState) -> bool:
    """At the start of a turn: whether there is nothing to think about."""
    variant, table = infostate.variant, infostate.table
    return not (variant.accuse_anywhere or may_stay(table) or variant.links[place_of(table, infostate.own.seat)])
