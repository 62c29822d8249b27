"""OpenSpiel's Python ISMCTS against our agents: python benchmarks/ismcts.py AGENT [DEALS] [SIMULATIONS]"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

from cluedo_agents.arena.intervals import mean_interval
from cluedo_env.openspiel import AgentBot

PLAYERS = 3


def play(game, against: str, deal: int, seat: int, simulations: int) -> float:
    chance, rng = np.random.default_rng(deal), np.random.RandomState([deal, seat])
    bots = [AgentBot(against, each, seed=rng.randint(2**31)) for each in range(PLAYERS)]
    bots[seat] = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 1.0, simulations, random_state=rng)
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, odds = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(chance.choice(outcomes, p=odds))
        else:
            state.apply_action(bots[state.current_player()].step(state))
    return state.returns()[seat]


def main(against: str, deals: int = 10, simulations: int = 30) -> None:
    game = pyspiel.load_game("cluedo", {"players": PLAYERS})
    wins = np.array(
        [[play(game, against, deal, seat, simulations) for seat in range(PLAYERS)] for deal in range(deals)]
    )
    low, high = mean_interval(wins.mean(axis=1))
    print(f"ISMCTS won {wins.sum():.0f} of {wins.size} against {against}: {wins.mean():.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
