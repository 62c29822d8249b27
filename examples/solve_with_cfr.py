"""Solve the tiny game with OpenSpiel's CFR+: python examples/solve_with_cfr.py [ITERATIONS [TURNS]]"""

import sys

import pyspiel

import cluedo_env.openspiel  # noqa: F401 - registers the game

iterations = int(sys.argv[1]) if sys.argv[1:] else 120
game = pyspiel.load_game("cluedo", {"preset": "tiny"} | ({"max_turns": int(sys.argv[2])} if sys.argv[2:] else {}))
solver = pyspiel.CFRPlusSolver(game)
for _ in range(iterations):
    solver.evaluate_and_update_policy()

policy = solver.average_policy()
value = pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0]
print(f"exploitability {pyspiel.exploitability(game, policy):.4f}, first player's value {value:.4f}")
