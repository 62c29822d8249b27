"""Compiling a kernel to LLVM code alone, for its callers to finish. It relies on Numba's internals.

Numba optimises every function together with all that it calls, and makes machine code of the lot, so a deep callee
is compiled again at each level above it. That work is wasted on a kernel that never runs by itself.
"""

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


class PartCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)
