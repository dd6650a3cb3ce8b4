"""Tells whether a learner has been edited, so that a resumed study does not mix two versions of it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any


def home_of(learner: Any) -> str:
    """The name of the module that defines it."""
    return home_of(learner.func) if isinstance(learner, partial) else str(getattr(learner, "__module__", ""))


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _variables(function: FunctionType) -> dict[str, Any]:
    """Those that it takes from its module, and from the functions around it."""
    names = [name for code in _with_inner(function.__code__) for name in code.co_names if name[:2] != "__"]
    found = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


def code_digest(learner: Callable[..., Any]) -> str:
    """Of its code, and of the functions, classes and constants that it uses from its own module.

    Lists, dicts and objects often hold logs. They count only as arguments, or under a name in capitals.
    """
    home, seen = home_of(learner), {}

    def describe(value: Any, is_setting: bool = True) -> Any:
        if isinstance(value, int | float | str | None):
            return value
        if isinstance(value, tuple):
            return [describe(part, is_setting) for part in value]
        if id(value) in seen or not (is_setting or callable(value)):
            return None
        seen[id(value)] = value
        match value:
            case partial():
                return describe((value.func, value.args, value.keywords))
            case MethodType():
                return describe((value.__func__, value.__self__))
            case list() | dict():
                return describe(tuple(value.items() if isinstance(value, dict) else value))
            case FunctionType() if value.__module__ == home:
                codes = [
                    (code.co_code, code.co_names, describe(code.co_consts, False))
                    for code in _with_inner(value.__code__)
                ]
                variables = [describe(found, name.isupper()) for name, found in _variables(value).items()]
                return codes, variables, describe((value.__defaults__, value.__kwdefaults__))
            case type() if value.__module__ == home:
                members = [
                    member for name, member in vars(value).items() if callable(member) or name[0] != "_"
                ]
                return describe((*value.__bases__, *members), False)
        if type(value).__module__ in (home, "argparse", "types") and hasattr(value, "__dict__"):
            return describe((type(value), *vars(value).values()), False)
        return getattr(value, "__qualname__", None)

    return hashlib.sha256(ascii(describe(learner)).encode()).hexdigest()[:16]
