"""How kernels are compiled and cached: see CONTRIBUTING.md.

This package relies on Numba's internals, which is why pyproject.toml admits only tested versions of Numba.
"""

from cluedo_env.compiler.decorators import addressed, entry, inlined, kernel
from cluedo_env.compiler.intrinsics import (
    Record,
    address_of,
    as_record,
    call_address,
    clear,
    copy_record,
    count_bits,
    intrinsic,
    lowest_bit,
    prefetch,
)

__all__ = [
    "Record",
    "address_of",
    "addressed",
    "as_record",
    "call_address",
    "clear",
    "copy_record",
    "count_bits",
    "entry",
    "inlined",
    "intrinsic",
    "kernel",
    "lowest_bit",
    "prefetch",
]
