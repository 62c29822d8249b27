"""Solve the tiny game with OpenSpiel's CFR+: python examples/solve_with_cfr.py [ITERATIONS] [TURNS]"""

import sys

import pyspiel
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability

from cluedo_env.openspiel import AgentPolicy

iterations, turns = [*map(int, sys.argv[1:]), *(60, 4)[len(sys.argv) - 1 :]]
game = pyspiel.load_game("cluedo", {"preset": "tiny", "max_turns": turns})
solver = cfr.CFRPlusSolver(game)
for _ in range(iterations):
    solver.evaluate_and_update_policy()

policy = solver.average_policy()
print(f"first player's value: {expected_game_score.policy_value(game.new_initial_state(), [policy] * 2)[0]:.4f}")
print(f"exploitability of CFR+: {exploitability.exploitability(game, policy):.4f}")
print(f"exploitability of gambler: {exploitability.exploitability(game, AgentPolicy(game, 'gambler')):.4f}")
