"""Playing a decision out: the same sampled games, once after each of two plans, to their end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.play.odds import chance_of
from cluedo_env import Agent, View
from cluedo_env.batch.batch import Batch


class Plan(NamedTuple):
    """An action, with the accusation that it makes or commits to, if any."""

    action: int
    accusation: int | None = None


def gains_of(
    better: Plan, chosen: Plan, belief: Posterior, agents: Sequence[Agent | str], games: int, rng: np.random.Generator
) -> np.ndarray:
    """Measure how much more one plan wins than another.

    Args:
        better: The plan whose wins count for it.
        chosen: The plan whose wins count against it.
        belief: The posterior of the seat that is to move. The deals are drawn from it.
        agents: Who plays on in each seat.
        games: How many games to draw. Both plans meet the same deals and dice.
        rng: The source of the deals and the dice.

    Returns:
        The difference in each game, from -1 to 1, of shape `(games,)`.
    """
    worlds = belief.sample_worlds(games, rng)

    def wins(plan: Plan) -> np.ndarray:
        if plan.accusation is not None:  # it ends the seat's game, and the posterior already knows its chance
            return np.full(games, chance_of(belief, plan.accusation))
        return wins_after(plan.action, belief.view, *worlds, agents)

    return wins(better) - wins(chosen)


def wins_after(
    action: int, view: View, states: np.ndarray, histories: np.ndarray, agents: Sequence[Agent | str]
) -> np.ndarray:
    """Play an action in games that fit a view, let the agents finish them, and return 1 for each that its seat wins."""
    batch = Batch(view.rules, [view.rules.players] * len(states))
    batch.load(states, histories)
    for seat, agent in enumerate(agents):
        batch.seatings["slot"][:, seat] = batch.slot_for(agent)
    batch.seatings["callers"] = 1 << view.seat  # a game stops when this seat is out
    batch.apply(batch.rows, np.full(len(states), action))
    batch.play_on(batch.rows)
    return (batch.states["table"]["winner"] == view.seat).astype(float)
