"""Writing a row of one float32 for each card, eight cards to a vector instruction.

Numba compiles such short loops one element at a time, which would make them half the cost of an observation. Where
the cards do not come out in eights, the last eight overlap those before, so nothing is written outside the row.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from cluedo_env.compiler import intrinsic, kernel
from cluedo_env.variant.cards import MAX_CARDS

_LANES = 8
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to the eight items of an array that begin at `index`."""
    data = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return builder.bitcast(data, ir.VectorType(context.get_data_type(array_type.dtype), _LANES).as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    """Emit code that copies one value to every lane of a vector."""
    index_type = ir.IntType(32)
    blank = ir.VectorType(value.type, _LANES)(None)
    in_first_lane = builder.insert_element(blank, value, index_type(0))
    always_first_lane = ir.VectorType(index_type, _LANES)(None)
    return builder.shuffle_vector(in_first_lane, blank, always_first_lane)


@intrinsic
def _put_eight_flags(_: Any, target: Any, at: Any, plus: Any, minus: Any) -> Any:
    """Do the work of `put_flags` for eight cards."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, index, *masks = values
        bits = ir.VectorType(ir.IntType(32), _LANES)([1 << lane for lane in range(_LANES)])
        flags = [builder.icmp_unsigned("==", builder.and_(_repeated(builder, mask), bits), bits) for mask in masks]
        row = builder.fsub(*(builder.select(each, _FLOATS([1.0] * _LANES), _FLOATS(None)) for each in flags))
        builder.store(row, _pointer(context, builder, signature.args[0], array, index), align=1)

    return types.void(target, types.int64, types.int32, types.int32), generate


@intrinsic
def _put_eight_scaled(_: Any, target: Any, at: Any, source: Any, first: Any, cap: Any, factor: Any) -> Any:
    """Do the work of `put_scaled` for eight cards."""
    exact = source.dtype == types.float64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, index, numbers, start, most, scale = values
        row = builder.load(_pointer(context, builder, signature.args[2], numbers, start), align=1)
        if source.dtype == types.uint8:
            row = builder.uitofp(row, _FLOATS)
        caps = _repeated(builder, most)
        row = builder.select(builder.fcmp_ordered("<", row, caps), row, caps)
        row = builder.fmul(row, _repeated(builder, scale))
        if exact:
            row = builder.fptrunc(row, _FLOATS)
        builder.store(row, _pointer(context, builder, signature.args[0], into, index), align=1)

    number = types.float64 if exact else types.float32
    return types.void(target, types.int64, source, types.int64, number, number), generate


@kernel
def put_flags(target: np.ndarray, at: int, cards: int, plus: int, minus: int) -> None:
    """From `at` on, write 1 for each card in the mask `plus`, -1 for each in `minus`, and 0 for the others."""
    if cards < _LANES:
        for card in range(cards):
            target[at + card] = ((plus >> card) & 1) - ((minus >> card) & 1)
        return
    for first in range(0, MAX_CARDS, _LANES):
        card = min(first, cards - _LANES)
        _put_eight_flags(target, at + card, plus >> card, minus >> card)
        if first + _LANES >= cards:
            break


@kernel
def put_scaled(target: np.ndarray, at: int, cards: int, source: np.ndarray, cap: float, factor: float) -> None:
    """From `at` on, write `minimum(source, cap) * factor`. The source is a contiguous row of bytes or floats."""
    if cards < _LANES:
        for card in range(cards):
            target[at + card] = min(source[card], cap) * factor
        return
    for first in range(0, MAX_CARDS, _LANES):
        card = min(first, cards - _LANES)
        _put_eight_scaled(target, at + card, source, card, cap, factor)
        if first + _LANES >= cards:
            break
