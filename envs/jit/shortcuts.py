"""Spares Numba work that it would repeat. These changes hold only while a kernel compiles or loads.

The caller holds Numba's compiler lock, so no other compilation meets them.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from typing import Any

from numba.core import errors
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.types.functions import BaseFunction
from numba.core.typing.templates import _OverloadFunctionTemplate

from pocket_arcade.envs.jit.pipelines import HelperPipeline

_get_call_type = BaseFunction.get_call_type
_get_jit_decorator = _OverloadFunctionTemplate._get_jit_decorator
_typed_calls: dict[Any, tuple[Any, Any]] = {}
_remembered: list[dict[Any, Any]] = []  # one for each compilation that is under way


def once_per_compilation(key: Any, work_out: Callable[[], Any]) -> Any:
    known = _remembered[-1] if _remembered else {}
    if key not in known:
        known[key] = work_out()
    return known[key]


def _typed_once(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """For each `a + b`, Numba tries dozens of meanings of `+`, and it does so several times."""
    flags = ConfigStack.top_or_none()
    if keywords or flags is None:
        return _get_call_type(function, context, arguments, keywords)
    call = function, function.templates, tuple(arguments), flags.nrt, flags.error_model, bool(flags.fastmath)
    if call not in _typed_calls:
        signature = _get_call_type(function, context, arguments, keywords)
        _typed_calls[call] = signature, function._impl_keys[signature.args]
    signature, function._impl_keys[signature.args] = _typed_calls[call]
    return signature


def _builtins_as_helpers(template: Any) -> Any:
    """`int`, `min` and `max` are written in Python, and would each get wrappers and machine code."""
    jit = _get_jit_decorator(template)
    if template._overload_func.__module__ != "numba.cpython.builtins":
        return jit
    return partial(jit, pipeline_class=HelperPipeline, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@contextmanager
def _replaced(owner: Any, name: str, function: Callable[..., Any]) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, function)
    try:
        yield
    finally:
        setattr(owner, name, original)


@cache
def _load_array_functions() -> None:
    from numba.np import linalg

    # Numba would import all of `scipy.linalg` to see whether SciPy is there, which it is.
    with _replaced(linalg, "ensure_blas", lambda: None):
        import numba.np.arraymath  # noqa: F401


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Collecting garbage meanwhile, or right afterwards, would add a tenth to the wait."""
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this moves it to the oldest generation, for the next full collection
            gc.freeze()
            gc.unfreeze()
        gc.enable()


def _install_additions(context: Any) -> None:
    """A refresh without its dozens of imports. Numba asks for hundreds."""
    for registry in list(context._registries):
        context.install_registry(registry)


@contextmanager
def shortcuts() -> Iterator[None]:
    with ExitStack() as stack:
        if gc.isenabled():
            stack.enter_context(_without_collecting())
        _remembered.append({})
        stack.callback(_remembered.pop)
        _load_array_functions()
        cpu_target.target_context.refresh()
        for kind in map(type, (cpu_target.target_context, cpu_target.typing_context)):
            stack.enter_context(_replaced(kind, "load_additional_registries", _install_additions))
        if hasattr(errors, "ColorShell"):  # it would set up colorama for each error that Numba catches itself
            stack.enter_context(_replaced(errors, "ColorShell", nullcontext))
        stack.enter_context(_replaced(BaseFunction, "get_call_type", _typed_once))
        stack.enter_context(_replaced(_OverloadFunctionTemplate, "_get_jit_decorator", _builtins_as_helpers))
        yield
