"""Numba's pipeline in two forms: to machine code, or to LLVM code alone, for the callers to finish.

Numba optimises every function together with all that it calls, and makes machine code of the lot, so a deep callee
is compiled again at each level above it. That work is wasted on a kernel that never runs by itself.
"""

import secrets
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _PartLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        # Callers link the copy in. Here the functions become unreachable, so the optimiser drops them at once.
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "internal")):
            for function in module.functions:
                if not function.is_declaration and function.linkage != binding.Linkage.internal:
                    function.linkage = linkage
        super()._optimize_final_module()


class WholeCompiler(Compiler):
    def _compile_bytecode(self) -> Any:
        # This number is part of the linker's name for the function. Numba counts from 1 in each process, so two
        # cached functions of one name could be taken for each other.
        self.state.func_id.unique_id = secrets.randbits(63)
        return super()._compile_bytecode()


class PartCompiler(WholeCompiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)
