"""Options and settings: how they are declared, and their checks, which are msgspec's.

Each check returns a plain Python value, so that kernels always see one type.
"""

import inspect
import json
import os
import re
import reprlib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from numbers import Integral
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, Union, get_args, get_origin

import msgspec
import numpy as np

MAX_STEPS = 1_000_000_000
_WORDS = {"true": True, "false": False, "none": None}


class Option(NamedTuple):
    """Explains an option and gives its limits: `rows: Annotated[int, Option("Rows.", 2, 10)] = 4`.

    A bool, int, float or `Literal`, or one of them or None, is checked before the constructor sees it. So is
    a list of numbers: the limits hold for each, and `most` limits their count. The constructor must check
    values of any other type.
    """

    description: str
    low: float | None = None
    high: float | None = None
    most: int | None = None


class Declared(NamedTuple):
    """A parameter that has an `Option`."""

    kind: Any
    option: Option
    default: Any


class UnknownNameError(ValueError, TypeError):
    """Also a `TypeError` in Python's own words, since libraries such as TorchRL probe for keywords."""


MaxSteps: TypeAlias = Annotated[
    int | None,
    Option("Steps after which an episode is truncated. None is the game's own limit.", 1, MAX_STEPS),
]


def _without_none(kind: Any) -> Any:
    parts = set(get_args(kind)) - {NoneType}
    return parts.pop() if get_origin(kind) in (Union, UnionType) and len(parts) == 1 else kind


def allowed_values(kind: Any, option: Option) -> str | None:
    """What a check accepts, in words. None for a type that is not checked here."""
    kind = _without_none(kind)
    if kind is bool:
        return "True or False"
    if get_origin(kind) is Literal:
        return f"one of {', '.join(map(str, get_args(kind)))}"
    if get_origin(kind) is list:
        count = "" if option.most is None else f" of at most {option.most} entries"
        return f"a list{count}, each {allowed_values(get_args(kind)[0], option)}"
    if kind not in (int, float):
        return None
    noun, style = ("a whole number", ",") if kind is int else ("a number", "g")
    ends = [("from", option.low), ("to" if option.low is not None else "up to", option.high)]
    return " ".join([noun, *(f"{word} {end:{style}}" for word, end in ends if end is not None)])


def _limited(kind: Any, option: Option) -> Any:
    if get_origin(kind) is list:
        entry = _limited(get_args(kind)[0], option)
        return Annotated[list[entry], msgspec.Meta(max_length=option.most)]  # type: ignore[valid-type]
    return Annotated[kind, msgspec.Meta(ge=option.low, le=option.high)] if kind in (int, float) else kind


def checked(name: str, value: Any, kind: Any, option: Option) -> Any:
    """`value` as a plain `kind`, or a `ValueError` that says what is allowed."""
    wanted = allowed_values(kind, option)
    if wanted is None or (value is None and NoneType in get_args(kind)):
        return value
    plain = value.tolist() if isinstance(value, np.generic) else value
    try:
        return msgspec.convert(plain, _limited(_without_none(kind), option))
    except msgspec.ValidationError:
        raise ValueError(f"{name} must be {wanted}, not {reprlib.repr(value)}") from None


def declared_options(constructor: Callable[..., Any]) -> dict[str, Declared]:
    """The parameters of a class or function that carry an `Option`."""
    return _declared_options(constructor)


@cache
def _declared_options(constructor: Callable[..., Any]) -> dict[str, Declared]:
    found = {}
    for name, parameter in inspect.signature(constructor).parameters.items():
        hint = parameter.annotation
        if isinstance(hint, str) and hint.startswith(("Annotated[", "MaxSteps")):  # a postponed annotation
            hint = inspect.signature(constructor, eval_str=True).parameters[name].annotation
        for note in getattr(hint, "__metadata__", ()):
            if isinstance(note, Option):
                found[name] = Declared(hint.__origin__, note, parameter.default)
    return found


def path_options(constructor: Callable[..., Any]) -> list[str]:
    """The declared options whose type allows a path, alone or in a list."""

    def allows_path(kind: Any) -> bool:
        plain = get_origin(kind) or kind
        return (isinstance(plain, type) and issubclass(plain, os.PathLike)) or any(
            map(allows_path, get_args(kind))
        )

    return [name for name, declared in declared_options(constructor).items() if allows_path(declared.kind)]


def checked_options(
    constructor: Callable[..., Any], given: Mapping[str, Any], noun: str = "option"
) -> dict[str, Any]:
    """Keyword arguments for a class or function, each checked against its `Option`."""
    refuse_unknown(noun, given, inspect.signature(constructor).parameters)
    declared = declared_options(constructor)
    return {
        name: checked(name, value, *declared[name][:2]) if name in declared else value
        for name, value in given.items()
    }


def read_value(text: str) -> Any:
    """A number, list, true, false or none where the text spells one; otherwise the text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if not re.match(r"0\d", text):  # the 000 of a list's 1,000 is no number
        for read in (int, float, json.loads):
            with suppress(ValueError, RecursionError):
                return read(text)
    return text


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Checks an integer from `low` to `high`."""
    if type(value) is int and low <= value <= high:  # the full check takes longer than an easy board's solve
        return value
    return int(checked(name, value, int, Option("", low, high)))


def real_number(name: str, value: Any, low: float, high: float) -> float:
    """Checks a number from `low` to `high`."""
    return float(checked(name, value, float, Option("", low, high)))


def flag(name: str, value: Any) -> bool:
    """Checks for True or False."""
    return value if type(value) is bool else bool(checked(name, value, bool, Option("")))


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Checks for one of some words."""
    if type(value) is str and value in choices:
        return value
    return str(checked(name, value, Literal[tuple(choices)], Option("")))


def step_limit(value: Any, default: int) -> int:
    """Checks the `max_steps` option, where None means `default`."""
    return default if value is None else whole_number("max_steps", value, 1, MAX_STEPS)


def seed_number(value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"a seed must be a whole number, 0 or more, not {reprlib.repr(value)}")
    return int(value)


def refuse_unknown(noun: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            shown = reprlib.repr(name)
            # Libraries look for Python's own words, to tell that an option is not taken.
            probe = f" (got an unexpected keyword argument {shown})" if noun == "option" else ""
            raise UnknownNameError(
                f"unknown {noun} {shown}; choose from: {', '.join(known) or 'none'}{probe}"
            )
