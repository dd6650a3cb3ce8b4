"""Compiles kernels and keeps them on disk. All that leans on Numba's private parts is in this package."""

import gc
import multiprocessing
import os
import pickle
import secrets
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from filelock import FileLock
from numba.core import compiler, serialize, sigutils
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.jit.fingerprint import fingerprint
from pocket_arcade.envs.jit.pipelines import HelperPipeline, KernelPipeline, calls_by_address

CACHE_VERSION = 3  # raise it with any change, here or in pipelines.py, that changes the machine code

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
        key = fingerprint(self, _settings())
        if key not in self._helpers:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            self._helpers[key] = CPUDispatcher(_twin(self.py_func), {}, options, HelperPipeline)
        return self._helpers[key]._type

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.claimed(signature):
            return super().compile(signature)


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


@contextmanager
def _compiling(is_kept: bool) -> Iterator[None]:
    """Says so once, on a terminal. Collecting garbage meanwhile would add a tenth to the wait."""
    if is_kept:
        _announce()
    collects = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collects:
            gc.enable()


@cache
def _announce() -> None:
    if sys.stderr is not None and sys.stderr.isatty() and multiprocessing.parent_process() is None:
        print("Compiling for this computer, which takes some seconds and happens only once.", file=sys.stderr)


class _DiskCache(NullCache):  # type: ignore[misc]
    """One file per kernel and signature, named by its fingerprint.

    A damaged entry, a full disk or a read-only folder costs a compilation, never a crash.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._path: Path | None = None

    @contextmanager
    def claimed(self, signature: Any) -> Iterator[None]:
        """Other processes that need the same kernel wait for this one, and then load it."""
        dispatcher, arguments = self._dispatcher, tuple(sigutils.normalize_signature(signature)[0])
        with ExitStack() as stack:
            if arguments not in dispatcher.overloads:
                self._path = path = self._path_for(arguments)
                if path is None or not path.exists():
                    stack.enter_context(_compiling(is_kept=path is not None))
                if path is not None and not path.exists():
                    with suppress(OSError, NotImplementedError):
                        stack.enter_context(FileLock(path.with_suffix(".lock")))
            yield

    def _path_for(self, arguments: tuple[Any, ...]) -> Path | None:
        dispatcher = self._dispatcher
        numba.config.reload_config()  # as compiling would
        dispatcher.targetctx.refresh()
        key = fingerprint(dispatcher, arguments, _settings(), dispatcher.targetctx.codegen().magic_tuple())
        return cache_folder() / "kernels" / f"{dispatcher.__name__.strip('<>')}-{key}.bin" if key else None

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        if self._path is not None:
            with suppress(Exception):  # Unpickling can raise anything.
                payload = pickle.loads(zlib.decompress(self._path.read_bytes()))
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
