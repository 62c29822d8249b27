"""Tune the gambler's settings against itself: python benchmarks/tune_gambler.py PLAYERS [GENERATIONS]

A cross-entropy search, in which each candidate plays one seat on shared deals. Half of the tables are of the
current mean, a quarter of the first mean and a quarter of bayesians: against the current mean alone, the search
drifts to gamblers that sit and wait for each other's questions, and that lose to the first mean.
It prints the settings for cluedo_agents/players/heuristics/style.py. Its deals are used for nothing else.
"""

import sys

import numpy as np

from cluedo_agents.arena.tables import deal_seeds, play_tables, rotations
from cluedo_agents.players.heuristics.informed import Bayesian, Gambler
from cluedo_env import Rules

# Where each setting starts, and its first spread.
START = {
    "threshold": (0.4, 0.1),
    "alarm": (0.3, 0.25),
    "solitude": (1.0, 0.4),
    "pace": (8.0, 2.0),
    "pull": (0.2, 0.15),
    "rush": (0.5, 0.3),
    "eagerness": (1.0, 0.4),
    "drag": (0.1, 0.15),
    "gift": (0.0, 0.08),
    "secrecy": (0.0, 0.08),
    "rooms": (0.0, 0.25),
    "doubt": (0.05, 0.05),
    "patience": (1.0, 0.25),
}
FLOORS = {"rooms": -0.3, "doubt": 0.0}  # below these, a gambler repeats questions that tell it nothing
CANDIDATES, ELITE, GAMES = 24, 8, 2400


def gambler(values: np.ndarray) -> Gambler:
    return Gambler(**Gambler.earlier[1], **dict(zip(START, values.tolist(), strict=True)))


def main(players: int, generations: int = 20) -> None:
    rng, rules, deals = np.random.default_rng(players), Rules(players), GAMES // players
    mean, first_spread = np.array(list(START.values())).T
    low, high = np.array([Gambler.limits[name] for name in START]).T
    low = np.maximum(low, [FLOORS.get(name, -np.inf) for name in START])
    seatings = np.tile(rotations([0] + [1] * (players - 1)), (deals, 1, 1))
    seatings *= np.resize([1, 2, 1, 3], deals)[:, None, None]
    anchors, means = [gambler(mean), Bayesian()], []
    for generation in range(generations):
        seeds = deal_seeds(generation, np.arange(deals), "tuning")
        steps = rng.normal(size=(CANDIDATES // 2, len(START))) * first_spread * (0.8 - 0.4 * generation / generations)
        candidates = np.clip(mean + np.vstack([steps, -steps]), low, high)
        games = (play_tables(rules, [gambler(each), gambler(mean), *anchors], seatings, seeds) for each in candidates)
        rates = np.array([np.mean(played.winners == np.tile(np.arange(players), deals)) for played in games])
        mean = candidates[np.argsort(rates)[-ELITE:]].mean(axis=0)
        means.append(mean)
        print(f"{generation:3} best {rates.max():.3f} mean {rates.mean():.3f}", mean.round(2).tolist(), file=sys.stderr)
    # Averaging the last third takes out much of the noise of a single generation.
    settled = np.mean(means[-max(generations // 3, 1) :], axis=0)
    print(f"{players}: {dict(zip(START, settled.round(2).tolist(), strict=True))},", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
