"""Training's speed: python benchmarks/training_speed.py [PART ...] [--baseline CHECKOUT]

The parts are `default` (the wall time and win rates of `cluedo train`, beside the baseline's), `profile` (where one
core's time goes) and `cores` (two threads or processes against one). The baseline is a checkout of another commit.
It needs Linux and two idle cores, the first that it may run on: choose them with taskset.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORES = sorted(os.sched_getaffinity(0))[:2]
PARTS = ("default", "profile", "cores")
_TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2")

# The default run's updates, with a clock on each part. The first updates load the kernels, and are left out.
_TIMED = """
import json, time
from cluedo_agents.training.config import Config
from cluedo_agents.training.processes import joined
from cluedo_agents.training.trainer import Trainer

def timed(owner, name):
    method, seconds[name] = getattr(owner, name), 0.0
    def run(*arguments):
        began, result = time.perf_counter(), method(*arguments)
        seconds[name] += time.perf_counter() - began
        return result
    setattr(owner, name, run)

with joined() as processes:
    trainer, seconds = Trainer(Config(steps=16_000, evaluation={"against": []}), None, processes), {}
    trainer.train()
    trainer.config = Config()
    for owner, name in (trainer, "learn"), (trainer.rollouts[0], "collect"), (trainer.learner.optimizer, "step"):
        timed(owner, name)
    steps, games = trainer.steps, trainer.game_seconds
    for _ in range(20):
        trainer.learn()
    if processes.is_first:
        print(json.dumps(seconds | {"games": trainer.game_seconds - games, "steps": trainer.steps - steps}))
"""


def python(checkout: Path, cores: list[int], folder: str, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "agents")])}
    environment.pop("OMP_NUM_THREADS", None)
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def default_run(checkout: Path, folder: str) -> float:
    """From the command's start to its end. Whoever trained it, this checkout judges the run."""
    python(checkout, CORES, folder, "-m", "cluedo_agents", "train", "--steps", 1, "--out", "compiling")
    began = time.perf_counter()
    python(checkout, CORES, folder, "-m", "cluedo_agents", "train", "--out", "run", "--seed", options.seed)
    print(f"{checkout}: {(seconds := time.perf_counter() - began):.1f} s")
    for number, rival in enumerate(["logician", "gambler-v1", "gambler"]):
        flags = "--against", rival, "--deals", 2000, "--seed", 2, "--json", f"{number}.json"
        python(ROOT, CORES, folder, "-m", "cluedo_agents", "evaluate", "run", *flags)
        result = json.loads(Path(folder, f"{number}.json").read_text())
        print(
            f"  against {result['against']}: {result['win_rate']:.3f}", "({:.3f} to {:.3f})".format(*result["interval"])
        )
    return seconds


def timed(cores: list[int], *launcher: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.py").write_text(_TIMED)
        return json.loads(python(ROOT, cores, folder, *launcher, "timed.py"))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--baseline", type=lambda path: Path(path).resolve())
parser.add_argument("--seed", type=int, default=0, help="of the default run")
options = parser.parse_args()
if set(options.parts) - set(PARTS):
    parser.error(f"the parts are {', '.join(PARTS)}")
sys.stdout.reconfigure(line_buffering=True)

for part in options.parts or PARTS:
    if part == "default":
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            ours = default_run(ROOT, one)
            if options.baseline:
                print(f"Wall time: {ours / default_run(options.baseline, other):.2f} of the baseline's")
    elif part == "profile":
        found = timed(CORES[:1])
        print(f"On one core, {found['steps'] / found['learn']:,.0f} steps a second. Of the time:")
        for name, seconds in {
            "the games, with the rivals and the observations": found["games"],
            "the network's decisions": found["collect"] - found["games"],
            "advantages, losses and gradients": found["learn"] - found["collect"] - found["step"],
            "the optimiser": found["step"],
        }.items():
            print(f"  {name}: {seconds / found['learn']:.0%}")
    else:
        alone = timed(CORES[:1])["learn"]
        for name, launcher in (("threads", ()), ("processes", _TORCHRUN)):
            print(f"Two {name}: {alone / timed(CORES, *launcher)['learn']:.2f} times one core's rate")
