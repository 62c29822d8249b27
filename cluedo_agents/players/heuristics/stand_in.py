"""Takes the seat of an agent that has forfeited, so that the others can finish their game."""

from typing import Any

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import Record, addressed
from cluedo_env.rules.legal import list_legal
from cluedo_env.rules.state import ACCUSING
from cluedo_env.variant.actions import DECLARE


@addressed
def _play(infostate: InfoState, _: Record, __: int) -> np.int64:
    variant, actions = infostate.variant, infostate.scratch.actions
    count = list_legal(variant, infostate.table, infostate.own, actions)
    if infostate.table.phase == ACCUSING:
        # The agent failed where an accusation is due. One with a card of its own hand puts the seat out for certain.
        for triple in range(count):
            if variant.cards.triple_cards[triple] & infostate.own.hand:
                return np.int64(actions[triple])
    # The last action that does not lead to an accusation is a corridor square, where there is one.
    accuses = count > 1 and actions[count - 1] in (DECLARE, variant.first_action.move + variant.centre)
    return np.int64(actions[count - 1 - accuses])


class StandIn(BuiltIn):
    name = "stand-in"

    def kernel(self) -> Any:
        return _play
