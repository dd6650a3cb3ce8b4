"""What a game gives the core."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from gymnasium import Space

from pocket_arcade.envs.core.options import (
    Option,
    checked_options,
    declared_options,
    path_options,
    refuse_unknown,
)
from pocket_arcade.envs.core.state import Array, StateT, leaves
from pocket_arcade.envs.registry import known_id, listings, spec_of
from pocket_arcade.envs.spec import GameSpec

_REQUIRED = ("name", "observation_space", "action_space", "max_steps", "rules")


@dataclass(frozen=True)
class CommonOptions:
    """The options that every id takes, beside its game's own."""

    observation: Annotated[
        str | None, Option("flat, planes, entities or pixels, where the game has it. None is the id's own.")
    ] = None
    observation_size: Annotated[int, Option("The height and width of pixel observations.", 32, 256)] = 84
    num_starts: Annotated[
        int | None, Option("Episodes come from this many fixed starts. None sets no limit.", 1, 10**9)
    ] = None


class Game(ABC, Generic[StateT]):
    """A game with its options chosen, which are the constructor's arguments. It holds no state."""

    name: ClassVar[str]
    """The same as the `name` in its `GameSpec`."""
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
    max_steps: int
    """The step limit."""
    rules: tuple[Any, ...]
    """The kernels' settings. Games with equal rules can exchange states."""
    common = CommonOptions()

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Checks the options that are declared with `Option`, and makes the game."""
        own = inspect.signature(cls).parameters
        refuse_unknown("option", options, [*own, *declared_options(CommonOptions)])
        common = checked_options(CommonOptions, {k: v for k, v in options.items() if k not in own})
        if "observation_size" in common and common.get("observation") != "pixels":
            raise ValueError('observation_size needs observation="pixels"')
        game = cls(**checked_options(cls, {k: v for k, v in options.items() if k in own}))
        if unset := [name for name in _REQUIRED if not hasattr(game, name)]:
            raise ValueError(f"the game {cls.__name__} must set {', '.join(unset)}")
        game.common = CommonOptions(**common)
        return game

    @classmethod
    def is_path(cls, option: str, text: str) -> bool:
        """Whether a text names a file, of which a run then keeps a copy. By default, the type says so."""
        return option in path_options(cls)

    @property
    def spec(self) -> GameSpec:
        return spec_of(self.name)

    @abstractmethod
    def new_state(self, worlds: int) -> StateT:
        """A named tuple of arrays with one row per world. It has `episodes`, `observation` and `mask`."""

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
        """For `gymnasium.utils.play`: the action of each set of held keys, given as characters."""
        return {(str(number),): number for number in range(min(getattr(self.action_space, "n", 0), 10))}


GameT = TypeVar("GameT", bound=Game[Any])


def game_class(env_id: str) -> type[Game[Any]]:
    kind: type[Game[Any]] = listings()[known_id(env_id)].spec.load("env").game_class
    return kind


def make_game(env_id: str, options: Mapping[str, Any]) -> Game[Any]:
    """An id's game. It refuses whatever is not the game's own option, such as `render_mode`."""
    return game_class(env_id).from_options({**listings()[known_id(env_id)].options, **options})


class Adjustable:
    """Declares, on an environment class, an option of its game that may change between episodes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else getattr(env.game, self._name)

    def __set__(self, env: Any, value: Any) -> None:
        setattr(env.game, self._name, checked_options(type(env.game), {self._name: value})[self._name])
        env.batch.check_types_again()
