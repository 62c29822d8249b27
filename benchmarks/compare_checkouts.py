"""Two checkouts' speed and memory, side by side: python benchmarks/compare_checkouts.py OLD NEW [ROUNDS]

Each checkout gets one process. They take turns at each workload, and only processor time counts, so the ratios hold on
a busy machine. Each runs the workloads of its own `cluedo bench`.
"""

import os
import statistics
import subprocess
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

GAMES, ENVIRONMENTS, SECONDS, ROUNDS = 2000, 1024, 0.4, 9


def measures() -> dict:
    """By name, a function that takes one measurement of the checkout that this process imports."""
    from cluedo_env import Rules

    package = "cluedo_agents.bench" if find_spec("cluedo_agents.bench") else "cluedo_agents.speed"  # its released name
    costs, rates = (import_module(f"{package}.{name}") for name in ("costs", "rates"))

    def rate(work):
        def measure():
            done, start = 0, time.process_time()
            while (spent := time.process_time() - start) < SECONDS:
                done += work()
            return done / spent

        return measure

    def start():
        before = sum(os.times()[2:4])  # the processor time of children
        costs.start_seconds(cold=False)
        return sum(os.times()[2:4]) - before

    memory = costs.bytes_per_game(GAMES) / 1000
    return {
        "decisions a second, batched, with beliefs": rate(rates.batched(Rules(), GAMES)),
        "decisions a second, batched, without beliefs": rate(rates.batched(Rules(), GAMES, beliefs=False)),
        "decisions a second, batched, six players": rate(rates.batched(Rules(6), GAMES)),
        "learner steps a second, make_vec": rate(rates.vector(ENVIRONMENTS)),
        "learner steps a second, make": rate(rates.single()),
        "games a second, gamblers": rate(rates.whole_games(ENVIRONMENTS)),
        "kB a game": lambda: memory,
        "seconds for a warm process that takes one step": start,
    }


def serve() -> None:
    available = measures()
    print(*available, sep="\t", flush=True)
    for name in sys.stdin:
        print(available[name.rstrip("\n")](), flush=True)


class Checkout:
    def __init__(self, folder: Path) -> None:
        if not (folder / "cluedo_env").is_dir():
            sys.exit(f"{folder} is not a checkout of the project")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(folder / "agents")])}
        command = [sys.executable, Path(__file__).resolve(), "--serve"]
        self.process = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, cwd=folder, env=environment)
        self.names = self._answer().split("\t")

    def measure(self, name: str) -> float:
        print(name, file=self.process.stdin, flush=True)
        return float(self._answer())

    def _answer(self) -> str:
        return self.process.stdout.readline().rstrip("\n") or sys.exit("a checkout failed; its error is above")


def main(old: str, new: str, rounds: str = str(ROUNDS)) -> None:
    checkouts = [Checkout(Path(folder).resolve()) for folder in (old, new)]
    print("| what | old | new | new / old | by round |\n|---|---|---|---|---|")
    for name in checkouts[0].names:
        figures = {checkout: [] for checkout in checkouts}
        for number in range(int(rounds) + 1):
            for checkout in checkouts[:: -1 if number % 2 else 1]:
                figures[checkout].append(checkout.measure(name))
        before, after = (figures[checkout][1:] for checkout in checkouts)  # the first round compiles and warms up
        ratios = [second / first for first, second in zip(before, after, strict=True)]
        medians = [statistics.median(each) for each in (before, after)]
        cells = [f"{median:,.0f}" if median > 100 else f"{median:.2f}" for median in medians]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {' | '.join(cells)} | {medians[1] / medians[0]:.2f} | {spread} |", flush=True)
    for checkout in checkouts:
        checkout.process.communicate()


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve()
    elif len(sys.argv) in (3, 4):
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
