"""A game's state: a named tuple of arrays, each with one row per world."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pocket_arcade.envs.jit.kernel import kernel

Array: TypeAlias = NDArray[Any]


class Episodes(NamedTuple):
    """The part of the state that every game has."""

    rng: Array
    steps: Array
    reward: Array  # of the latest step
    terminated: Array
    truncated: Array
    success: Array


class GameState(Protocol):
    """What the core reads. A game's kernels keep all of it up to date."""

    @property
    def episodes(self) -> Episodes: ...
    @property
    def observation(self) -> Array: ...
    @property
    def mask(self) -> Array:
        """int8, 1 for each legal action. It has no columns where actions are continuous."""


class BasicState(NamedTuple):
    """The state of a game whose observation shows all that there is."""

    episodes: Episodes
    observation: Array
    mask: Array
    """[world, action]: 1 where the action is legal."""


StateT = TypeVar("StateT", bound=GameState)


def new_episodes(worlds: int) -> Episodes:
    """The `episodes` of a new state."""
    dtypes = (np.uint64, np.int32, np.float64, np.bool_, np.bool_, np.bool_)
    return Episodes(*(np.zeros(worlds, dtype) for dtype in dtypes))


@kernel(inline=True)
def begin_episode(episodes: Episodes, world: int) -> None:
    """Clears a world's step count, reward and flags. A game's `reset` kernel calls it."""
    episodes.steps[world] = 0
    episodes.reward[world] = 0.0
    episodes.terminated[world] = False
    episodes.truncated[world] = False
    episodes.success[world] = False


@kernel(inline=True)
def finish_step(episodes: Episodes, world: int, reward: float, game_over: bool, max_steps: int) -> None:
    """Counts a step. The game's end terminates; otherwise the step limit truncates."""
    steps = episodes.steps[world] + 1
    episodes.steps[world] = steps
    episodes.reward[world] = reward
    episodes.terminated[world] = game_over
    episodes.truncated[world] = (steps >= max_steps) & (not game_over)


def leaves(tree: Any) -> Iterator[Any]:
    """The arrays and numbers in nested tuples."""
    for part in tree:
        if isinstance(part, tuple):
            yield from leaves(part)
        else:
            yield part


def _map_arrays(function: Callable[..., Array], *trees: Any) -> Any:
    if isinstance(trees[0], np.ndarray):
        return function(*trees)
    return type(trees[0])(*[_map_arrays(function, *parts) for parts in zip(*trees, strict=True)])


def world_range(state: StateT, start: int, stop: int) -> StateT:
    """Some of the worlds, as a state that shares their memory."""
    part: StateT = _map_arrays(lambda array: array[start:stop], state)
    return part


def take_worlds(state: StateT, worlds: Array) -> StateT:
    """A copy of the numbered worlds, which may repeat."""
    taken: StateT = _map_arrays(lambda array: array.take(worlds, axis=0), state)
    return taken


def join_worlds(states: Sequence[StateT]) -> StateT:
    joined: StateT = _map_arrays(lambda *arrays: np.concatenate(arrays), *states)
    return joined


def copy_state(state: StateT) -> StateT:
    copied: StateT = _map_arrays(np.ndarray.copy, state)
    return copied
