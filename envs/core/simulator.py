"""Batched search: a game's own kernels, as pure functions of states."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from pocket_arcade.envs.core.batch import Batch, batches_of
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.game import Game, make_game
from pocket_arcade.envs.core.options import seed_number
from pocket_arcade.envs.core.search_states import States, arrays_for
from pocket_arcade.envs.core.state import Array, copy_state, join_worlds, leaves, take_worlds
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.registry import load_id

MAX_CHILDREN_MEGABYTES = 2000
_FUTURES_SEED = 0x5EED_F007_0000  # fixed, so that a seeded program repeats itself


class Simulator:
    """Steps many states at once, for search and planning. It takes an id and the game's options.

    A state holds its random stream, so it has one future. Wherever `seed` is given, each state gets a new
    future of its own.
    """

    def __init__(self, env_id: str, **options: Any) -> None:
        self._simulate(make_game(load_id(env_id), options))

    def _simulate(self, game: Game[Any]) -> None:
        self._batch = Batch(game, 1)
        if not self._batch.action_count:
            raise ValueError("a Simulator needs discrete actions")
        self.observation_space, self.action_space = self._batch.observation_space, game.action_space
        # New batches use this one, which spares them from drawing sprites.
        self._plain_game = copy(game)
        self._plain_game.common = replace(game.common, observation=None)
        self._state_bytes = sum(array.nbytes for array in leaves(self._batch.state))
        self._futures = np.random.PCG64(_FUTURES_SEED)

    def reset(self, count: int = 1, seed: int | None = None) -> States:
        """The starts of `count` episodes. State i is that of an environment seeded `seed + i`."""
        batch = Batch(self._plain_game, count)
        batch.reset(batch.everyone, _seeds(seed, count), None)
        return States(self._batch, batch.state)

    def from_boards(self, boards: Sequence[Any] | Array, seed: int | None = None) -> States:
        """One state for each board, in any form that `reset(options={"board": ...})` takes."""
        if isinstance(boards, str) or not len(boards):
            raise ValueError("expected a list of boards, one per state")
        batch = Batch(self._plain_game, len(boards))
        batch.reset(batch.everyone, _seeds(seed, len(boards)), {"board": boards}, board_per_world=True)
        return States(self._batch, batch.state)

    def from_env(self, env: Any, seed: int | None = None, *, exact: bool = False) -> States:
        """The state of each world of an environment, single or vector, that has the same options.

        Each call gives them new futures, which are not the environment's, unless `exact` is true.
        """
        if exact and seed is not None:
            raise ValueError("a seed draws a new future and exact keeps the environment's, so give only one")
        batches = batches_of(env)
        for batch in batches:
            self._require_same_rules(batch)
            batch.require_started()
        arrays = join_worlds([batch.state for batch in batches])
        if seed is None and not exact:
            arrays.episodes.rng[:] ^= self._futures.random_raw(len(arrays.observation))
        return States(self._batch, _with_future(arrays, seed))

    def to_env(self, states: States, env: Any) -> None:
        """Puts one state into each world of a single environment or of a native batch."""
        arrays, core = arrays_for(self._batch, states), env.unwrapped
        if not hasattr(core, "batch"):
            raise ValueError("expected one of our environments, from gym.make or as a native batch")
        self._require_same_rules(core.batch)
        if len(states) != core.batch.worlds:
            raise ValueError(f"expected {core.batch.worlds} states, one per world, not {len(states)}")
        core.set_state(core.batch.snapshot_of(arrays))

    def step(self, states: States, actions: Any, seed: int | None = None) -> tuple[States, Array]:
        """The states after one action each, and the rewards. An ended state stays as it is, and gets 0."""
        arrays = arrays_for(self._batch, states)
        given, count = np.asarray(actions), self._batch.action_count
        is_whole = given.dtype.kind in "iub" or not given.size
        if given.shape != (len(states),) or not is_whole or ((given < 0) | (given >= count)).any():
            raise ValueError(f"expected {len(states)} actions, each a whole number from 0 to {count - 1}")
        active = ~(arrays.episodes.terminated | arrays.episodes.truncated)
        return self._advance(copy_state(arrays), given.astype(np.int64), active, seed)

    def expand(self, states: States, seed: int | None = None) -> tuple[States, Array, Array, Array]:
        """Tries every legal action of every state that has not ended.

        Returns the children and, for each of them, its parent's index, the action and the reward.
        """
        arrays = arrays_for(self._batch, states)
        legal = arrays.mask.view(np.bool_)
        if (ended := arrays.episodes.terminated | arrays.episodes.truncated).any():
            legal = legal & ~ended[:, None]
        if (children := np.count_nonzero(legal)) * self._state_bytes > MAX_CHILDREN_MEGABYTES * MEGABYTE:
            limit = f"over the limit of {MAX_CHILDREN_MEGABYTES:,} MB"
            raise ValueError(f"{children:,} children are {limit}; expand fewer states at once")
        actions = np.flatnonzero(legal)
        parents = actions // self._batch.action_count
        actions -= parents * self._batch.action_count
        after, rewards = self._advance(
            take_worlds(arrays, parents), actions, np.ones(children, np.bool_), seed
        )
        return after, parents, actions, rewards

    def by_chance(self, states: States, children: States, parents: Array) -> Array:
        """True for each child of `expand` whose step drew a random number. The others are certain."""
        before, after = (arrays_for(self._batch, each).episodes.rng for each in (states, children))
        drew: Array = before[parents] != after
        return drew

    def _advance(self, arrays: Any, actions: Array, active: Array, seed: int | None) -> tuple[States, Array]:
        if Budget.current is not None:
            Budget.current.spend(int(np.count_nonzero(active)))
        _with_future(arrays, seed).episodes.reward[:] = 0.0
        if len(actions):
            self._batch.step(arrays, actions, active)
        return States(self._batch, arrays), arrays.episodes.reward.copy()

    def _require_same_rules(self, batch: Batch[Any]) -> None:
        if not self._batch.has_rules_of(batch):
            raise ValueError("the environment must have the same game and options as the simulator")


def _seeds(seed: int | None, count: int) -> Sequence[int]:
    return () if seed is None else range(seed_number(seed), seed + count)


def _with_future(arrays: Any, seed: int | None) -> Any:
    """Unlike `seed + i`, these streams are not shared between neighbouring seeds, nor with any reset."""
    if seed is not None:
        arrays.episodes.rng[:] = np.random.PCG64(seed_number(seed)).random_raw(len(arrays.observation))
    return arrays
