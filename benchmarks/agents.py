"""What `detective` wins beside `sleuth`: python benchmarks/agents.py PART [RUNS]

tables: against the built-in agents. strangers: against agents that neither has met, with default PPO runs from the
folder RUNS, which are trained if they are missing. search: with and without rollouts. It prints rows of Markdown.
"""

import sys
from pathlib import Path

import numpy as np
from population import never_met

from cluedo_agents import evaluate
from cluedo_env import Rules

SEED = 2
SPEED_CLUE = Rules.preset("speed-clue")
TABLES = [
    ("gambler", "standard", Rules(), 1000),
    ("logician", "standard", Rules(), 250),
    ("sleuth", "standard", Rules(), 750),
    ("champion", "standard", Rules(), 200),
    ("bayesian", "`speed-clue`", SPEED_CLUE, 500),
    ("gambler", "two players", Rules(2), 150),
    ("gambler", "six players", Rules(6), 70),
    ("gambler", "`classic-1949`", Rules(board="classic-1949"), 100),
    ("gambler", "`large`", Rules.preset("large"), 50),
]


def cell(result):
    return f"{result['win_rate']:.3f} ({result['interval'][0]:.3f} to {result['interval'][1]:.3f})"


def tables():
    for against, variant, rules, deals in TABLES:
        results = [evaluate(agent, against, rules, deals, SEED) for agent in ("sleuth", "detective")]
        print(f"| `{against}` | {variant} | {deals} | {' | '.join(map(cell, results))} |", flush=True)


def wins_by_deal(agent, against, rules, deals):
    wins = []

    def note(_, played):
        winners = played.winners.reshape(-1, rules.players)
        wins.extend((winners == np.arange(rules.players)).mean(axis=1))

    evaluate(agent, against, rules, deals, SEED, on_played=note, isolate=False)
    return np.array(wins)


def mean_of(values):
    return f"{values.mean():+.3f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.3f}"


def strangers(runs, deals=75):
    """Both play the same deals, half of them standard and half `speed-clue`, so the gain is taken in pairs."""
    gains = []
    for name, against in never_met(Path(runs)).items():
        plain, reading = (
            np.concatenate([wins_by_deal(agent, against, rules, deals) for rules in (Rules(), SPEED_CLUE)])
            for agent in ("sleuth", "detective")
        )
        gains.append((reading - plain).mean())
        print(f"| {name} | {plain.mean():.3f} | {reading.mean():.3f} | {mean_of(reading - plain)} |", flush=True)
    print(f"| all, with the interval over the agents | | | {mean_of(np.array(gains))} |")


def search(deals=200):
    for against in ("gambler", "sleuth"):
        agents = ("sleuth", "detective", "sleuth:search=32")
        print(f"| `{against}` | {' | '.join(cell(evaluate(each, against, Rules(), deals, SEED)) for each in agents)} |")


if __name__ == "__main__":
    {"tables": tables, "strangers": strangers, "search": search}[sys.argv[1]](*sys.argv[2:])
