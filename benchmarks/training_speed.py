"""Training's speed: python benchmarks/training_speed.py [PART ...] [--baseline CHECKOUT]

The part `default` times `cluedo train` on two cores and on one, beside the baseline, and plays the results. The part
`profile` says where one core's time goes. The baseline is a checkout of another commit. It needs Linux and two idle
cores, the first that it may run on: choose them with taskset.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORES = sorted(os.sched_getaffinity(0))[:2]
PARTS = ("default", "profile")

# The default run in one process, with a clock on each of its parts.
_PROFILED = """
import json, time
from collections import Counter
from cluedo_agents.cli import main, train

seconds = Counter()

def timed(owner, name):
    method = getattr(owner, name)
    def run(*arguments):
        began = time.process_time()
        result = method(*arguments)
        seconds[name] += time.process_time() - began
        return result
    setattr(owner, name, run)

with train._importing_quickly():
    from cluedo_agents.training import launch, learner, rollout, validation
    from cluedo_env import Games
timed(Games, "step")
timed(rollout.Rollout, "collect")
timed(learner.Learner, "update")
timed(learner.Learner, "_descend")
timed(validation.Validation, "measure")
try:
    main(["train", "--out", "run", "--set", "threads=1"])
finally:
    print(json.dumps({**seconds, "all": time.process_time()}))
"""


def python(checkout: Path, cores: list[int], folder: Path, *arguments: object) -> str:
    """Run Python with a checkout's code on these cores, and return what it prints."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        environment.pop(name, None)
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    done = subprocess.run(
        [*pinned, sys.executable, *map(str, arguments)], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def train(checkout: Path, cores: list[int], run: Path, *flags: object) -> float:
    """Return the seconds from the command's start to its end."""
    began = time.perf_counter()
    python(checkout, cores, run.parent, "-m", "cluedo_agents", "train", "--out", run, "--seed", options.seed, *flags)
    return time.perf_counter() - began


def training_seconds(run: Path) -> float:
    """Return the time from the first update to the last validation, as the run has stored it."""
    newest = max(run.glob("checkpoints/step-*/checkpoint.json"))
    return json.loads(newest.read_text())["training"]["seconds"]


def print_win_rates(run: Path) -> None:
    """This checkout judges the run, whichever trained it."""
    for rival in ("logician", "gambler"):
        file = run.with_name(f"{run.name}-{rival}.json")
        flags = "--against", rival, "--deals", 2000, "--seed", 2, "--json", file
        python(ROOT, CORES, run.parent, "-m", "cluedo_agents", "evaluate", run, *flags)
        result = json.loads(file.read_text())
        low, high = result["interval"]
        print(f"  against {rival}: {result['win_rate']:.3f} ({low:.3f} to {high:.3f})")


def second_core_limit(folder: Path) -> float:
    """Return what two runs that share nothing gain from two cores. Virtual cores often give much less than 2."""
    flags = "--steps", 100_000
    alone = train(ROOT, CORES[:1], folder / "alone", *flags)
    with ThreadPoolExecutor() as pool:
        together = max(pool.map(lambda core: train(ROOT, [core], folder / f"core-{core}", *flags), CORES))
    return 2 * alone / together


def default(folder: Path) -> None:
    train(ROOT, CORES, folder / "compiling", "--steps", 1)
    print(f"One update: {train(ROOT, CORES, folder / 'short', '--steps', 1):.1f} s")
    ours = train(ROOT, CORES, folder / "ours")
    print(f"The default run on two cores: {ours:.1f} s")
    print_win_rates(folder / "ours")
    one_core = train(ROOT, CORES[:1], folder / "one core")
    print(f"On one core: {one_core:.1f} s, so the second gives {one_core / ours:.2f} times")
    loops = [training_seconds(folder / name) for name in ("one core", "ours")]
    print(f"Without starting and ending, it gives {loops[0] / loops[1]:.2f} times")
    print(f"Two separate runs gain {second_core_limit(folder):.2f} times from it")
    if options.baseline:
        train(options.baseline, CORES, folder / "compiling baseline", "--steps", 1)
        theirs = train(options.baseline, CORES, folder / "baseline")
        print(f"The baseline on two cores: {theirs:.1f} s, of which ours is {ours / theirs:.2f}")
        print_win_rates(folder / "baseline")


def profile(folder: Path) -> None:
    found = json.loads(python(ROOT, CORES[:1], folder, "-c", _PROFILED).splitlines()[-1])
    print(f"On one core, of {found['all']:.1f} s of CPU time:")
    shares = {
        "losses and gradients": found["update"] - found["_descend"],
        "the games, with the rivals and the observations": found["step"],
        "the network's decisions, and storing them": found["collect"] - found["step"],
        "the optimiser": found["_descend"],
        "validation": found["measure"],
        "starting, saving and drawing": found["all"] - found["update"] - found["collect"] - found["measure"],
    }
    for name, seconds in shares.items():
        print(f"  {name}: {seconds / found['all']:.0%}")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--baseline", type=lambda path: Path(path).resolve())
parser.add_argument("--seed", type=int, default=0, help="of the runs")
options = parser.parse_args()
if set(options.parts) - set(PARTS):
    parser.error(f"the parts are {', '.join(PARTS)}")
sys.stdout.reconfigure(line_buffering=True)

for part in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as temporary:
        {"default": default, "profile": profile}[part](Path(temporary))
