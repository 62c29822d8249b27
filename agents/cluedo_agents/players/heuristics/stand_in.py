"""Takes the seat of an agent that has forfeited, so that the others can finish their game."""

from typing import Any

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.inner.kernels import ACCUSING, DECLARE, Record, Sight, addressed, list_legal


@addressed
def _play(sight: Sight, _: Record, __: int) -> np.int64:
    setting, actions = sight.setting, sight.scratch.actions
    count = list_legal(setting, sight.table, sight.own, actions)
    if sight.table.phase == ACCUSING:
        # The agent failed where an accusation is due. One with a card of its own hand puts the seat out for certain.
        for triple in range(count):
            if setting.cards.triple_cards[triple] & sight.own.hand:
                return np.int64(actions[triple])
    # The last action that does not lead to an accusation is a corridor square, where there is one.
    accuses = count > 1 and actions[count - 1] in (DECLARE, setting.first_action.move + setting.centre)
    return np.int64(actions[count - 1 - accuses])


class StandIn(BuiltIn):
    name = "stand-in"

    def kernel(self) -> Any:
        return _play
