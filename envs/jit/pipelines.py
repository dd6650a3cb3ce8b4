"""Numba's compilation, less the work that a kernel never needs.

Numba gives every function two wrappers, a round of optimisation and machine code of its own. A helper
needs none of them, since its caller takes in its LLVM code and optimises the whole.
"""

from types import CodeType, SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler
from numba.core.environment import lookup_environment

from pocket_arcade.envs.jit.lowering import BriefLowering


def calls_by_address(library: Any) -> bool:
    """Functions that call each other in a ring do so through addresses, which hold in this process alone."""
    return any(
        value.name.startswith(RuntimeLinker.PREFIX) for value in library._final_module.global_variables
    )


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        # Numba would set up its passes for each function that is only declared, too.
        module.data_layout = self._codegen._data_layout
        defined = [function for function in module.functions if not function.is_declaration]
        super()._optimize_functions(_Functions(module, defined))


class _Functions:
    """A module, of which only some functions show."""

    def __init__(self, module: Any, functions: list[Any]) -> None:
        self._module, self.functions = module, functions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _HelperLibrary(_Library):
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


class _KernelLibrary(_Library):
    def _finalize_final_module(self) -> None:
        # Left public, a helper would give way to any function of its name that the process has loaded.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._finalize_final_module()


class _Pipeline(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        [manager] = super().define_pipelines()
        needless = set()
        if not self.state.flags.nrt:  # then there are no array expressions to fuse, and no lists
            needless.add(typed_passes.NopythonRewrites)
            if not any(isinstance(constant, CodeType) for constant in self.state.func_id.code.co_consts):
                needless.add(untyped_passes.InlineClosureLikes)
        manager.passes = [
            (BriefLowering if kind is typed_passes.NativeLowering else kind, description)
            for kind, description in manager.passes
            if kind not in needless
        ]
        manager.finalize()
        return [manager]


class HelperPipeline(_Pipeline):
    """For a kernel that another kernel calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class KernelPipeline(_Pipeline):
    """For a kernel that Python calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        result = super().compile_extra(function)
        for variable in library._final_module.global_variables:
            if environment := lookup_environment(variable.name):  # `print` in a helper needs it
                library.codegen.set_env(variable.name, environment)
        return result
