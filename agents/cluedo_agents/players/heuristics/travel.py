"""Where to go, given what a question in each room is worth."""

from typing import NamedTuple

import numpy as np

from cluedo_env.inner.kernels import (
    DECLARE,
    ENDING,
    GOING_ANYWHERE,
    MAX_ROLL,
    MIN_ROLL,
    MOVING,
    PASS,
    ROLL,
    ROLL_ODDS,
    STAY,
    Sight,
    goal_count,
    kernel,
    may_stay,
    place_of,
)

_NEVER = -1e9


class Wishes(NamedTuple):
    ready: bool  # to accuse
    centre_pull: float  # the cost of ending a turn one expected turn farther from the centre
    accusing: float  # the worth of reaching the centre when ready
    patience: float  # how much of a room's worth is kept by a walk that falls short of it


@kernel
def _stop_worth(sight: Sight, rooms: np.ndarray, wishes: Wishes, stop: int, goal: int) -> float:
    setting = sight.setting
    if stop == setting.centre:
        return wishes.accusing if wishes.ready else _NEVER
    worth = rooms[stop] if stop < setting.centre else 0.0
    if goal not in (stop, setting.centre):
        worth = max(worth, wishes.patience * rooms[goal] / (1 + setting.turns[stop, goal]))
    return worth - wishes.centre_pull * setting.turns_to_accuse[stop]


@kernel
def best_stop(sight: Sight, rooms: np.ndarray, wishes: Wishes, roll: int) -> tuple[int, float]:
    place = place_of(sight.table, sight.own.seat)
    best, most = 0, 2 * _NEVER
    for goal in range(goal_count(sight.setting)):
        stop = sight.setting.toward[place, roll, goal]
        worth = _stop_worth(sight, rooms, wishes, stop, goal)
        if worth > most:
            best, most = stop, worth
    return best, most


@kernel
def _rolling_beats(sight: Sight, rooms: np.ndarray, wishes: Wishes, sure_worth: float) -> bool:
    ceiling = wishes.accusing if wishes.ready else 0.0
    for room in range(sight.setting.cards.rooms):
        ceiling = max(ceiling, rooms[room])
    rolling, odds_left = 0.0, 1.0
    for roll in range(MIN_ROLL, MAX_ROLL + 1):
        # Low rolls are the poor ones, so a hopeless case shows early.
        if rolling + odds_left * ceiling < sure_worth - 1e-9:
            return False
        rolling += ROLL_ODDS[roll] * best_stop(sight, rooms, wishes, roll)[1]
        odds_left -= ROLL_ODDS[roll]
    return rolling > sure_worth


@kernel
def travel(sight: Sight, rooms: np.ndarray, wishes: Wishes) -> int:
    """The action before a roll, after it, at the end of a turn, or with a free choice of room."""
    setting, table = sight.setting, sight.table
    if table.phase == MOVING:
        return setting.first_action.move + best_stop(sight, rooms, wishes, table.roll)[0]
    anywhere, place = table.phase == GOING_ANYWHERE, place_of(table, sight.own.seat)
    if setting.accuse_anywhere and wishes.ready and not anywhere:
        return DECLARE
    if table.phase == ENDING:
        return PASS
    best, most = ROLL, _NEVER
    for room in range(sight.setting.cards.rooms):
        stays = room == place and not anywhere
        if anywhere or (may_stay(table) if stays else setting.links[place] >> room & 1 == 1):
            worth = _stop_worth(sight, rooms, wishes, room, room)
            if worth > most:
                best, most = STAY if stays else setting.first_action.move + room, worth
    if anywhere or best == ROLL:
        return best
    return ROLL if _rolling_beats(sight, rooms, wishes, most) else best


@kernel
def must_roll(sight: Sight) -> bool:
    """At the start of a turn: whether there is nothing to think about."""
    setting, table = sight.setting, sight.table
    return not (setting.accuse_anywhere or may_stay(table) or setting.links[place_of(table, sight.own.seat)])
