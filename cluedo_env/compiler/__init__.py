"""How kernels are compiled and cached. It relies on Numba's internals."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import cgutils, types

from cluedo_env.compiler.llvm_parts import PartCompiler

Record = Any
"""One row of a NumPy structured array, passed to kernels by reference."""

# An intrinsic is called without its first argument, which Numba's own annotations do not say.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])
_PROJECT_IMPORT = re.compile(r"^from (cluedo_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def _source_file(module: str) -> Path:
    package, *rest = module.split(".")
    return Path(sys.modules[package].__path__[0], *rest).with_suffix(".py")


@cache
def _sources(module: str) -> dict[str, str]:
    """The text of a module and of every project module that it imports, however indirectly."""
    text = _source_file(module).read_text(encoding="utf-8")
    found = {module: text}
    for parent, names in _PROJECT_IMPORT.findall(text):
        for imported in (parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))):
            if "." in imported and _source_file(imported).is_file():
                found |= _sources(imported)
    return found


@cache
def _cache_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    root = Path(os.environ.get("CLUEDO_CACHE") or Path(home, "cluedo-rl"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        # A private folder: cached code is loaded and run, so others must not be able to plant it.
        return Path(tempfile.mkdtemp(prefix="cluedo-rl-"))
    return root


@cache
def _cache_folder(module: str) -> str:
    # Numba's own key misses changes to callees and constants in other files, and to bounds checking.
    key = repr((sorted(_sources(module).items()), numba.__version__, numba.config.BOUNDSCHECK))
    return str(_cache_root() / hashlib.sha256(key.encode()).hexdigest()[:16])


@cache
def _announce_compiling() -> None:
    print(
        f"cluedo: compiling the engine for this machine (under a minute); it is kept in {_cache_root()}",
        file=sys.stderr,
        flush=True,
    )


def _widen(argument: types.Type) -> types.Type:
    if argument == types.uint64:
        return argument
    return types.int64 if isinstance(argument, types.Integer) else types.unliteral(argument)


def _compile(function: _Function, **options: Any) -> _Function:
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(function.__module__)
    try:
        # Kernels never allocate, so reference counting (_nrt) would be pure cost.
        dispatcher = numba.njit(cache=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    template, compile_afresh = dispatcher.get_call_template, dispatcher._compiler.compile

    def announce_and_compile(*signature: Any) -> Any:
        _announce_compiling()
        return compile_afresh(*signature)

    # Without widening, a kernel is compiled again for each integer width and constant that it is given.
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(_widen, args)), kws)
    dispatcher._compiler.compile = announce_and_compile
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile a function that only other kernels call. Python cannot call it."""
    return _compile(function, no_cpython_wrapper=True, pipeline_class=PartCompiler)


def addressed(function: _Function) -> _Function:
    """Compile a function that kernels call by its address."""
    return _compile(function, no_cpython_wrapper=True)


def entry(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the interpreter lock."""
    return _compile(function, nogil=True)


def inlined(function: _Function) -> _Function:
    """Paste a function into the kernels that call it. Only such a function can return records."""
    return cast(_Function, numba.njit(inline="always")(function))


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
