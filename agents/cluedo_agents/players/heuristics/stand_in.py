"""Takes the seat of an agent that has forfeited, so that the others can finish their game."""

from typing import Any

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.beliefs.sight import Sight
from cluedo_env.compiler import Record, addressed
from cluedo_env.rules.legal import list_legal
from cluedo_env.variant.actions import DECLARE


@addressed
def _play(sight: Sight, _: Record, __: int) -> np.int64:
    """The last legal action that does not lead to an accusation: a corridor square, where there is one."""
    actions = sight.scratch.actions
    last = list_legal(sight.setting, sight.table, sight.own, actions) - 1
    return np.int64(
        actions[
            last - 1
            if last and actions[last] in (DECLARE, sight.setting.first_action.move + sight.setting.centre)
            else last
        ]
    )


class StandIn(BuiltIn):
    name = "stand-in"

    def kernel(self) -> Any:
        return _play
