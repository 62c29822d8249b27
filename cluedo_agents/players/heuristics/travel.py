"""Where to go, given what a question in each room is worth."""

from typing import NamedTuple

import numpy as np

from cluedo_env.agents.compiled import clear_offers, offer, offer_if_best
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
def _roll_worth(infostate: InfoState, rooms: np.ndarray, wishes: Wishes, roll: int) -> float:
    place, most = place_of(infostate.table, infostate.own.seat), 2 * _NEVER
    for goal in range(goal_count(infostate.variant)):
        most = max(most, _stop_worth(infostate, rooms, wishes, infostate.variant.toward[place, roll, goal], goal))
    return most


@kernel
def _rolling_beats(infostate: InfoState, rooms: np.ndarray, wishes: Wishes, sure_worth: float) -> bool:
    ceiling = wishes.accusing if wishes.ready else 0.0
    for room in range(infostate.variant.cards.rooms):
        ceiling = max(ceiling, rooms[room])
    rolling, chance_left = 0.0, 1.0
    for roll in range(MIN_ROLL, MAX_ROLL + 1):
        # Low rolls are the poor ones, so a hopeless case shows early.
        if rolling + chance_left * ceiling < sure_worth - 1e-9:
            return False
        rolling += ROLL_ODDS[roll] * _roll_worth(infostate, rooms, wishes, roll)
        chance_left -= ROLL_ODDS[roll]
    return rolling > sure_worth


@kernel
def offer_travel(infostate: InfoState, rooms: np.ndarray, wishes: Wishes) -> None:
    """The action before a roll, after it, at the end of a turn, or with a free choice of room."""
    variant, table, scratch = infostate.variant, infostate.table, infostate.scratch
    anywhere, place = table.phase == GOING_ANYWHERE, place_of(table, infostate.own.seat)
    if table.phase == MOVING:
        for goal in range(goal_count(variant)):
            stop = variant.toward[place, table.roll, goal]
            offer_if_best(scratch, variant.first_action.move + stop, _stop_worth(infostate, rooms, wishes, stop, goal))
    elif variant.accuse_anywhere and wishes.ready and not anywhere:
        offer(scratch, DECLARE, 1.0)
    elif table.phase == ENDING:
        offer(scratch, PASS, 1.0)
    else:
        for room in range(variant.cards.rooms):
            stays = room == place and not anywhere
            if anywhere or (may_stay(table) if stays else variant.links[place] >> room & 1 == 1):
                action = STAY if stays else variant.first_action.move + room
                offer_if_best(scratch, action, _stop_worth(infostate, rooms, wishes, room, room))
        if not anywhere and (not scratch.offers.count or _rolling_beats(infostate, rooms, wishes, scratch.offers.best)):
            clear_offers(scratch)
            offer(scratch, ROLL, 1.0)


@kernel
def must_roll(infostate: InfoState) -> bool:
    """At the start of a turn: whether there is nothing to think about."""
    variant, table = infostate.variant, infostate.table
    return not (variant.accuse_anywhere or may_stay(table) or variant.links[place_of(table, infostate.own.seat)])
