"""Games for the tests of the play page and the replay."""

import numpy as np

from cluedo_agents import make_agent


def finished_by(game, name="gambler"):
    """The game, once this agent has played every seat to the end."""
    agent = make_agent(name)
    agent.reset(0, np.random.default_rng(0))
    while not game.is_over:
        game.apply(agent.act(game.view(game.to_move)))
    return game
