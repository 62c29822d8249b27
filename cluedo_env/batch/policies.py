"""A policy's action probabilities in many games at once."""

from typing import Any

import numpy as np

from cluedo_env.agents.traits import Traits, check_plays
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.kernels import BatchArrays, infostate_of
from cluedo_env.compiler import call_address, entry
from cluedo_env.errors import CluedoError

Array = np.ndarray


@entry
def _list_offers(arrays: BatchArrays, scratch: Array, slots: Array, rows: Array, chances: Array) -> None:
    slot = slots[0]
    offers = scratch[0].offers
    for index, row in enumerate(rows):
        table = arrays.states[row].table
        call_address(slot.address, infostate_of(arrays, scratch, row, table.to_move), slot.settings[table.players], 0)
        for number in range(offers.count):
            chances[index, offers.list[number].action] += offers.list[number].weight / offers.total


def check_policy(agent: Any) -> Traits:
    """Refuse an agent whose probabilities do not follow from its view alone."""
    traits = Traits.of(agent)
    name = getattr(agent, "version", type(agent).__name__)
    if not traits.is_policy:
        raise CluedoError(
            f"{name} is no Policy, so the chances of its actions are unknown; give it action_probabilities(view), "
            "or name a policy that plays like it"
        )
    if getattr(agent, "draws_a_style", False):
        raise CluedoError(f"{name} draws a style for each game, which is no one policy; give stranger:seed=N")
    return traits


def action_probabilities(policy: Any, games: BatchCore, rows: Array) -> Array:
    """By [row, full action], for the seat that is to move. The policy is given that seat's knowledge alone."""
    traits = check_policy(policy)
    chances = np.zeros((len(rows), len(games.rules.action_table)))
    check_plays(policy, games.rules)
    if traits.compiled:
        games.run(_list_offers, (policy.slot,), rows, chances)
    elif traits.encoding and hasattr(policy, "action_odds"):
        observations, masks, _ = games.observe(rows, traits.encoding)
        by_choice = masks.astype(np.float32)
        asked = np.flatnonzero(masks.sum(1) > 1)
        if len(asked):
            by_choice[asked] = policy.action_odds(observations[asked], masks[asked])
        indices, choices = map(np.ascontiguousarray, np.nonzero(by_choice))
        actions, illegal = games.translate(rows[indices], choices, traits.encoding)
        if illegal:
            raise CluedoError("the agent gives a chance to an action that its mask does not offer; fix the agent")
        np.add.at(chances, (indices, actions), by_choice[indices, choices])
    else:
        for index, (row, seat) in enumerate(zip(rows, games.states["table"]["to_move"][rows].tolist(), strict=True)):
            view = games.view(row, seat)
            for action, chance in policy.action_probabilities(view).items():
                chances[index, view.action(action)] += chance
    totals = chances.sum(1, keepdims=True)
    if not (np.abs(totals - 1) < 1e-3).all() or chances.min(initial=0) < 0:
        raise CluedoError("the agent's action probabilities are not numbers from 0 that sum to 1; fix the agent")
    return chances / totals
