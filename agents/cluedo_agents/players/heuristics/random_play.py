"""`random`: any legal action, except that it accuses only with cards that it has not seen."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.beliefs.sight import Sight, unseen_cards
from cluedo_env.compiler import Record, addressed, kernel
from cluedo_env.rules.chance import below, noise, pick
from cluedo_env.rules.legal import list_legal
from cluedo_env.rules.state import ACCUSING
from cluedo_env.variant.actions import ACCUSE
from cluedo_env.variant.cards import KIND_MASKS, triple_in


@kernel
def any_legal(sight: Sight, luck: int) -> int:
    actions = sight.scratch.actions
    return int(actions[below(luck, list_legal(sight.setting, sight.table, sight.own, actions))])


@addressed
def _play(sight: Sight, _: Record, luck: int) -> int:
    if sight.table.phase != ACCUSING:
        return any_legal(sight, luck)
    unseen, cards = unseen_cards(sight.table, sight.own), 0
    for kind in range(3):
        cards |= 1 << pick(noise(luck, 0, kind), unseen & KIND_MASKS[kind])
    return ACCUSE + triple_in(cards)


class Random(BuiltIn):
    name = "random"

    def kernel(self) -> Any:
        return _play
