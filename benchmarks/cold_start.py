"""Where the time goes from an empty cache to the first `env.step`: python benchmarks/cold_start.py

It counts CPU time, so a busy machine changes it little. Set PYTHONPATH to measure another checkout.
"""

import gc
import os
import tempfile
import time
from collections import Counter

from numba.core import event

STAGES = {
    "nopython_type_inference": "Numba: type inference, with reading and writing the cache",
    "native_lowering": "Numba: lowering to LLVM code",
}
OTHER_PASSES = "Numba: reading bytecode, and its other passes"


class Stopwatch:
    """Charges CPU time to the innermost stage that is running."""

    def __init__(self) -> None:
        self.seconds = Counter()
        self._stages = ["imports, and everything else"]
        self._last = 0.0

    def charge(self) -> None:
        now = time.process_time()
        self.seconds[self._stages[-1]] += now - self._last
        self._last = now

    def enter(self, stage: str) -> None:
        self.charge()
        self._stages.append(stage)

    def leave(self) -> None:
        self.charge()
        self._stages.pop()

    def on_garbage_collection(self, phase: str, _: dict) -> None:
        if phase == "start":
            self.enter("Python's garbage collector")
        else:
            self.leave()


class StageListener(event.Listener):
    """Tells a stopwatch when Numba runs one of its passes, or calls LLVM."""

    def __init__(self, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch

    def on_start(self, started: event.Event) -> None:
        if started.kind == "numba:llvm_lock":
            self._stopwatch.enter("LLVM: optimising, linking and machine code")
        else:
            self._stopwatch.enter(STAGES.get(started.data["name"].split()[0], OTHER_PASSES))

    def on_end(self, _: event.Event) -> None:
        self._stopwatch.leave()


def first_step() -> None:
    import gymnasium

    import cluedo_env  # noqa: F401 - registers the environment

    env = gymnasium.make("Cluedo-v1")
    _, info = env.reset(seed=0)
    env.step(info["action_mask"].argmax())


def main() -> None:
    stopwatch = Stopwatch()
    for kind in ("numba:run_pass", "numba:llvm_lock"):
        event.register(kind, StageListener(stopwatch))
    gc.callbacks.append(stopwatch.on_garbage_collection)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CLUEDO_CACHE"] = cache
        first_step()
    gc.callbacks.remove(stopwatch.on_garbage_collection)
    stopwatch.charge()

    total = stopwatch.seconds.total()
    print("| stage | seconds | share |\n|---|---|---|")
    for stage, seconds in [*stopwatch.seconds.most_common(), ("all", total)]:
        print(f"| {stage} | {seconds:.1f} | {seconds / total:.0%} |")


if __name__ == "__main__":
    main()
