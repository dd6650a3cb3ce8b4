"""What a game gives the core."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from gymnasium import Space

from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.core.state import Array, StateT

if TYPE_CHECKING:
    from types import ModuleType


class Game(ABC, Generic[StateT]):
    """A game with its options chosen: the constructor's arguments. It holds no state."""

    name: ClassVar[str]  # its folder, under both envs/ and agents/
    can_be_won: ClassVar[bool] = True
    has_masks: ClassVar[bool] = True  # False where every action is always legal
    info_fields: ClassVar[tuple[str, ...]] = ()  # state arrays of int64, float64 or bool, reported in `info`
    reset_options: ClassVar[tuple[str, ...]] = ()

    observation_space: Space[Any]
    action_space: Space[Any]
    max_steps: int
    rules: tuple[Any, ...]  # the kernels' settings; games with equal rules can exchange states

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        refuse_unknown("option", options, inspect.signature(cls).parameters)
        return cls(**options)

    @abstractmethod
    def new_state(self, worlds: int) -> StateT: ...

    def read_start(self, options: dict[str, Any]) -> Any:
        """Checks a caller's reset options, before anything changes, and turns them into `reset`'s `start`."""
        return None

    @abstractmethod
    def reset(self, state: StateT, which: Array, start: Any = None) -> None:
        """Starts an episode in each world that `which` marks, from that world's stream alone."""

    @abstractmethod
    def step(self, state: StateT, actions: Array, active: Array) -> None:
        """Steps each world that `active` marks. None of those has ended, and actions are in the space.

        Actions are int64, or float64 rows where continuous. Threads may call this on disjoint worlds.
        """

    @abstractmethod
    def describe(self, state: StateT) -> str:
        """A state of one world as text, for the `ansi` render mode."""

    def module(self, part: str) -> ModuleType:
        """The game's `view` or `controls`, imported only now because they load pygame."""
        return import_module(f"pocket_arcade.envs.{self.name}.{part}")


GameT = TypeVar("GameT", bound=Game[Any])


class Adjustable:
    """Declares, on an environment class, an option of its game that may change between episodes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else getattr(env.game, self._name)

    def __set__(self, env: Any, value: Any) -> None:
        setattr(env.game, self._name, value)
