"""The `@kernel` decorator: Numba compilation with a cache that is never stale and never in the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast, overload

from pocket_arcade.envs.jit.compiler import lazily_compiled

Function = TypeVar("Function", bound=Callable[..., Any])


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
        return cast(Function, lazily_compiled(function, allocates, inline))

    return decorate if function is None else decorate(function)


def uncompiled(function: Function) -> Function:
    """A kernel as the plain Python that it was written in."""
    return cast(Function, getattr(function, "py_func", function))


_checks: dict[object, set[str]] = {}


@contextmanager
def checking_types() -> Iterator[set[str]]:
    """Pinned kernels look at their arguments' types meanwhile. The set names those that have met several."""
    key = object()
    _checks[key] = set()
    try:
        yield _checks[key]
    finally:
        del _checks[key]


def pinned(function: Function) -> Function:
    """A kernel that Python calls once per step, without Numba's look at the types of its arguments.

    That look takes 3 microseconds for nested named tuples, ten times a step's own cost. It is still taken
    in each environment's first reset, step and observation, and in every call once two calls have differed.
    Within one environment, each call must pass the same dtypes, dimensions and C layout.
    """
    dispatcher: Any = function
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is not None and not _checks:
            return compiled(*arguments)
        result = dispatcher(*arguments)
        first, *others = dispatcher.overloads.values()
        compiled = dispatcher if others else first.entry_point
        for varied in list(_checks.values()) if others else ():
            varied.add(dispatcher.__name__)
        return result

    return cast(Function, call)
