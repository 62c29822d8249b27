"""Exact exploitability along a run of self-play, and along OpenSpiel's CFR, by processor time.

python benchmarks/solving.py self-play OUT [KEY=VALUE ...]     # trains the self-play config into the folder OUT
python benchmarks/solving.py cfr OUT [ITERATIONS]              # on tiny
python benchmarks/solving.py draw PICTURE OUT [OUT ...]
"""

import json
import sys
import time
from pathlib import Path

from cluedo_agents.exploit.exact import exact_exploitability
from cluedo_env.files import write_json

POINTS = "exploitability.json"
SHARES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8, 1)  # of a run, after which it is measured


class Curve:
    """Its clock stands still while a point is measured."""

    def __init__(self, label, out):
        self.label, self.out, self.points, self.zero = label, Path(out), [], time.process_time()

    def add(self, steps, measure):
        start = time.process_time()
        self.points.append({"steps": steps, "seconds": round(start - self.zero, 2), "exploitability": measure()})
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
            curve.add(steps, lambda: exact_exploitability(agent, rules)["exploitability"])

    trainer.train(report)


def cfr(out, iterations="256"):
    import pyspiel
    from open_spiel.python.algorithms.cfr import CFRSolver
    from open_spiel.python.algorithms.exploitability import exploitability

    import cluedo_env.openspiel  # noqa: F401 - registers the game

    game, curve = pyspiel.load_game("cluedo(preset=tiny)"), Curve("OpenSpiel's CFR on tiny", out)
    solver = CFRSolver(game)
    for done in range(1, int(iterations) + 1):
        solver.evaluate_and_update_policy()
        if done.bit_count() == 1 or done == int(iterations):
            curve.add(done, lambda: exploitability(game, solver.average_policy()))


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
