"""Compiles kernels and keeps them on disk. All that leans on Numba's private parts is in this package."""

import gc
import multiprocessing
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.core import compiler, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.jit.fingerprint import fingerprint
from pocket_arcade.envs.jit.pipelines import HelperPipeline, KernelPipeline

CACHE_VERSION = 2  # raise it with any change, here or in pipelines.py, that changes the machine code


def lazily_compiled(function: Callable[..., Any], allocates: bool, inline: bool) -> Any:
    if numba.config.DISABLE_JIT:
        raise ImportError("Pocket Arcade's games run only as compiled code; unset NUMBA_DISABLE_JIT")
    options = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    return _Kernel(function, options, inline)


def check_bounds() -> None:
    """Kernels that compile from now on, in workers too, raise `IndexError` for an index out of bounds."""
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    numba.config.reload_config()


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any], inline: bool) -> None:
        super().__init__(function, {}, options | {"nogil": True, "forceinline": inline}, KernelPipeline)
        self._cache = _DiskCache(self)
        self._helper: Any = None

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)

    @property
    def _numba_type_(self) -> Any:
        """What another kernel calls in this one's place."""
        if self.py_func.__name__ in self.py_func.__code__.co_names:  # it may call itself
            return self._type
        if self._helper is None:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            self._helper = CPUDispatcher(self.py_func, {}, options, HelperPipeline)
        return self._helper._type

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.claimed(signature):
            return super().compile(signature)


@contextmanager
def _compiling() -> Iterator[None]:
    """Says so once, on a terminal. Collecting garbage meanwhile would add a tenth to the wait."""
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


def _layout(kind: Any) -> Any:
    """A Numba type, with the field names that its own name leaves out."""
    parts = [_layout(part) for part in getattr(kind, "types", ())]
    return str(kind), repr(getattr(kind, "instance_class", None)), repr(getattr(kind, "fields", None)), parts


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
                    stack.enter_context(_compiling())
                if path is not None and not path.exists():
                    with suppress(OSError, NotImplementedError):
                        stack.enter_context(FileLock(path.with_suffix(".lock")))
            yield

    def _path_for(self, arguments: tuple[Any, ...]) -> Path | None:
        dispatcher, config = self._dispatcher, numba.config
        tools = (
            CACHE_VERSION,
            numba.__version__,
            np.__version__,
            sys.version,
            config.BOUNDSCHECK,
            int(config.OPT),
        )
        processor = dispatcher.targetctx.codegen().magic_tuple()
        try:
            key = fingerprint(dispatcher, [_layout(kind) for kind in arguments], tools, processor)
        except (OSError, TypeError, AttributeError, pickle.PicklingError):  # it uses what cannot be hashed
            return None
        return cache_folder() / "kernels" / f"{dispatcher.__name__.strip('<>')}-{key}.bin"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        if self._path is not None:
            with suppress(Exception):  # Unpickling can raise anything.
                payload = pickle.loads(zlib.decompress(self._path.read_bytes()))
                return compiler.CompileResult._rebuild(target_context, *payload)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._path is not None and not result.library.has_dynamic_globals:
            with suppress(OSError, pickle.PicklingError), replacing(self._path) as draft:
                draft.write_bytes(zlib.compress(serialize.dumps(result._reduce()), 1))
