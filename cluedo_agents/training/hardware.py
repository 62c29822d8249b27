"""Setting this process up to train fast on the machine at hand."""

import ctypes
import math
import platform
from collections.abc import Callable

import torch

from cluedo_env import CluedoError

# The numbers of glibc's options.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3

_MOST_ROWS = 1100  # for each thread: more fall out of the CPU's cache


def _usable(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise CluedoError(f'torch cannot use the device {name!r} here; set device = "cpu"') from None
    return torch.device(name)


def keep_freed_memory(mallopt: Callable[[int, int], int]) -> None:
    """Have glibc reuse large blocks. By default each is mapped afresh, and page faults take a quarter of the time."""
    # Before 2.35, glibc refuses more than 32 MiB. Either option alone turns off its own tuning, which is far worse.
    if mallopt(_MMAP_THRESHOLD, 1 << 30) or mallopt(_MMAP_THRESHOLD, 32 << 20):
        mallopt(_TRIM_THRESHOLD, 1 << 30)


def has_fast_bfloat16(device: str) -> bool:
    """Return whether the device is a CPU with bfloat16 instructions. Emulated, bfloat16 is slower than float32."""
    features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


class Hardware:
    """The device and the cores of one process.

    Args:
        device: torch's name for where the network runs.
        cores: How many cores this process may keep busy.
        batch: How many rows of a gradient step it works on.
    """

    def __init__(self, device: str, cores: int, batch: int) -> None:
        self.device = _usable(device)
        self.cores = cores
        self._is_cpu = self.device.type == "cpu"
        # torch's threads share each operation. On a small batch they would mostly wait for each other.
        self._threads = max(min(cores, batch // _MOST_ROWS), 1) if self._is_cpu else 1
        torch.set_num_threads(self._threads)
        if self.device.type == "cuda":
            torch.set_float32_matmul_precision("high")
        if platform.libc_ver()[0] == "glibc":
            keep_freed_memory(ctypes.CDLL(None).mallopt)

    def parts(self, rows: int) -> list[slice]:
        """Cut a batch into equal slices that are small enough for the CPU's cache."""
        count = math.ceil(rows / (_MOST_ROWS * self._threads)) if self._is_cpu else min(rows, 1)
        return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]
