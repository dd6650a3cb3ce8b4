"""Observations: compiled functions of the state, of which a game may have several."""

from abc import ABC, abstractmethod
from typing import Any, Generic

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.grid import Grid
from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array, StateT
from pocket_arcade.envs.jit.kernel import kernel


class Observation(ABC, Generic[GameT, StateT]):
    """One value of `observation=`. The constructor sets `space`.

    It is a pure function of the state: it changes nothing, and remembers nothing between calls.
    """

    space: Any
    """The space of one world's observation: a `Box`, or a `Discrete` for "index"."""
    grid: Grid | None = None
    """For "planes": what the channels are. With it, `--features raw` chooses a network that learns faster."""
    ranked: bool = False
    """For "entities": whether the rows that matter most come first, so a network may skip the rest."""

    def __init__(self, game: GameT) -> None:
        self.game = game

    @classmethod
    def suits(cls, game: GameT) -> bool:
        """Whether a game with these options has it. If not, the constructor raises `ValueError`."""
        return True

    @abstractmethod
    def write(self, state: StateT, out: Array) -> None:
        """Fills every entry of `out`, which has one row per world and holds arbitrary values at first."""

    def __call__(self, state: StateT) -> Array:
        out = np.empty((len(state.observation), *self.space.shape), self.space.dtype)
        self.write(state, out)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy builds its own tables and sprites, which keeps pickles small.
        return type(self), (self.game,)


def unit_box(*shape: int) -> spaces.Box:
    """The space of "flat", "planes" and "entities": float32 in [-1, 1]."""
    return spaces.Box(-1.0, 1.0, shape, np.float32)


@kernel
def _write_one_hot(categories: Array, offsets: Array, out: Array) -> None:
    for world in range(len(out)):
        row = out[world]
        for place in range(len(row)):
            row[place] = 0.0
        for entry in range(len(offsets)):
            row[offsets[entry] + categories[world, entry]] = 1.0


@kernel
def _write_scaled(values: Array, middle: Array, scale: Array, out: Array) -> None:
    for world in range(len(out)):
        for entry in range(len(middle)):
            out[world, entry] = min(max((values[world, entry] - middle[entry]) * scale[entry], -1.0), 1.0)


class FlatObservation(Observation[GameT, StateT]):
    """The "flat" observation of a game that names none: categories are one-hot, and a `Box` is scaled."""

    def __init__(self, game: GameT) -> None:
        super().__init__(game)
        own = game.observation_space
        self.space = unit_box(spaces.flatdim(own))
        self._tables: tuple[Array, ...]
        if isinstance(own, spaces.MultiDiscrete):
            sizes = own.nvec.astype(np.int64).ravel()
            self._kernel: Any = _write_one_hot
            self._tables = (np.cumsum(sizes) - sizes - own.start.ravel(),)
        elif isinstance(own, spaces.Box) and own.is_bounded():
            low, high = own.low.ravel().astype(np.float32), own.high.ravel().astype(np.float32)
            self._kernel = _write_scaled
            self._tables = (low + high) / 2, 2 / np.where(high > low, high - low, np.float32(1))
        else:
            raise ValueError(f"the game {game.name} must name a flat observation of its own for {own}")

    def write(self, state: StateT, out: Array) -> None:
        self._kernel(state.observation.reshape(len(out), -1), *self._tables, out)


def _references(game: GameT) -> dict[str, Any]:
    return {"flat": FlatObservation, **game.spec.observations}


def observation_kinds(game: GameT) -> list[str]:
    makers = {kind: game.spec.resolve(reference) for kind, reference in _references(game).items()}
    return [kind for kind, maker in makers.items() if getattr(maker, "suits", Observation.suits)(game)]


def make_observation(game: GameT, kind: str) -> Observation[GameT, Any]:
    references = _references(game)
    reference = references[choice("observation", kind, list(references))]
    made: Observation[GameT, Any] = game.spec.resolve(reference)(game)
    return made
