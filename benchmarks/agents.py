"""The win rates of docs/results.md: python benchmarks/agents.py [AGENT ...]

Each agent plays each table below, and then the strangers that are kept out. It prints rows of Markdown.
"""

import sys

import numpy as np

from cluedo_agents import evaluate, make_agent
from cluedo_env import Rules

SEED = 2
KEPT_OUT = [f"stranger:seed={seed}" for seed in range(3, 80, 4)]
HEURISTICS = ["logician", "bayesian", "gambler", "reader", "gambler-v1", "reader-v1"]
TABLES = [
    *[("standard", {}, against, 2500) for against in ("gambler-v1", "logician")],
    *[("standard", {}, against, 1000) for against in ("gambler", "reader", "stranger", "sleuth-v1", "champion")],
    *[("standard", {"players": players}, "gambler", 300) for players in (2, 3, 5, 6)],
    *[("standard", keywords, "gambler", 300) for keywords in ({"bonus_cards": True}, {"board": "classic-1949"})],
    *[
        (preset, {}, against, 300)
        for preset in ("speed-clue", "large")
        for against in ("gambler-v1", "gambler", "reader")
    ],
    *[(preset, {"players": 4}, against, 1000) for preset in ("small", "tiny") for against in ("gambler", "reader")],
]


def cell(result):
    return f"{result['win_rate']:.3f} ({result['interval'][0]:.3f} to {result['interval'][1]:.3f})"


def main(names):
    agents = [make_agent(name) for name in names]
    for preset, keywords, against, deals in TABLES:
        results = [evaluate(agent, against, Rules.preset(preset, **keywords), deals, SEED) for agent in agents]
        variant = ", ".join([preset, *(f"{key}={value}" for key, value in keywords.items())])
        draws = ", ".join(f"{result['draw_rate']:.3f}" for result in results)
        print(f"| `{against}` | {variant} | {deals:,} | {' | '.join(map(cell, results))} | {draws} |", flush=True)

    rules, players = Rules.preset("speed-clue"), [*agents, *map(make_agent, HEURISTICS)]
    rates = np.array([[evaluate(each, style, rules, 100, SEED)["win_rate"] for style in KEPT_OUT] for each in players])
    best = rates[len(agents) :].max(0)
    for name, row in zip([*names, *HEURISTICS], rates, strict=True):
        margin = 2.09 * row.std(ddof=1) / len(row) ** 0.5  # Student's t, over the twenty styles
        print(f"| `{name}` | {row.mean():.3f} ± {margin:.3f} | {row.min():.2f} | {(row - best).min():+.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["sleuth", "sleuth-v1"])
