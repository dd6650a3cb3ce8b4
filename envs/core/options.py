"""Checks on users' options. Each returns a plain Python value, so kernels always see one type."""

import reprlib
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_STEPS = 1_000_000_000


def _refusal(name: str, wanted: str, value: object) -> ValueError:
    return ValueError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise _refusal(name, f"a whole number from {low:,} to {high:,}", value)
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise _refusal(name, f"a number from {low:g} to {high:g}", value)
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _refusal(name, "True or False", value)
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise _refusal(name, f"one of {', '.join(choices)}", value)
    return value


def step_limit(value: Any, default: int) -> int:
    """The `max_steps` option, where None means the game's own limit."""
    return default if value is None else whole_number("max_steps", value, 1, MAX_STEPS)


def seed_number(value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise _refusal("a seed", "a whole number, 0 or more", value)
    return int(value)


def refuse_unknown(kind: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise ValueError(
                f"unknown {kind} {reprlib.repr(name)}; choose from: {', '.join(known) or 'none'}"
            )
