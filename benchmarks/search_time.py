"""What a search wins, and how long it thinks: python benchmarks/search_time.py AGENT AGAINST DEALS

The time is the processor's, for a decision in which it has a choice, in five games played one decision at a time.
"""

import sys
import time

import numpy as np

from cluedo_agents import evaluate, make_agent
from cluedo_env import Game

agent, against, deals = sys.argv[1], sys.argv[2], int(sys.argv[3])
seats, seconds = [make_agent(agent), *[make_agent(against)] * 3], []
for seed in range(6):
    game = Game(seed=seed)
    while not game.is_over:
        view, start = game.view(game.to_move), time.process_time()
        action = seats[view.seat].act(view)
        if seed and view.seat == 0 and len(view.legal_actions()) > 1:  # the first game compiles
            seconds.append(time.process_time() - start)
        game.apply(action)
print(
    f"{1000 * np.mean(seconds):.0f} ms a decision (at most {1000 * max(seconds):.0f}), over {len(seconds)}", flush=True
)
result = evaluate(agent, against, deals=deals, seed=2)
print(f"wins {result['win_rate']:.3f} ({result['interval'][0]:.3f} to {result['interval'][1]:.3f})")
