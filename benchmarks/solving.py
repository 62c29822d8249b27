"""Exact exploitability along a run of self-play, and along CFR, by processor time.

python benchmarks/solving.py self-play OUT [KEY=VALUE ...]     # trains the self-play config into the folder OUT
python benchmarks/solving.py cfr OUT [PRESET [ITERATIONS]]
python benchmarks/solving.py draw PICTURE OUT [OUT ...]
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from cluedo_agents.exact.response import exact_exploitability, measure_plan, win_chances
from cluedo_agents.exploit.exact_tree import SEATS, build_tree
from cluedo_env import Rules
from cluedo_env.files import write_json

POINTS = "exploitability.json"
SHARES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8, 1)  # of a run, after which it is measured


class Curve:
    """Its clock stands still while a point is measured."""

    def __init__(self, label, out):
        self.label, self.out, self.points, self.zero = label, Path(out), [], time.process_time()

    def add(self, steps, measure):
        start = time.process_time()
        seconds, value = round(start - self.zero, 3), measure()["exploitability"]
        self.points.append({"steps": steps, "seconds": seconds, "exploitability": value})
        print(self.out.name, self.points[-1], flush=True)
        write_json(self.out / POINTS, {"label": self.label, "points": self.points})
        self.zero += time.process_time() - start


def self_play(out, *settings):
    from cluedo_agents.players.network import NetworkAgent
    from cluedo_agents.training.config import load_config
    from cluedo_agents.training.overrides import parse_override
    from cluedo_agents.training.trainer import Trainer

    config = load_config("self-play", [parse_override(each) for each in settings])
    trainer, rules = Trainer(config, Path(out)), config.env.rules()
    curve, due = Curve(f"self-play on {config.env.preset}", out), [share * config.steps for share in SHARES]

    def report(steps, _):
        if due and steps >= due[0]:
            due[:] = [later for later in due if later > steps]
            agent = NetworkAgent(trainer.player, trainer.design, greedy=False)
            curve.add(steps, partial(exact_exploitability, agent, rules))

    trainer.train(report)


def cfr(out, preset="tiny", iterations="1024"):
    """Counterfactual regret minimisation with alternating updates. It reads the whole tree; self-play only plays."""
    tree = build_tree(Rules.preset(preset))
    curve, regrets, plans = Curve(f"CFR on {preset}", out), np.zeros(len(tree.actions)), np.zeros(len(tree.actions))
    for done in range(1, int(iterations) + 1):
        for seat in range(SEATS):
            odds, plan = regret_matching(tree, regrets)
            worth = win_chances(tree, plan, seat, seat) - win_chances(tree, plan, seat, 1 - seat)
            for level in reversed(tree.levels):
                part = level.sequences
                expected = np.add.reduceat(odds[part] * worth[part], level.firsts - part.start)
                regrets[part] += worth[part] - np.repeat(expected, level.counts)
                np.add.at(worth, level.parents, expected)
        plans += plan
        if done.bit_count() == 1:
            curve.add(done, partial(measure_plan, tree, plans / done))


def regret_matching(tree, regrets):
    """By sequence, the probability of its last action, and of all of it."""
    odds, plan = np.maximum(regrets, 1e-30), np.ones(len(regrets))
    for level in tree.levels:
        part = level.sequences
        odds[part] /= np.repeat(np.add.reduceat(odds[part], level.firsts - part.start), level.counts)
        plan[part] = odds[part] * np.repeat(plan[level.parents], level.counts)
    return odds, plan


def draw(picture, *folders):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for folder in folders:
        curve = json.loads((Path(folder) / POINTS).read_text())
        seconds, values = ([point[key] for point in curve["points"]] for key in ("seconds", "exploitability"))
        axes.loglog(seconds, values, marker=".", label=curve["label"])
    axes.set(xlabel="seconds on one core", ylabel="exact exploitability")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set_yticks([0.01, 0.03, 0.1, 0.3])
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture)


if __name__ == "__main__":
    jobs = {"self-play": self_play, "cfr": cfr, "draw": draw}
    if len(sys.argv) < 3 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](*sys.argv[2:])
