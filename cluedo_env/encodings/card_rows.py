"""Operations on a contiguous row of one number for each card, as single vector instructions.

Numba compiles such short loops one element at a time, which makes them half the cost of an observation.
"""

from typing import Any

from llvmlite import ir
from numba.core import types

from cluedo_env.compiler import intrinsic
from cluedo_env.variant.cards import CARDS

_FLOATS = ir.VectorType(ir.FloatType(), CARDS)


def _pointer(context: Any, builder: Any, row_type: Any, row: Any) -> Any:
    data = context.make_array(row_type)(context, builder, row).data
    return builder.bitcast(data, ir.VectorType(context.get_data_type(row_type.dtype), CARDS).as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    lane, blank = ir.IntType(32), ir.VectorType(value.type, CARDS)(None)
    return builder.shuffle_vector(
        builder.insert_element(blank, value, lane(0)), blank, ir.VectorType(lane, CARDS)(None)
    )


@intrinsic
def mark_row(_: Any, row: Any, cards: Any, value: Any) -> Any:
    """`row[card] += value` for each card of a mask. The row is of float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _pointer(context, builder, signature.args[0], values[0])
        bits = ir.VectorType(ir.IntType(32), CARDS)([1 << card for card in range(CARDS)])
        flags = builder.icmp_unsigned("==", builder.and_(_repeated(builder, values[1]), bits), bits)
        gains = builder.select(flags, _repeated(builder, values[2]), _FLOATS(None))
        builder.store(builder.fadd(builder.load(pointer, align=1), gains), pointer, align=1)

    return types.void(row, types.int32, types.float32), generate


@intrinsic
def scale_row(_: Any, target: Any, source: Any, cap: Any, factor: Any) -> Any:
    """`target[:] = minimum(source, cap) * factor`. The target is of float32; the source is of bytes or floats."""
    exact = source.dtype == types.float64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        row = builder.load(_pointer(context, builder, signature.args[1], values[1]), align=1)
        row = builder.uitofp(row, _FLOATS) if source.dtype == types.uint8 else row
        caps = _repeated(builder, values[2])
        row = builder.fmul(
            builder.select(builder.fcmp_ordered("<", row, caps), row, caps), _repeated(builder, values[3])
        )
        row = builder.fptrunc(row, _FLOATS) if exact else row
        builder.store(row, _pointer(context, builder, signature.args[0], values[0]), align=1)

    number = types.float64 if exact else types.float32
    return types.void(target, source, number, number), generate


@intrinsic
def nonzero_cards(_: Any, row: Any) -> Any:
    """The mask of the cards whose integer is not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = builder.load(_pointer(context, builder, signature.args[0], values[0]), align=1)
        flags = builder.icmp_unsigned("!=", numbers, numbers.type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(CARDS)), ir.IntType(64))

    return types.int64(row), generate
