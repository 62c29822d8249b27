"""Solve the tiny game with OpenSpiel's CFR+, in some minutes: python examples/solve_with_cfr.py [GAME]"""

import sys

import pyspiel

import cluedo_env.openspiel  # noqa: F401 - registers the game

game = pyspiel.load_game(sys.argv[1] if sys.argv[1:] else "cluedo(preset=tiny)")
solver, iterations, exploitability = pyspiel.CFRPlusSolver(game), 0, 1.0
while exploitability >= 0.005:
    for _ in range(40):
        solver.evaluate_and_update_policy()
        iterations += 1
    policy = solver.average_policy()
    exploitability = pyspiel.exploitability(game, policy)
    value = pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0]
    print(f"{iterations} iterations: exploitability {exploitability:.4f}, first player's value {value:.4f}", flush=True)
