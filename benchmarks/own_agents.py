"""What a user's agent costs beside ours: python benchmarks/own_agents.py [--baseline CHECKOUT]

The first part times a whole tournament of 800 games, in which `gambler` meets `sleuth` or, in its place, a
Stable-Baselines3 model. That is `sleuth`'s own network, exported, so that the games are alike; or an MlpPolicy that has
hardly trained, whose games can last ten times as long.

With `--baseline`, the second part times built-in and `stateless` agents here and in a checkout of another commit. CPU
time includes all child processes. Seconds by the clock need an idle machine.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
MAKE_MODEL = """
from sb3_contrib import MaskablePPO
from cluedo_agents import make_sb3_env
MaskablePPO("MlpPolicy", make_sb3_env(8, seed=0), n_steps=8, seed=0).learn(64).save("mlp.zip")
"""
WRAPPER = """
from sb3_contrib import MaskablePPO
from cluedo_env import ArrayAgent
class Wrapper(ArrayAgent):
    actions = "compact-accuse"
    def __init__(self):
        self.model = MaskablePPO.load("model.zip")
    def act_arrays(self, observations, masks, luck):
        return self.model.predict(observations, action_masks=masks)[0]
"""
ENTRANTS = {
    "sleuth": "sleuth",
    "its export, by name": "model.zip:trust=true,greedy=false",
    "an MlpPolicy, by name": "mlp.zip:trust=true",
    "the export in a wrapper that declares nothing": "wrapper:Wrapper",
}
MATCHES = """
import json, time
from cluedo_agents import evaluate
from cluedo_env import ArrayAgent, Games
class Arrays(ArrayAgent):
    actions, stateless = "compact", True
    def act_arrays(self, observations, masks, luck):
        return (masks.cumsum(axis=1) > (luck * masks.sum(axis=1))[:, None]).argmax(axis=1)
class Views:
    stateless = True
    def act(self, view):
        return view.legal_actions()[0]
def steps(opponents, count):
    games = Games(count=64, seed=0, opponents=opponents, actions="compact")
    for _ in range(count):
        games.step(games.masks.argmax(axis=1))
work = {
    "gambler in evaluate": lambda size: evaluate("gambler", "logician", deals=10 * size),
    "sleuth in evaluate": lambda size: evaluate("sleuth", "logician", deals=size),
    "stateless arrays in evaluate": lambda size: evaluate(Arrays(), "logician", deals=10 * size),
    "stateless views in evaluate": lambda size: evaluate(Views(), "logician", deals=2 * size),
    "stateless arrays in Games": lambda size: steps(Arrays(), 5 * size),
}
seconds = {}
for name, play in work.items():
    play(1)  # loads the kernels
    began = time.process_time()
    play(100)
    seconds[name] = time.process_time() - began
print(json.dumps(seconds))
"""


def python(*arguments: str, folder: str, checkout: Path = ROOT) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode or "forfeited" in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def now() -> np.ndarray:
    """Seconds by the clock, and of CPU time in all finished child processes."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime])


def tournament_seconds(agent: str, folder: str) -> np.ndarray:
    """With one worker, since the CPU time of a further one's seats would not be counted."""
    began = now()
    python("-m", "cluedo_agents", "tournament", agent, "gambler", "--deals", "50", "--workers", "1", folder=folder)
    return now() - began


def compare_entrants(folder: str, repeats: int) -> None:
    python("-c", MAKE_MODEL, folder=folder)
    python("-m", "cluedo_agents", "export", "sleuth", "model.zip", folder=folder)
    Path(folder, "wrapper.py").write_text(WRAPPER)
    tournament_seconds("sleuth", folder)  # fills the compile cache
    runs = [[tournament_seconds(agent, folder) for agent in ENTRANTS.values()] for _ in range(repeats)]
    medians = np.median(runs, axis=0)
    for title, seconds in zip(ENTRANTS, medians, strict=True):
        clock, cpu = (
            f"{own:.1f} s ({own / sleuths:.2f} times)" for own, sleuths in zip(seconds, medians[0], strict=True)
        )
        print(f"{title}: {clock} by the clock, {cpu} of CPU")


def compare_checkouts(baseline: Path, folder: str, repeats: int) -> None:
    runs: dict[Path, list[dict[str, float]]] = {baseline: [], ROOT: []}
    for _ in range(repeats):
        for checkout, results in runs.items():
            results.append(json.loads(python("-c", MATCHES, folder=folder, checkout=checkout)))
    for name in runs[ROOT][0]:
        old, new = (min(each[name] for each in runs[checkout]) for checkout in (baseline, ROOT))
        print(f"{name}: {new:.2f} s of CPU, and {old:.2f} s in the baseline ({new / old:.2f} times)")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--baseline", type=Path)
parser.add_argument("--repeats", type=int, default=1)
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    compare_entrants(scratch, options.repeats)
    if options.baseline:
        compare_checkouts(options.baseline.resolve(), scratch, options.repeats)
