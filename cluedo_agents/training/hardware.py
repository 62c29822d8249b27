"""Setting this process up to train fast on the machine at hand."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import torch

from cluedo_env import CluedoError

Result = TypeVar("Result")

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# Fewer rows cost more in Python than in arithmetic, and more fall out of the processor's cache.
_FEWEST_ROWS, _MOST_ROWS = 200, 1100


def _usable(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise CluedoError(f'torch cannot use the device {name!r} here; set device = "cpu"') from None
    return torch.device(name)


def keep_freed_memory(mallopt: Callable[[int, int], int]) -> None:
    """By default each large tensor is mapped afresh, and the page faults take a quarter of the time."""
    # Before 2.35, glibc refuses more than 32 MiB. Either option alone turns off its own tuning, which is far worse.
    if mallopt(_MMAP_THRESHOLD, 1 << 30) or mallopt(_MMAP_THRESHOLD, 32 << 20):
        mallopt(_TRIM_THRESHOLD, 1 << 30)


def has_fast_bfloat16(device: str) -> bool:
    """Where it is only emulated, bfloat16 is slower than float32."""
    features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has its parent's pool but not the threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="cluedo-training")


class Workers:
    """Runs a network on parts of a batch, each thread on a part of its own.

    torch's own threads would share each operation. Ours are so small that they would mostly wait for each other,
    and on a busy machine for the scheduler. They only get the threads that a batch has no parts for.
    """

    def __init__(self, device: str, cores: int, batch: int) -> None:
        self.device, self.cores = _usable(device), cores
        self._splits = self.device.type == "cpu"
        self._threads = max(min(cores, batch // _FEWEST_ROWS), 1) if self._splits else 1
        torch.set_num_threads(cores // self._threads if self._splits else 1)
        if self.device.type == "cuda":
            torch.set_float32_matmul_precision("high")
        if platform.libc_ver()[0] == "glibc":
            keep_freed_memory(ctypes.CDLL(None).mallopt)

    def parts(self, rows: int) -> list[slice]:
        """Slices that cover the rows, in order."""
        threads = max(min(self._threads, rows // _FEWEST_ROWS), 1)
        count = threads * -(-rows // (_MOST_ROWS * threads)) if self._splits else min(rows, 1)
        return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]

    def map(self, task: Callable[[Any], Result], parts: Iterable[Any]) -> list[Result]:
        return list((map if self._threads == 1 else _pool(self._threads, os.getpid()).map)(task, parts))
