"""The `@kernel` decorator: Numba compilation with a cache that is never stale and never in the way."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache

from pocket_arcade.envs.core.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from (pocket_arcade[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, allocates: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, allocates: bool = False, inline: bool = False) -> Any:
    """Compiles a function on its first call. It runs without the GIL and checks no bounds.

    By default a kernel counts no references, which makes handing it a tuple of arrays free. One that
    creates or returns an array, or assigns one slice to another, must say `allocates=True`.
    `inline=True` makes LLVM inline a helper that a hot loop calls.
    """

    def decorate(function: Function) -> Function:
        compile_lazily = numba.njit(nogil=True, error_model="numpy", forceinline=inline, _nrt=allocates)
        dispatcher = compile_lazily(function)
        users_setting = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _sources_hash(function.__module__))
        try:
            Path(numba.config.CACHE_DIR).mkdir(parents=True, exist_ok=True)
            store = _ForgivingCache(function)
            # Numba falls back on folders that the hash does not name, where callers would go stale.
            if store.cache_path.startswith(numba.config.CACHE_DIR):
                dispatcher._cache = store
        except (OSError, RuntimeError):
            pass  # Nowhere to write: the kernel compiles in each process.
        finally:
            numba.config.CACHE_DIR = users_setting
        return cast(Function, dispatcher)

    return decorate if function is None else decorate(function)


def pinned(function: Function) -> Function:
    """A kernel tied to the types of its first call, for Python to call once a step.

    Numba takes 3 microseconds to work out the types of nested named tuples, ten times a step's own cost.
    This skips that, so every call must pass the same dtypes, dimensions and C layout, whatever the options.
    """
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A damaged entry or a full disk costs a compilation, not a crash."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)


@cache
def _sources_hash(module: str) -> str:
    """Covers a module and all of ours that it imports: Numba bakes their helpers and constants in."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = getattr(sys.modules.get(name), "__file__", None)
        if path is None or name in sources:
            continue
        sources[name] = Path(path).read_text(encoding="utf-8")
        for parent, names in _IMPORT.findall(sources[name]):
            waiting += [parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names))]
    key = repr((sorted(sources.items()), numba.config.BOUNDSCHECK))
    return hashlib.sha256(key.encode()).hexdigest()[:16]
