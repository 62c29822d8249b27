"""Timing workloads fairly on a machine that may be doing other things."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

Workload = Callable[[], int]
"""Does a little work, and returns how many decisions (or games) that was."""


class Rate(NamedTuple):
    per_processor_second: float  # of all this process's threads, so time given to other programs does not count
    per_clock_second: float


def measure(workload: Workload, seconds: float) -> Rate:
    done, clock, processor = 0, time.perf_counter(), time.process_time()
    while (spent := time.process_time() - processor) < seconds:
        done += workload()
    return Rate(done / spent, done / (time.perf_counter() - clock))


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread on one core, where the system allows it. Threads that start meanwhile stay there for good."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
