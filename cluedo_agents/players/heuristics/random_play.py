"""`random`: any legal action, except that it accuses only with cards that it has not seen."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_env.beliefs.infostate import InfoState, unseen_cards
from cluedo_env.compiler import Record, addressed, kernel
from cluedo_env.rules.chance import below, pick, random_bits
from cluedo_env.rules.legal import list_legal
from cluedo_env.rules.state import ACCUSING
from cluedo_env.variant.cards import KINDS, triple_in


@kernel
def any_legal(infostate: InfoState, rng_key: int) -> int:
    actions = infostate.scratch.actions
    return int(actions[below(rng_key, list_legal(infostate.variant, infostate.table, infostate.own, actions))])


@addressed
def _play(infostate: InfoState, _: Record, rng_key: int) -> int:
    if infostate.table.phase != ACCUSING:
        return any_legal(infostate, rng_key)
    cards, unseen, accused = infostate.variant.cards, unseen_cards(infostate), 0
    for kind in range(KINDS):
        accused |= 1 << pick(random_bits(rng_key, 0, kind), unseen & cards.kind_mask[kind])
    return infostate.variant.first_action.accuse + triple_in(cards, accused)


class Random(BuiltIn):
    name = "random"

    def kernel(self) -> Any:
        return _play
