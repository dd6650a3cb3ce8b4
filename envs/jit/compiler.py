"""Compiles kernels and keeps them on disk. All that leans on Numba's private parts is in this package."""

import os
import pickle
import secrets
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from filelock import FileLock
from numba.core import compiler, errors, serialize, sigutils, types
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from pocket_arcade.envs.files.cache import cache_folder, cached_copies
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.jit.fingerprint import fingerprint
from pocket_arcade.envs.jit.pipelines import HelperPipeline, KernelPipeline, calls_by_address
from pocket_arcade.envs.jit.processors import processors
from pocket_arcade.envs.jit.shortcuts import once_per_compilation, shortcuts
from pocket_arcade.envs.waiting import waiting

CACHE_VERSION = 4  # raise it with any change in this package that changes the machine code

# Numba tells functions of one name apart by counting them, so each process would give out the same symbols.
FunctionIdentity._unique_ids = iter(lambda: secrets.randbits(63), None)


def lazily_compiled(function: Callable[..., Any], allocates: bool, inline: bool) -> Any:
    if numba.config.DISABLE_JIT:
        raise ImportError("Pocket Arcade's games run only as compiled code; unset NUMBA_DISABLE_JIT")
    # A helper would take `fastmath` from its first caller, and keep it for the others.
    options = {"nopython": True, "nogil": True, "fastmath": False, "error_model": "numpy"}
    return _Kernel(function, options | {"no_cfunc_wrapper": True, "_nrt": allocates, "forceinline": inline})


def check_bounds() -> None:
    """Kernels that compile from now on, in workers too, raise `IndexError` for an index out of bounds."""
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    numba.config.reload_config()


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, {}, options, KernelPipeline)
        self._cache = _DiskCache(self)
        self._helpers: dict[str | None, Any] = {}

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)

    @property
    def _numba_type_(self) -> Any:
        """What a kernel calls in this one's place. It is compiled anew once a constant of its has changed."""
        key = once_per_compilation(self, lambda: fingerprint(self, _settings()))
        if key not in self._helpers:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            self._helpers[key] = _Helper(_twin(self.py_func), {}, options, HelperPipeline)
        helper = self._helpers[key]
        if helper.is_compiling:
            helper.py_func.is_recursive = True
        return helper._type

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, shortcuts(), self._cache.claimed(signature):
            return super().compile(signature)


class _Helper(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile a helper anew for each constant that it gets. Only a few need to know it."""
        plain = list(map(_without_constants, arguments))
        if plain != list(arguments) and not self.is_compiling:
            with suppress(errors.NumbaError):
                return super().get_call_template(plain, keywords)
        return super().get_call_template(arguments, keywords)


def _without_constants(kind: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        return types.Tuple(list(map(_without_constants, kind)))
    return kind.literal_type if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral) else kind


def _twin(function: Any) -> FunctionType:
    """Numba refuses to compile one function inside itself, as a kernel that calls itself would ask."""
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _settings() -> tuple[Any, ...]:
    config = numba.config
    versions = CACHE_VERSION, numba.__version__, llvmlite.__version__, np.__version__, sys.version
    return versions, config.BOUNDSCHECK, int(config.OPT), config.USING_SVML


class _DiskCache(NullCache):  # type: ignore[misc]
    """One file per kernel and signature, named by its fingerprint.

    A damaged entry, a full disk or a read-only folder costs a compilation, never a crash.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._path: Path | None = None
        self._names: list[str] = []

    @contextmanager
    def claimed(self, signature: Any) -> Iterator[None]:
        """Other processes that need the same kernel wait for this one, and then load it."""
        dispatcher, arguments = self._dispatcher, tuple(sigutils.normalize_signature(signature)[0])
        with ExitStack() as stack:
            if arguments not in dispatcher.overloads:
                self._names = self._names_for(arguments)
                self._path = cache_folder() / "kernels" / self._names[0] if self._names else None
                if not self._entries():
                    source = dispatcher.__module__ if dispatcher.__module__ != "__main__" else "your kernels"
                    line = f"Compiling {source}" + ", which happens only once" * bool(self._path)
                    stack.enter_context(waiting(f"{line}.", "compiling"))
                    with suppress(OSError, NotImplementedError):
                        if self._path is not None:
                            stack.enter_context(FileLock(self._path.with_suffix(".lock")))
            yield

    def _names_for(self, arguments: tuple[Any, ...]) -> list[str]:
        """A file name for each processor whose code runs here."""
        numba.config.reload_config()  # as compiling would
        name, key = (
            self._dispatcher.__name__.strip("<>"),
            fingerprint(self._dispatcher, arguments, _settings()),
        )
        return [f"{name}-{fingerprint(key, processor)}.bin" for processor in processors()] if key else []

    def _entries(self) -> list[Path]:
        return [path for name in self._names for path in cached_copies("kernels", name)]

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        for path in self._entries():
            with suppress(Exception):  # Unpickling can raise anything.
                payload = pickle.loads(zlib.decompress(path.read_bytes()))
                result = compiler.CompileResult._rebuild(target_context, *payload)
                # The classes of a script or a notebook come back as copies, which no argument would match.
                arguments = tuple(sigutils.normalize_signature(signature)[0])
                return result._replace(signature=result.signature.replace(args=arguments))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._path is not None and _suits_other_processes(result.library):
            with suppress(OSError, TypeError, pickle.PicklingError), replacing(self._path) as draft:
                draft.write_bytes(zlib.compress(serialize.dumps(result._reduce()), 1))


def _suits_other_processes(library: Any) -> bool:
    # Code that returns or raises a class of a script holds a pickled copy of it, with its old methods.
    holds_a_class = b"_make_skeleton_" in library._get_compiled_object()
    return not (holds_a_class or library.has_dynamic_globals or calls_by_address(library))
