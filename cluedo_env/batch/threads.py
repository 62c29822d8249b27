"""Running a kernel on parts of a batch at once."""

import itertools
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cluedo_env.beliefs.scratch import thread_scratch

MAX_THREADS = 256
LEAST_ROWS = 128  # fewer are done before a second thread would wake
_PARTS_A_THREAD = 4


def _cpu_quota(cgroup: Path) -> float:
    """Return how many cores' worth of time a container allows, from the files of cgroup v2 or v1."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no such file, or the quota "max"
            text = " ".join((cgroup / name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                return quota / period
    return MAX_THREADS


def core_count(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return how many cores this process can keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(_cpu_quota(cgroup)), MAX_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="cluedo")


# A forked child has the pool but not its threads. (Numba's own pools do not survive a fork, or torch.)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(
    kernel: Callable[..., Any],
    threads: int,
    arrays: Any,
    shared: Sequence[Any],
    by_row: Sequence[np.ndarray],
    least_rows: int = LEAST_ROWS,
) -> int:
    """Call a kernel with the `by_row` arrays cut into parts, and add up what it returns."""
    rows = len(by_row[0])
    threads = min(threads, rows // least_rows)
    if threads < 2:
        return kernel(arrays, thread_scratch(), *shared, *by_row) or 0
    # Each thread takes the next part when it is free, so that a slow core does not hold the others up.
    size = max(math.ceil(rows / (_PARTS_A_THREAD * threads)), least_rows)
    starts = itertools.count(0, size)

    def run() -> int:
        total = 0
        while (start := next(starts)) < rows:
            parts = [array[start : start + size] for array in by_row]
            total += kernel(arrays, thread_scratch(), *shared, *parts) or 0
        return total

    others = [_pool().submit(run) for _ in range(1, threads)]
    return run() + sum(other.result() for other in others)
