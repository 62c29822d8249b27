"""Training's speed: python benchmarks/training_speed.py [PART ...] [--baseline CHECKOUT]

The parts are `default` (the default run's processor time and win rates), `self-play` (samples a second with networks
at all seats), `cores` (two threads or processes against one) and `busy` (two threads against one, beside two busy
processes). The first two are also run on the baseline, a checkout of another commit. It needs Linux, and uses the
first two cores that it may run on: choose them with taskset. `cores` and `busy` go by the clock, so they need those
cores to themselves.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import tomli_w

ROOT = Path(__file__).parents[1]
CORES = sorted(os.sched_getaffinity(0))[:2]
PARTS = ("default", "self-play", "cores", "busy")
_TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")

# As the command does it, but with a mark after each update. The first rollouts load and compile, and are left out.
_RATE = """
import json, os, time
from pathlib import Path
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
from cluedo_agents.training.config import load_config
from cluedo_agents.training.trainer import Trainer
marks = {}
def train(*processes):
    trainer = Trainer(load_config("config.toml"), Path("run"), *processes)
    trainer.train(lambda steps, _: marks.setdefault(steps, (time.process_time(), time.perf_counter())))
if "RANK" in os.environ:
    from cluedo_agents.training.processes import joined
    with joined() as processes:
        train(processes)
else:
    train()
if marks:  # only the first process has any
    first, last = sorted(marks)[2], max(marks)
    print(json.dumps([(last - first) / (stop - start) for start, stop in zip(marks[first], marks[last])]))
"""


def python(checkout: Path, cores: list[int], *arguments: object, folder: str) -> str:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "agents")])}
    environment.pop("OMP_NUM_THREADS", None)
    if checkout != ROOT:
        environment["CLUEDO_CACHE"] = str(options.baseline_cache)
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def default_config(checkout: Path) -> dict:
    return tomllib.loads((checkout / "configs" / "quick.toml").read_text())


def quick(checkout: Path, **changes: object) -> dict:
    short = {"steps": options.steps, "checkpoint_seconds": 1e6, "evaluation": {"against": []}}
    return default_config(checkout) | short | changes


def rates(checkout: Path, config: dict, cores: list[int], processes: int = 1) -> tuple[float, float]:
    """Samples for each second of processor time, and of the clock."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text(tomli_w.dumps(config))
        Path(folder, "rate.py").write_text(_RATE)
        launcher = [*_TORCHRUN, f"--nproc-per-node={processes}"] if processes > 1 else []
        return tuple(json.loads(python(checkout, cores, *launcher, "rate.py", folder=folder)))


def default_run(checkout: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:

        def cluedo(*arguments: object) -> None:
            python(checkout, CORES, "-m", "cluedo_agents", *arguments, folder=folder)

        config = default_config(checkout) | {"threads": options.threads}
        Path(folder, "config.toml").write_text(tomli_w.dumps(config))
        cluedo("train", "--steps", 1, "--out", "compiling")
        before, start = spent(), time.perf_counter()
        cluedo("train", "--config", "config.toml", "--out", "run", "--seed", options.seed)
        seconds = spent() - before
        print(f"{checkout}: {seconds:.0f} s of processor time, {time.perf_counter() - start:.0f} s by the clock")
        for rival in ("logician", "gambler"):
            cluedo("evaluate", "run", "--against", rival, "--deals", 2000, "--seed", 2, "--json", "result.json")
            result = json.loads(Path(folder, "result.json").read_text())
            low, high = result["interval"]
            print(f"  against {rival}: {result['win_rate']:.3f} ({low:.3f} to {high:.3f})")
    return seconds


def compare(title: str, **measures) -> None:
    """The measures take turns, so that all meet the same machine. Ratios are to the first."""
    runs = [[measure() for measure in measures.values()] for _ in range(options.repeats)]
    medians = [statistics.median(column) for column in zip(*runs, strict=True)]
    print(title)
    for name, median in zip(measures, medians, strict=True):
        print(f"  {name.replace('_', ' ')}: {median:,.0f} ({median / medians[0]:.2f} times)")


def self_play() -> None:
    def rate(checkout: Path, recipe: Path):
        config = quick(recipe, threads=1, opponents={}, league={"current": 1.0})
        return lambda: rates(checkout, config, CORES[:1])[0]

    old = options.baseline
    before = {"baseline": rate(old, old), "this_on_the_baselines_config": rate(ROOT, old)} if old else {}
    compare("Samples a processor second, with networks at all seats, on one core", **before, this=rate(ROOT, ROOT))


def by_clock(threads: int, cores: list[int], processes: int = 1):
    return lambda: rates(ROOT, quick(ROOT, threads=threads), cores, processes)[1]


def busy() -> None:
    spin = f"import os; os.sched_setaffinity(0, {CORES})\nwhile True: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in CORES]
    try:
        compare("Samples a second on busy cores", one_thread=by_clock(1, CORES), two_threads=by_clock(2, CORES))
    finally:
        for other in others:
            other.kill()


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--baseline", type=lambda path: Path(path).resolve())
parser.add_argument("--baseline-cache", type=Path, default=Path(tempfile.gettempdir(), "cluedo-baseline-cache"))
parser.add_argument("--steps", type=int, default=160_000, help="in each measure of a rate")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--seed", type=int, default=0, help="of the default run")
parser.add_argument("--threads", type=int, default=2, help="of the default run")
options = parser.parse_args()
if set(options.parts) - set(PARTS):
    parser.error(f"the parts are {', '.join(PARTS)}")
sys.stdout.reconfigure(line_buffering=True)

for part in options.parts or PARTS:
    if part == "default":
        ours = default_run(ROOT)
        if options.baseline:
            print(f"Processor time of the default run: {ours / default_run(options.baseline):.2f} of the baseline's")
    elif part == "self-play":
        self_play()
    elif part == "cores":
        both = {"two_threads": by_clock(2, CORES), "two_processes": by_clock(1, CORES, processes=2)}
        compare("Samples a second", one_core=by_clock(1, CORES[:1]), **both)
    else:
        busy()
