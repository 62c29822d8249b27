"""How well and how quickly `posterior` reads: python benchmarks/reading.py PART [FOLDER]

gains RUNS: how far the envelope's log loss falls below the exact count's, in nats, with `rivals=None`. The agents that
were never met include default PPO runs from the folder RUNS, which are trained if they are missing.
length: CPU time by the length of the game.
game OLD: the detective's CPU time for a game, beside that of the checkout OLD reading gamblers whose policy it knows.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from population import never_met, positions

from cluedo_agents import make_agent, posterior
from cluedo_env import Game, Rules

TIMED_GAMES = """
import sys, time
from cluedo_agents import evaluate, make_agent
from cluedo_agents.exploit.reading import reading_response
agent = reading_response(make_agent("gambler")) if sys.argv[1] == "known" else make_agent(sys.argv[1])
evaluate(agent, "gambler", deals=5, isolate=False)
began = time.process_time()
games = evaluate(agent, "gambler", deals=100, seed=2, isolate=False)["games"]
print((time.process_time() - began) / games)
"""


def gain(game):
    view = game.view(0)
    truth = tuple(kind.index(card) for kind, card in zip(game.rules.card_set.kinds, game.deal.envelope, strict=True))
    return np.log(posterior(view).envelopes()[truth] / view.envelopes()[truth])


def mean_of(values):
    return f"{np.mean(values):.2f} ± {1.96 * np.std(values, ddof=1) / len(values) ** 0.5:.2f}"


def gains(runs, count=100):
    shipped = {name: name for name in ("gambler", "logician", "sleuth", "champion", "random")}
    for name, agent in (never_met(Path(runs)) | shipped).items():
        games = [positions(rules, agent, count, f"gains {name}") for rules in (Rules(), Rules.preset("speed-clue"))]
        print(f"| {name} | {' | '.join(mean_of([gain(game) for game in each]) for each in games)} |", flush=True)


def length():
    """Players at random who never accuse keep a game going for as long as is wanted."""
    game, rng = Game(Rules(max_turns=5000), 0), np.random.default_rng(0)
    centre = game.view(0).action("move centre")
    for turns in (10, 600, 1200, 2400):
        while game.turn < turns:
            game.apply(int(rng.choice([action for action in game.legal_actions() if action != centre])))
        seconds = []
        for rivals in (None, make_agent("gambler")):
            began = time.process_time()
            posterior(game.view(0), rivals)
            seconds.append(time.process_time() - began)
        if turns > 10:  # the first loads the kernels
            print(f"| {turns:,} | {seconds[0]:.2f} | {seconds[1]:.2f} |", flush=True)


def seconds_a_game(checkout, agent):
    command = [sys.executable, "-c", TIMED_GAMES, agent]
    return float(subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}))


def game(old):
    here = Path(__file__).resolve().parents[1]
    rounds = [(seconds_a_game(here, "detective"), seconds_a_game(Path(old).resolve(), "known")) for _ in range(3)]
    new, before = 1000 * np.median(rounds, axis=0)
    print(f"detective {new:.1f} ms a game; the old reader {before:.1f} ms; ratio {new / before:.2f}")


if __name__ == "__main__":
    {"gains": gains, "length": length, "game": game}[sys.argv[1]](*sys.argv[2:])
