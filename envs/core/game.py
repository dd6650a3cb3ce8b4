"""What a game gives the core."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from gymnasium import Space

from pocket_arcade.envs.core.options import (
    Option,
    checked_options,
    path_options,
    refuse_unknown,
    step_limit,
)
from pocket_arcade.envs.core.state import Array, BasicState, StateT, leaves, new_episodes
from pocket_arcade.envs.registry import known_id, listings, spec_of
from pocket_arcade.envs.spec import GameSpec

_REQUIRED = ("name", "observation_space", "action_space")
_parameters = cache(lambda game: inspect.signature(game).parameters)


@dataclass(frozen=True)
class CommonOptions:
    """The options that every id takes, beside its game's own."""

    observation: Annotated[
        str | None,
        Option("flat, planes, entities, pixels or index, where the game has it. None is the id's own."),
    ] = None
    observation_size: Annotated[int, Option("The height and width of pixel observations.", 32, 256)] = 84
    num_starts: Annotated[
        int | None, Option("Episodes come from this many fixed starts. None sets no limit.", 1, 10**9)
    ] = None


class Game(ABC, Generic[StateT]):
    """A game with its options chosen, which are the constructor's arguments. It holds no state."""

    name: ClassVar[str]
    """The `name` of its `GameSpec`. `register` takes the class's name in lower case, if it has none."""
    steps_a_second: ClassVar[int] = 8
    """The pace at which people watch it."""
    adjustable: ClassVar[tuple[str, ...]] = ()
    """The options that may change between episodes. Each is an attribute of the game, under its own name."""
    can_be_won: ClassVar[bool] = True
    """Whether `info` has "is_success"."""
    has_masks: ClassVar[bool] = True
    """False where every action is always legal."""
    info_fields: ClassVar[tuple[str, ...]] = ()
    """The state's arrays that `info` reports, each with one int64, float64 or bool per world."""
    reset_options: ClassVar[tuple[str, ...]] = ()
    """The keys that `reset(options=...)` may have."""

    observation_space: Space[Any]
    """The space of `state.observation`, which is the id's own observation."""
    action_space: Space[Any]
    """A `Discrete`, or a `Box` for continuous actions."""
    max_steps: int = 1000
    """The step limit. The option `max_steps` replaces it, and the constructor may take that option too."""
    rules: tuple[Any, ...]
    """The kernels' settings; by default, the options. Games with equal rules can exchange states."""
    common = CommonOptions()

    @classmethod
    def default_options(cls) -> dict[str, Any]:
        own = {name: parameter.default for name, parameter in _parameters(cls).items()}
        return own | {"max_steps": own.get("max_steps")} | vars(CommonOptions())

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Checks the options that are declared with `Option`, and makes the game."""
        own, defaults = _parameters(cls), cls.default_options()
        refuse_unknown("option", options, defaults)
        shared = {name: value for name, value in options.items() if name not in (*own, "max_steps")}
        common = checked_options(CommonOptions, shared)
        if "observation_size" in common and common.get("observation") != "pixels":
            raise ValueError('observation_size needs observation="pixels"')
        given = checked_options(cls, {name: value for name, value in options.items() if name in own})
        game = cls(**given)
        if unset := [name for name in _REQUIRED if not hasattr(game, name)]:
            raise ValueError(f"the game {cls.__name__} must set {', '.join(unset)}")
        if (limit := step_limit(options.get("max_steps"), game.max_steps)) != game.max_steps:
            game.max_steps = limit
        if not hasattr(game, "rules"):
            fixed = [name for name in own if name not in (*cls.adjustable, "max_steps")]
            game.rules = tuple(repr(given.get(name, defaults[name])) for name in fixed)
        game.common = CommonOptions(**common)
        return game

    @classmethod
    def is_path(cls, option: str, text: str) -> bool:
        """Whether a text names a file, of which a run then keeps a copy. By default, the type says so."""
        return option in path_options(cls)

    @property
    def spec(self) -> GameSpec:
        return spec_of(self.name)

    def new_state(self, worlds: int) -> StateT:
        """A named tuple of arrays with one row per world. It has `episodes`, `observation` and `mask`.

        By default it is a `BasicState` that fits the spaces, in which every action is legal.
        """
        observed, actions = self.observation_space, getattr(self.action_space, "n", 0)
        observation = np.zeros((worlds, *(observed.shape or ())), observed.dtype)
        return cast(
            StateT, BasicState(new_episodes(worlds), observation, np.ones((worlds, actions), np.int8))
        )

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

    def describe(self, state: StateT) -> str:
        """A state of one world as text, for the `ansi` render mode. By default it is the observation."""
        return f"{state.observation[0]}\n"

    def fit_actions(self, actions: Array) -> None:
        """May bring finite continuous actions into the space, in place. Any left outside it are refused."""

    def hide(self, state: StateT) -> None:
        """Replaces, in place, what a player may not know with a guess. The observation must stay the same.

        An evaluation calls it on the copy that a policy gets, whose random streams are new already.
        """

    def position(self, state: StateT) -> tuple[Array, ...]:
        """The arrays that say which position a world is in, for a `Simulator`'s keys.

        By default they are the whole state but its `episodes`. Leave out records that do not affect play.
        """
        return tuple(leaves(part for part in state if part is not state.episodes))  # type: ignore[attr-defined]

    def action_meanings(self) -> list[str]:
        """A short name for each discrete action, or for each entry of a continuous one."""
        count = getattr(self.action_space, "n", None) or (self.action_space.shape or (0,))[0]
        return [f"ACTION {number}" for number in range(count)]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """The action of each set of held keys, given as characters or pygame's codes.

        By default they are the arrows, if the actions are named after them, and otherwise the digits.
        """
        names = [name.upper() for name in self.action_meanings()]
        if hasattr(self.action_space, "n") and set(names) <= {"UP", "DOWN", "LEFT", "RIGHT"}:
            import pygame

            return {(getattr(pygame, f"K_{name}"),): action for action, name in enumerate(names)}
        return {(str(number),): number for number in range(min(getattr(self.action_space, "n", 0), 10))}


GameT = TypeVar("GameT", bound=Game[Any])


def game_class(env_id: str) -> type[Game[Any]]:
    kind: type[Game[Any]] = listings()[known_id(env_id)].spec.load("env").game_class
    return kind


def make_game(env_id: str, options: Mapping[str, Any]) -> Game[Any]:
    """An id's game. It refuses whatever is not the game's own option, such as `render_mode`."""
    return game_class(env_id).from_options({**listings()[known_id(env_id)].options, **options})
