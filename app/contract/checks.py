"""What a check is, and the words that checks are written in."""

import inspect
import reprlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym

from pocket_arcade.contract.trials import difference, started
from pocket_arcade.envs.registry import listings


class BrokenPromiseError(AssertionError):
    pass


class NotApplicableError(Exception):
    """The game lacks what the check is about."""


@dataclass(frozen=True)
class Setup:
    """An id and its options. Keywords of the methods lie over those options."""

    id: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def make(self, **options: Any) -> Any:
        return gym.make(self.id, **{**self.options, **options})

    def make_vec(self, worlds: int, *how: Any, **options: Any) -> Any:
        return gym.make_vec(self.id, worlds, *how, **{**self.options, **options})

    def started(self, seed: int | None = 0, steps: int = 0, **options: Any) -> Any:
        return started(self.id, seed, steps, **{**self.options, **options})

    def has(self, part: str) -> bool:
        return getattr(listings()[self.id].spec, part) is not None

    def needs(self, *parts: str) -> None:
        for part in parts:
            if not self.has(part):
                raise NotApplicableError(f"the game has no {part}")

    @property
    def render_modes(self) -> list[str]:
        """Those that open no window."""
        return ["ansi", "rgb_array"] if self.has("view") else ["ansi"]


class Check(NamedTuple):
    """`subject` is a row of the contract, and the docstring of `run` states the promise."""

    subject: str
    run: Callable[[Setup], None]

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def promise(self) -> str:
        return inspect.getdoc(self.run) or self.name


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise BrokenPromiseError(fault)


def require_same(first: Any, second: Any, fault: str) -> None:
    found = difference(first, second)
    require(found is None, f"{fault}; {found}")


@contextmanager
def refused(what: str, value: Any, error: Any = ValueError, naming: str = "") -> Iterator[None]:
    """The block must raise `error`, with a message that holds `naming`."""
    try:
        yield
    except error as raised:
        require(naming in str(raised), f"the refusal of {what} does not say {naming!r}: {raised}")
    else:
        raise BrokenPromiseError(f"{what} {reprlib.repr(value)} was accepted")


@contextmanager
def heard_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        yield heard
