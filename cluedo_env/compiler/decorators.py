"""The four ways to compile a function."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from cluedo_env.compiler.cache import KernelCache
from cluedo_env.compiler.pipelines import PartCompiler, WholeCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels never allocate, so reference counting (_nrt) would be pure cost.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: _Function) -> _Function:
    """Compile a function that other kernels call. A call from Python works, but compiles it a second time."""
    return _compile(_InnerFunction, function, PartCompiler, no_cpython_wrapper=True)


def addressed(function: _Function) -> _Function:
    """Compile a function that kernels call by its address."""
    return _compile(_InnerFunction, function, WholeCompiler, no_cpython_wrapper=True)


def entry(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the interpreter lock."""
    return _compile(_CompiledFunction, function, WholeCompiler, nogil=True)


def inlined(function: _Function) -> _Function:
    """Paste a function into the kernels that call it. Only such a function can return records."""
    return _compile(_InnerFunction, function, WholeCompiler, no_cpython_wrapper=True, inline="always")


def _compile(kind: type, function: _Function, pipeline: type, **options: Any) -> _Function:
    return cast(_Function, kind(function, targetoptions=_OPTIONS | options, pipeline_class=pipeline))


class _CompiledFunction(CPUDispatcher):
    """What `numba.njit` returns, with our own cache."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._cache = KernelCache(self)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Without widening, a kernel is compiled again for each integer width and constant that it is given.
        return super().get_call_template(tuple(map(_widen, args)), kws)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            # Intrinsics have no Python form, so NUMBA_DISABLE_JIT can apply only to the user's own functions.
            disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
            try:
                with self._cache.claims():
                    return super().compile(sig)
            finally:
                numba.config.DISABLE_JIT = disabled


class _InnerFunction(_CompiledFunction):
    """A function compiled without the wrapper that Python needs to call it."""

    @cached_property
    def _as_entry(self) -> Any:
        return entry(self.py_func)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        bound = self._compiler.pysig.bind(*arguments, **keywords)
        bound.apply_defaults()
        values = [int(each) if _is_narrow(each) else each for each in bound.args]
        signature = tuple(map(self.typeof_pyval, values))
        if signature not in self._as_entry.overloads:
            self._as_entry.compile(signature)
        if _holds_array(self._as_entry.overloads[signature].signature.return_type):
            # Without reference counts, Python would be given the whole array that the result is a part of.
            raise TypeError(f"{self.__name__} returns an array, so only kernels can call it; Python can call .py_func")
        return self._as_entry(*values)


def _widen(argument: types.Type) -> types.Type:
    if argument == types.uint64:
        return argument
    return types.int64 if isinstance(argument, types.Integer) else types.unliteral(argument)


def _is_narrow(value: Any) -> bool:
    return isinstance(value, np.integer) and not isinstance(value, np.uint64)


def _holds_array(result: types.Type) -> bool:
    if isinstance(result, types.Optional):
        return _holds_array(result.type)
    if isinstance(result, types.BaseTuple):
        return any(map(_holds_array, result.types))
    return isinstance(result, types.Array)
