"""`States`: the immutable batches that a `Simulator` makes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array, copy_state, join_worlds, take_worlds, world_range
from pocket_arcade.envs.jit.kernel import kernel


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _absorb(words: Array, keys: Array) -> None:
    for row in range(len(keys)):
        key = keys[row]
        for word in range(words.shape[1]):
            key = mix(key ^ words[row, word])
        keys[row] = key


def hash_rows(arrays: Iterable[Array], count: int) -> Array:
    keys = np.ones(count, np.uint64)
    for array in arrays if count else ():
        data = np.ascontiguousarray(array).reshape(count, -1).view(np.uint8)
        words = np.zeros((count, -(-data.shape[1] // 8)), np.uint64)
        words.view(np.uint8)[:, : data.shape[1]] = data
        _absorb(words, keys)
    return keys


class States:
    """A batch of states that never changes. Each array has one row per state, and is read-only.

    `states[...]` takes a slice, indices or a boolean mask, and `first + second` joins two batches.
    """

    def __init__(self, batch: Batch[Any], arrays: Any) -> None:
        self._batch = batch  # of one world: it stands for the game and its options
        self._arrays = arrays

    def __len__(self) -> int:
        return len(self._arrays.observation)

    def __repr__(self) -> str:
        return f"<{len(self):,} states of {self._batch.game.name}>"

    def __getitem__(self, index: Any) -> States:
        if isinstance(index, slice) and index.step is None:  # no state changes, so the two can share memory
            return States(self._batch, world_range(self._arrays, *index.indices(len(self))[:2]))
        if isinstance(index, slice):
            rows = np.arange(*index.indices(len(self)))
        else:
            rows = np.atleast_1d(index)
            if rows.dtype == np.bool_ and rows.shape == (len(self),):
                rows = np.flatnonzero(rows)
            elif isinstance(index, tuple) or rows.ndim > 1 or (rows.size and rows.dtype.kind not in "iu"):
                raise IndexError(f"expected a slice, indices, or a mask of {len(self)} booleans")
        return States(self._batch, take_worlds(self._arrays, rows.astype(np.int64, copy=False)))

    def __add__(self, other: States) -> States:
        return States.join([self, other])

    @staticmethod
    def join(batches: Iterable[States]) -> States:
        """One batch that holds the states of several, in order."""
        parts = list(batches)
        if not parts or not isinstance(parts[0], States):
            raise ValueError("expected at least one batch of states to join")
        batch = parts[0]._batch
        return States(batch, join_worlds([arrays_for(batch, part) for part in parts]))

    def with_futures(self, seeds: Any) -> States:
        """The states with new futures, from one whole number each, and a guess at whatever the game hides."""
        given = np.asarray(seeds)
        if given.shape != (len(self),) or (given.size and given.dtype.kind not in "iu"):
            raise ValueError(f"expected {len(self)} seeds, each a whole number")
        arrays = copy_state(reseeded(self, given)._arrays)
        if len(self):
            self._batch.game.hide(arrays)
        return States(self._batch, arrays)

    @cached_property
    def observation(self) -> Array:
        """What an agent sees, of the kind that the simulator's `observation=` chose."""
        if not len(self):
            space = self._batch.observation_space
            return _read_only(np.empty((0, *(space.shape or ())), space.dtype))
        return _read_only(self._batch.observation_of(self._arrays))

    @property
    def action_mask(self) -> Array:
        """True for each legal action."""
        return _read_only(self._arrays.mask.view(np.bool_))

    @property
    def terminated(self) -> Array:
        """True where the game itself has ended."""
        return _read_only(self._arrays.episodes.terminated)

    @property
    def truncated(self) -> Array:
        """True where the step limit has ended the episode."""
        return _read_only(self._arrays.episodes.truncated)

    @property
    def info(self) -> dict[str, Array]:
        """The `info` that a native batch would give, such as "action_mask" and "is_success"."""
        return {key: _read_only(values) for key, values in self._batch.info_arrays(self._arrays).items()}

    @cached_property
    def key(self) -> Array:
        """A uint64 hash that is equal for equal positions, whatever the step count and the random stream."""
        return _read_only(hash_rows(self._batch.game.position(self._arrays), len(self)))


def reseeded(states: States, seeds: Array) -> States:
    """Other random streams, which are equal for equal seeds. All else is shared."""
    episodes = states._arrays.episodes._replace(rng=hash_rows([seeds.astype(np.uint64)], len(seeds)))
    return States(states._batch, states._arrays._replace(episodes=episodes))


def arrays_for(batch: Batch[Any], states: States) -> Any:
    """The arrays behind `states`, if the kernels of `batch` may be trusted with them."""
    if not isinstance(states, States) or not batch.has_rules_of(states._batch):
        raise ValueError("expected states from a simulator of the same game, with the same options")
    return states._arrays
