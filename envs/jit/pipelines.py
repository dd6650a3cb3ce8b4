"""Numba's compilation, less the work that a kernel never needs.

Numba gives every function two wrappers, a round of optimisation and machine code of its own. A helper
needs none of them, since its caller takes in its LLVM code and optimises the whole. That saves a sixth
of the wait for the dodge game's first step, and a quarter for a level's.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler
from numba.core.environment import lookup_environment


def calls_by_address(library: Any) -> bool:
    """Functions that call each other in a ring do so through addresses, which hold in this process alone."""
    return any(
        value.name.startswith(RuntimeLinker.PREFIX) for value in library._final_module.global_variables
    )


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        if calls_by_address(self):
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if calls_by_address(self):
            super()._finalize_final_module()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        # There is no machine code to give an environment to. `KernelPipeline` gives it to the caller's.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _finalize_final_module(self) -> None:
        # Left public, a helper would give way to any function of its name that the process has loaded.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._finalize_final_module()


class HelperPipeline(Compiler):  # type: ignore[misc]
    """For a kernel that another kernel calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class KernelPipeline(Compiler):  # type: ignore[misc]
    """For a kernel that Python calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        result = super().compile_extra(function)
        for variable in library._final_module.global_variables:
            if environment := lookup_environment(variable.name):  # `print` in a helper needs it
                library.codegen.set_env(variable.name, environment)
        return result
