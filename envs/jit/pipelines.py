"""Numba's compilation, less the work that a kernel never needs.

Numba gives every function two wrappers, a round of optimisation and machine code of its own. A helper
needs none of them, since its caller takes in its LLVM code and optimises the whole.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.environment import lookup_environment


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        # There is no machine code to give an environment to. `KernelPipeline` gives it to the caller's.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class HelperPipeline(Compiler):  # type: ignore[misc]
    """For a kernel that another kernel calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class KernelPipeline(Compiler):  # type: ignore[misc]
    """For a kernel that Python calls."""

    def compile_extra(self, function: Any) -> Any:
        result = super().compile_extra(function)
        library = result.library
        for variable in library._final_module.global_variables:
            if environment := lookup_environment(variable.name):  # `print` in a helper needs it
                library.codegen.set_env(variable.name, environment)
        return result
