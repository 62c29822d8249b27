"""Setting this process up to train fast on the machine at hand."""

import ctypes
import platform

import torch

from cluedo_env import CluedoError
from cluedo_env.batch.threads import core_count

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def usable_threads(wanted: int) -> int:
    return min(wanted, core_count())


def prepare(device: str, threads: int) -> None:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise CluedoError(f'torch cannot use the device {device!r} here; set device = "cpu"') from None
    torch.set_num_threads(usable_threads(threads))
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is mapped afresh, and the page faults take a quarter of the time.
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 30)


def has_fast_bfloat16(device: str) -> bool:
    """Where it is only emulated, bfloat16 is slower than float32."""
    features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
