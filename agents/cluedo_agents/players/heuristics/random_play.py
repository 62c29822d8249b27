"""`random`: any legal action, except that it accuses only with cards that it has not seen."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.inner.kernels import (
    ACCUSING,
    Record,
    Sight,
    addressed,
    below,
    kernel,
    list_legal,
    pick,
    random_bits,
    triple_in,
    unseen_cards,
)
from cluedo_env.inner.variants import KINDS


@kernel
def any_legal(sight: Sight, rng_key: int) -> int:
    actions = sight.scratch.actions
    return int(actions[below(rng_key, list_legal(sight.setting, sight.table, sight.own, actions))])


@addressed
def _play(sight: Sight, _: Record, rng_key: int) -> int:
    if sight.table.phase != ACCUSING:
        return any_legal(sight, rng_key)
    cards, unseen, accused = sight.setting.cards, unseen_cards(sight), 0
    for kind in range(KINDS):
        accused |= 1 << pick(random_bits(rng_key, 0, kind), unseen & cards.kind_mask[kind])
    return sight.setting.first_action.accuse + triple_in(cards, accused)


class Random(BuiltIn):
    name = "random"
    picks_at_random = True

    def kernel(self) -> Any:
        return _play
