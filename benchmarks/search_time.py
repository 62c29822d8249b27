"""How long `search` thinks where it has a choice: python benchmarks/search_time.py [GAMES]"""

import sys
import time

import numpy as np

from cluedo_agents import make_agent
from cluedo_env import Game

seats, seconds = [make_agent("search"), *[make_agent("gambler")] * 3], []
for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 40):
    game = Game(seed=seed)
    while not game.is_over:
        view, start = game.view(game.to_move), time.process_time()
        action = seats[view.seat].act(view)
        if seed and view.seat == 0 and len(view.legal_actions()) > 1:  # the first game compiles
            seconds.append(time.process_time() - start)
        game.apply(action)
print(f"{1000 * np.mean(seconds):.1f} ms a decision, over {len(seconds)} decisions")
