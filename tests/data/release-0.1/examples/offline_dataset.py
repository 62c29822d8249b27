"""Export games as an offline data set: python examples/offline_dataset.py FILE.npz [GAMES]

Each row is one decision, as the deciding seat saw it. `won` says whether that seat went on to win.
"""

import sys
from collections import defaultdict

import numpy as np

from cluedo_agents import make_agent
from cluedo_env import Game, Rules

path, games = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200
agent, columns = make_agent("gambler"), defaultdict(list)
for number in range(games):
    game, seats = Game(Rules(players=4), seed=number), []
    agent.reset(0, np.random.default_rng([1, number]))
    while not game.is_over:
        view = game.view(game.to_move)
        action = agent.act(view)
        row = {"game": number, "seat": view.seat, "observation": view.observation(), "mask": view.action_mask()}
        for name, value in (row | {"action": action}).items():
            columns[name].append(value)
        seats.append(view.seat)
        game.apply(action)
    columns["won"] += [seat == game.winner for seat in seats]
np.savez_compressed(path, **columns)
print(f"Wrote {len(columns['action']):,} decisions of {games} games to {path}")
