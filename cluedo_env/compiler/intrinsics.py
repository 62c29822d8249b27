"""What kernels need and Numba lacks: calls by address, bit counts, prefetching, and records as plain memory."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types

_CACHE_LINE = 64

Record = Any
"""One row of a NumPy structured array, passed to kernels by reference."""

# An intrinsic is called without its first argument, which Numba's own annotations do not say.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


def address_of(function: Any, *arguments: types.Type) -> int:
    """Where the machine code of an `addressed` function that returns an int64 lies, for `call_address`."""
    function.compile(arguments)
    result = function.overloads[arguments]
    if result.signature.return_type != types.int64:
        raise TypeError(f"{function.__name__} must return an int64")
    if not (address := result.library.get_pointer_to_function(result.fndesc.llvm_func_name)):
        raise TypeError(f"{function.__name__} has no machine code of its own; decorate it with @addressed")
    return int(address)


@intrinsic
def call_address(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call a kernel by its address. Passing the kernel itself would make the caller uncacheable."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, arguments = context.call_conv, signature.args[1:]
        target = builder.inttoptr(values[0], convention.get_function_type(types.int64, arguments).as_pointer())
        status, result = convention.call_function(builder, target, types.int64, arguments, values[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(address, first, second, third), generate


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The index of the lowest set bit, or 64 if there is none."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)


def _address_in(builder: Any, record: Any) -> Any:
    return builder.bitcast(record, cgutils.voidptr_t)


@intrinsic
def clear(_: Any, record: Any) -> Any:
    """Set every byte of a record to zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        size = context.get_constant(types.intp, signature.args[0].size)
        cgutils.memset(builder, _address_in(builder, values[0]), size, 0)

    return types.void(record), generate


@intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        size = context.get_constant(types.intp, signature.args[0].size)
        cgutils.raw_memcpy(builder, _address_in(builder, values[0]), _address_in(builder, values[1]), size, 1)

    return types.void(target, target), generate


@intrinsic
def prefetch(_: Any, memory: Any, size: Any) -> Any:
    """Ask for the first `size` bytes of a record or contiguous array to be brought into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start, count = values
        if isinstance(memory, types.Array):
            start = context.make_array(memory)(context, builder, start).data
        start, number = _address_in(builder, start), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", fnty=ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
        )
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(_CACHE_LINE)) as (offset, _):
            # For reading, into every level of the cache, as data.
            builder.call(hint, [builder.gep(start, [offset]), number(0), number(3), number(1)])

    return types.void(memory, types.intp), generate


def as_record(dtype: Any) -> Any:
    """A function for kernels that sees the memory of a flat array as one record of this type."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def reinterpret(_: Any, array: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(signature.args[0])(context, builder, values[0]).data
            return builder.bitcast(data, context.get_value_type(record))

        return record(array), generate

    return reinterpret
