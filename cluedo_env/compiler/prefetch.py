"""Asking the processor to fetch memory before it is needed."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from cluedo_env.compiler.decorators import kernel
from cluedo_env.compiler.intrinsics import intrinsic

_CACHE_LINE = 64
_FOR_READING, _INTO_SECOND_LEVEL, _AS_DATA = 0, 2, 1


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word, pointer = ir.IntType(32), cgutils.voidptr_t
        form = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hints = map(word, (_FOR_READING, _INTO_SECOND_LEVEL, _AS_DATA))
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], form)
        builder.call(function, [builder.inttoptr(values[0], pointer), *hints])

    return types.void(types.int64), generate


@kernel
def prefetch_row(array: np.ndarray, row: int) -> None:
    """Start to fetch one row of a contiguous array. It changes nothing but the time that reading it takes."""
    start = np.int64(array.ctypes.data) + row * array.strides[0]
    for offset in range(0, array.strides[0], _CACHE_LINE):
        _prefetch(start + offset)
