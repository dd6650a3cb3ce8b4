"""A game and the state of its worlds: seeding, checked actions and snapshots, for one world or many."""

import reprlib
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from pocket_arcade.envs.core.files import MEGABYTE
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.options import refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.core.rng import streams
from pocket_arcade.envs.core.state import Array, copy_state, leaves

MAX_WORLDS = 1_000_000
MAX_STATE_MEGABYTES = 500


class Snapshot(NamedTuple):
    """An opaque copy of a state. The seal ties the bytes to the rules, since kernels trust both."""

    data: bytes
    seal: int


class Batch(Generic[GameT]):
    def __init__(self, game: GameT, worlds: int) -> None:
        self.game = game
        self.worlds = whole_number("num_envs", worlds, 1, MAX_WORLDS)
        fitting = MAX_STATE_MEGABYTES * MEGABYTE // sum(array.nbytes for array in leaves(game.new_state(1)))
        if self.worlds > fitting:
            raise ValueError(
                f"{worlds:,} worlds are over the limit of {MAX_STATE_MEGABYTES} MB of state; {fitting:,} fit"
            )
        self.state = game.new_state(self.worlds)
        self.state.episodes.rng[:] = np.random.SeedSequence().generate_state(self.worlds, np.uint64)
        self.everyone = np.ones(self.worlds, np.bool_)
        self.started = False

        space = game.action_space
        self.action_count = int(space.n) if isinstance(space, spaces.Discrete) else 0
        self.actions = np.zeros((worlds, *(space.shape or ())), np.int64 if self.action_count else np.float64)
        self._take_views()
        self._rules_seal = zlib.crc32(
            repr([np.asarray(rule).tolist() for rule in leaves(game.rules)]).encode()
        )

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Ray unpickles arrays as read-only views of shared memory, which kernels must not write to.
        vars(self).update(fields)
        self.state, self.actions = copy_state(self.state), self.actions.copy()
        self.everyone = self.everyone.copy()
        self._take_views()

    def _take_views(self) -> None:
        self._arrays: list[Array] = list(leaves(self.state))
        # Slicing these anew would be a tenth of a single environment's step.
        self.first_observation, self.first_mask = self.state.observation[0], self.state.mask[0]

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def reset(self, which: Array, seeds: Sequence[int | None], options: Mapping[str, Any] | None) -> None:
        """Restarts the marked worlds. Those with no seed go on with their stream."""
        if not isinstance(options, Mapping | None):
            raise ValueError(f"reset options must be a dict, not {reprlib.repr(options)}")
        refuse_unknown("reset option", options or (), self.game.reset_options)
        start = self.game.read_start(dict(options)) if options else None
        seeded = [world for world, seed in enumerate(seeds) if seed is not None and which[world]]
        if seeded:
            self.state.episodes.rng[seeded] = streams([seed_number(seeds[world]) for world in seeded])
        self.game.reset(self.state, which, start)
        self.started = True

    def load_actions(self, actions: Any) -> None:
        """Copies one action a world into `self.actions`, unless any lies outside the space."""
        given = np.asarray(actions)
        space = self.game.action_space
        if given.shape == self.actions.shape and given.dtype.kind in ("iub" if self.action_count else "iuf"):
            np.copyto(self.actions, given, casting="unsafe")
            if isinstance(space, spaces.Box):
                if ((space.low <= given) & (given <= space.high)).all():
                    return
            elif self.actions.view(np.uint64).max() < self.action_count:  # negatives wrap to huge values
                return
        if self.worlds == 1 and given.shape[:1] == (1,):
            raise ValueError(f"action {reprlib.repr(actions[0])} is outside {space}")
        raise ValueError(f"expected {self.worlds} actions, each in {space}, not {reprlib.repr(actions)}")

    def action_masks(self) -> Array:
        self.require_started()
        if not self.action_count:
            raise ValueError("continuous actions have no masks")
        masks: Array = self.state.mask.astype(np.bool_)
        return masks

    def snapshot(self) -> Snapshot:
        self.require_started()
        data = b"".join([array.tobytes() for array in self._arrays])
        return Snapshot(data, zlib.crc32(data, self._rules_seal))

    def restore(self, snapshot: Snapshot, seed: int | None) -> None:
        if not (
            isinstance(snapshot, Snapshot)
            and isinstance(snapshot.data, bytes)
            and len(snapshot.data) == sum(array.nbytes for array in self._arrays)
            and isinstance(snapshot.seal, int)
            and snapshot.seal == zlib.crc32(snapshot.data, self._rules_seal)
        ):
            raise ValueError("the state must come from get_state() of an environment with the same options")
        future = None if seed is None else streams([seed_number(seed) + w for w in range(self.worlds)])
        offset = 0
        for array in self._arrays:
            array[...] = np.ndarray(array.shape, array.dtype, snapshot.data, offset)
            offset += array.nbytes
        if future is not None:
            self.state.episodes.rng[:] = future
        self.started = True
