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
    """Derive a seed for one purpose. It reveals nothing about the seed that it came from."""
    digest = hashlib.blake2b(f"{purpose}:{seed}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 2


def consecutive_seeds(seed: int | None, count: int) -> np.ndarray:
    """Return `seed`, `seed + 1` and so on, from an unpredictable start if there is no seed."""
    first = secrets.randbits(62) if seed is None else checks.seed(seed)
    return (first + np.arange(count)) & checks.MAX_SEED


@kernel
def _scramble(value: np.uint64) -> np.uint64:
    """Mix the bits of a number with the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def random_bits(key: int, stream: int, index: int) -> int:
    """Return 63 random bits: the number at position `index` in one of a key's streams."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    start = _scramble(_scramble(np.uint64(key) + golden) + np.uint64(stream) * golden)
    return int(np.int64(_scramble(start + np.uint64(index) * golden) >> np.uint64(1)))


@kernel
def below(bits: int, bound: int) -> int:
    """Turn random bits into an integer from 0 to `bound - 1`. A bound above 2**15 would overflow the product."""
    return ((bits >> 15) * bound) >> 48


@kernel
def fraction(bits: int) -> float:
    """Turn random bits into a uniform float from 0 to below 1."""
    return (bits >> 10) / float(1 << 53)


@kernel
def pick(bits: int, mask: int) -> int:
    """Use random bits to choose one of the set bits of a mask uniformly, and return its index."""
    for _ in range(below(bits, count_bits(mask))):
        mask &= mask - 1  # drop the lowest set bit
    return lowest_bit(mask)
