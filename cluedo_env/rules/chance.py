"""Random numbers as pure functions of a key, so that no game depends on its batch or thread."""

import hashlib
import secrets

import numpy as np

from cluedo_env import checks
from cluedo_env.compiler import count_bits, kernel, lowest_bit

# Each use of chance has its own stream. DICE and AGENTS are the first of six, one for each seat.
DEALING, SEATING, DRAWING, LINEUP = range(4)
DICE = 8
AGENTS = 16


def derive_seed(seed: int, purpose: str) -> int:
    """A seed for one purpose. It reveals nothing of the seed that it came from."""
    return int.from_bytes(hashlib.blake2b(f"{purpose}:{seed}".encode(), digest_size=8).digest()) >> 2


def consecutive_seeds(seed: int | None, count: int) -> np.ndarray:
    """`seed`, `seed + 1` and so on, from an unpredictable start if there is no seed."""
    first = secrets.randbits(62) if seed is None else checks.seed(seed)
    return first + np.arange(count) & checks.MAX_SEED


@kernel
def _scramble(value: np.uint64) -> np.uint64:
    # The finaliser of SplitMix64.
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@kernel
def random_bits(key: int, stream: int, index: int) -> int:
    """63 random bits: number `index` of a key's stream."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    start = _scramble(_scramble(np.uint64(key) + golden) + np.uint64(stream) * golden)
    return int(np.int64(_scramble(start + np.uint64(index) * golden) >> np.uint64(1)))


@kernel
def below(bits: int, bound: int) -> int:
    """A number from 0 to below a bound of at most 2**15, past which the product would overflow."""
    return (bits >> 15) * bound >> 48


@kernel
def fraction(bits: int) -> float:
    return (bits >> 10) / float(1 << 53)


@kernel
def pick(bits: int, mask: int) -> int:
    """One of the set bits of a mask, uniformly."""
    for _ in range(below(bits, count_bits(mask))):
        mask &= mask - 1
    return lowest_bit(mask)
