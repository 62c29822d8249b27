"""The keys of the cache: digests of everything that a function's machine code is made from.

Numba's own key misses a change to a callee or a constant in another file. Ours follows the values that a function's
global names have, so it does not matter how they were imported or worked out, and a change to a comment or to plain
Python code compiles nothing again.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry

_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_COMPILER_FILES = ("decorators.py", "pipelines.py")
# Their versions stand for their code.
_LIBRARIES = {"builtins", "cmath", "math", "operator", "random", "llvmlite", "numba", "numpy"}
_LOAD_CONST, _LOAD_GLOBAL, _EXTENDED_ARG = (dis.opmap[name] for name in ("LOAD_CONST", "LOAD_GLOBAL", "EXTENDED_ARG"))


def toolchain_key() -> str:
    """What all machine code depends on: the processor, the libraries' versions, and how we use them."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    return _digest((processor, versions, settings, _compiler_source()))[:16]


def function_key(function: Dispatcher, arguments: Any, *, afresh: bool = False) -> str:
    """The key of a function for these types of arguments. Each function is read once, unless `afresh`."""
    summarise = _summary.__wrapped__ if afresh else _summary
    reached: list[Any] = []
    description = [_describe((function, tuple(arguments)), (), reached)]
    position: dict[Any, int] = {}
    for each in reached:  # the list grows as we go
        if each not in position:
            position[each] = len(position)
            summary = summarise(each)
            description.append(summary.digest)
            reached += summary.callees
    return _digest((description, [position[each] for each in reached]))[:32]


class _Summary(NamedTuple):
    digest: str
    callees: list[Any]


@cache
def _summary(function: Any) -> _Summary:
    """One function: its code and the values that it reads. The functions among those are only listed."""
    callees: list[Any] = []
    compiled = isinstance(function, Dispatcher)
    source = function.py_func if compiled else function
    blocks = list(_blocks(source.__code__))
    attributes = tuple(dict.fromkeys(name for block in blocks for name in block.co_names))
    values = (
        source.__module__,
        source.__qualname__,
        (function.targetoptions, function.locals) if compiled else (_overloads(function), None),
        source.__defaults__,
        source.__kwdefaults__,
        [cell.cell_contents for cell in source.__closure__ or ()],
        [source.__globals__.get(name, name) for block in blocks for name in _global_names(block)],
    )
    code = [_instructions(block, source.__doc__) for block in blocks]
    return _Summary(_digest((code, _describe(values, attributes, callees))), callees)


def _blocks(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _instructions(code: CodeType, docstring: str | None) -> Any:
    """What a block of code does, without where it stands in its file."""
    constants = ["code" if isinstance(each, CodeType) else each for each in code.co_consts]
    if constants[:1] == [docstring] and bytes((_LOAD_CONST, 0)) not in code.co_code:
        constants[0] = None
    names = (code.co_names, code.co_varnames, code.co_freevars, code.co_argcount)
    return code.co_code, code.co_exceptiontable, names, _describe(constants, (), [])


def _global_names(code: CodeType) -> list[str]:
    # `dis` would slow every start. An instruction is two bytes: an operation and its argument.
    operations, arguments = code.co_code[::2], code.co_code[1::2]
    if bytes((_EXTENDED_ARG, _LOAD_GLOBAL)) in operations:
        return list(code.co_names)
    numbers = {number >> 1 for kind, number in zip(operations, arguments, strict=True) if kind == _LOAD_GLOBAL}
    return [code.co_names[number] for number in sorted(numbers)]


def _overloads(function: FunctionType) -> list[Any]:
    """What `numba.extending.overload` compiles in place of a plain function."""
    templates = [each for value, kind in builtin_registry.globals if value is function for each in kind.templates]
    return [getattr(template, "_overload_func", None) for template in templates]


def _describe(value: Any, attributes: tuple[str, ...], callees: list[Any], inside: tuple[Any, ...] = ()) -> Any:
    """A value in a form whose `repr` is whole, and the same in every process. Functions are added to `callees`.

    Of a module or a class, only the `attributes` that the code mentions count.
    """

    def parts(values: Any) -> list[Any]:
        return [_describe(each, attributes, callees, (*inside, id(value))) for each in values]

    if value is None or type(value) in (int, bool, float, str):
        return value
    if id(value) in inside:
        return "circular"
    if isinstance(value, _Intrinsic):
        return parts([value._defn])
    if isinstance(value, Dispatcher | FunctionType):
        if _in_library(value.__module__):
            return value.__module__, value.__name__  # type: ignore[union-attr]
        callees.append(value)
        return "function"
    if isinstance(value, tuple | list):
        return type(value).__name__, getattr(value, "_fields", None), parts(value)
    if isinstance(value, dict):
        return parts(value.items())
    if isinstance(value, set | frozenset):
        return sorted(map(repr, parts(value)))
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.dtype), value.shape, value.strides, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, types.Type):
        return type(value).__name__, parts([value.value if isinstance(value, types.Omitted) else value.key])
    if isinstance(value, ModuleType | type):
        name = value.__name__ if isinstance(value, ModuleType) else f"{value.__module__}.{value.__qualname__}"
        wanted = () if _in_library(name) else ("_fields", "_field_defaults", "_member_map_", *attributes)
        return name, parts((each, getattr(value, each)) for each in wanted if hasattr(value, each))
    return repr(value)  # if that is only an address, the function is compiled at every start: slow, but right


def _in_library(name: str | None) -> bool:
    return (name or "").partition(".")[0] in _LIBRARIES


@cache
def _compiler_source() -> list[bytes]:
    return [Path(__file__).with_name(name).read_bytes() for name in _COMPILER_FILES]


def _digest(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()
