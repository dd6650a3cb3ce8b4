"""The `@kernel` decorator: Numba compilation with a cache that is never stale and never in the way."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from pocket_arcade.envs.core.compiler import lazily_compiled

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
