"""A game and the state of its worlds: seeding, checked actions and snapshots, for one world or many."""

import reprlib
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.options import refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.core.rng import draw_starts, streams
from pocket_arcade.envs.core.state import Array, copy_state, leaves, take_worlds, world_range
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.jit.kernel import checking_types

MAX_WORLDS = 1_000_000
MAX_STATE_MEGABYTES, MAX_OBSERVATION_MEGABYTES = 500, 2000


class Snapshot(NamedTuple):
    """An opaque copy of a state. The seal ties the bytes to the rules, since kernels trust both."""

    data: bytes
    seal: int
    memory: Any = None  # of an opponent policy


def _holds_boards(value: Any, count: int) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    rows = value if is_array or isinstance(value, list | tuple) else ()
    return len(rows) == count and all(isinstance(row, str | list | tuple | np.ndarray) for row in rows)


class Batch(Generic[GameT]):
    def __init__(self, game: GameT, worlds: int) -> None:
        self.game = game
        self.worlds = whole_number("num_envs", worlds, 1, MAX_WORLDS)
        fitting = MAX_STATE_MEGABYTES * MEGABYTE // sum(array.nbytes for array in leaves(game.new_state(1)))
        if self.worlds > fitting:
            raise ValueError(
                f"{worlds:,} worlds are over the limit of {MAX_STATE_MEGABYTES} MB of state; {fitting:,} fit"
            )
        kind = game.common.observation
        self._observation = None if kind is None else make_observation(game, kind)
        self.observation_space = (
            game.observation_space if self._observation is None else self._observation.space
        )
        observed = (
            self.worlds * np.zeros(self.observation_space.shape or (), self.observation_space.dtype).nbytes
        )
        if observed > MAX_OBSERVATION_MEGABYTES * MEGABYTE:
            limit = f"over the limit of {MAX_OBSERVATION_MEGABYTES:,} MB"
            raise ValueError(f"{worlds:,} observations take {observed // MEGABYTE:,} MB, {limit}")
        self.state = game.new_state(self.worlds)
        self.state.episodes.rng[:] = np.random.SeedSequence().generate_state(self.worlds, np.uint64)
        # With `num_starts`, an episode's stream is its start's. These streams choose the starts.
        self._start_streams = self.state.episodes.rng[: self.worlds if game.common.num_starts else 0].copy()
        self.everyone = np.ones(self.worlds, np.bool_)
        self.started = False

        space = game.action_space
        self.action_count = int(space.n) if isinstance(space, spaces.Discrete) else 0
        self.actions = np.zeros((worlds, *(space.shape or ())), np.int64 if self.action_count else np.float64)
        self._take_views()
        self.notice_new_options()
        self._row_layout = game.name, [(array.dtype, array.shape[1:]) for array in leaves(self.state)]

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Ray unpickles arrays as read-only views of shared memory, which kernels must not write to.
        vars(self).update(fields)
        self.state, self.actions = copy_state(self.state), self.actions.copy()
        self.everyone, self._start_streams = self.everyone.copy(), self._start_streams.copy()
        self._take_views()

    def _take_views(self) -> None:
        self._arrays: list[Array] = [*leaves(self.state), self._start_streams]
        # Looking these up anew would be a fifth of a single environment's step.
        self.first_observation, self.first_mask = self.state.observation[0], self.state.mask[0]
        self.observe_first = self.first_observation.copy if self._observation is None else self._observe_first
        self.first_info_readers: list[tuple[str, Callable[[], Any]]] = [
            (key, array[0].copy if array.ndim > 1 else array.item)
            for key, array in self.info_arrays().items()
        ]
        episodes = self.state.episodes
        self.first_outcome = episodes.reward, episodes.terminated, episodes.truncated
        self.check_types_again()

    def notice_new_options(self) -> None:
        rules = [np.asarray(rule).tolist() for rule in leaves(self.game.rules)]
        self._rules_seal = zlib.crc32(repr([*rules, self.game.max_steps]).encode())
        self.check_types_again()

    def check_types_again(self) -> None:
        """The next reset, step and observation look at their kernels' types: see `pinned`."""
        self.step: Callable[[Any, Array, Array], None] = self._first_step
        self._has_reset = self._has_observed = False

    def _first_step(self, state: Any, actions: Array, active: Array) -> None:
        with checking_types():
            self.game.step(state, actions, active)
        self.step = self.game.step

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def has_rules_of(self, other: "Batch[Any]") -> bool:
        """Whether the two can exchange the states of their worlds."""
        return (self._rules_seal, self._row_layout) == (other._rules_seal, other._row_layout)

    def reset(
        self,
        which: Array,
        seeds: Sequence[int | None],
        options: Mapping[str, Any] | None,
        board_per_world: bool = False,
    ) -> None:
        """Restarts the marked worlds. Those with no seed go on with their stream."""
        if not isinstance(options, Mapping | None):
            raise ValueError(f"reset options must be a dict, not {reprlib.repr(options)}")
        refuse_unknown("reset option", options or (), self.game.reset_options)
        starts = self._read_starts(dict(options), board_per_world) if options else [None]
        seeded = [world for world, seed in enumerate(seeds) if seed is not None and which[world]]
        if seeded:
            self._seed(seeded, streams([seed_number(seeds[world]) for world in seeded]))
        if self._has_reset and not options:
            self.restart(which)
        else:
            with checking_types():
                self._start_from(which, starts)
        self.started = self._has_reset = True

    def _start_from(self, which: Array, starts: list[Any]) -> None:
        if len(starts) == 1:
            self.restart(which, starts[0])
            return
        self._choose_starts(which)
        for world in np.flatnonzero(which).tolist():
            self.game.reset(world_range(self.state, world, world + 1), self.everyone[:1], starts[world])

    def _read_starts(self, options: dict[str, Any], board_per_world: bool) -> list[Any]:
        """One start for all the worlds or, where `board` holds a board for each world, one for each."""
        if not board_per_world:
            try:
                return [self.game.read_start(options)]
            except ValueError:
                if not _holds_boards(options.get("board"), self.worlds):
                    raise
        starts = []
        for world, board in enumerate(options["board"]):
            try:
                starts.append(self.game.read_start(options | {"board": board}))
            except ValueError as error:
                place = f"board {world} of {self.worlds}, read as one per world: " * (self.worlds > 1)
                raise ValueError(f"{place}{error}") from None
        return starts

    def seed(self, seeds: Sequence[int]) -> None:
        """Gives each world a new stream, and changes nothing else."""
        self._seed(slice(None), streams(seeds))

    def _seed(self, worlds: list[int] | slice, started: Array) -> None:
        if budget := Budget.counting():
            started = budget.training_streams(started)
        self.state.episodes.rng[worlds] = started
        if len(self._start_streams):
            self._start_streams[worlds] = started

    def _choose_starts(self, which: Array) -> None:
        if count := self.game.common.num_starts:
            draw_starts(self._start_streams, which, count, self.state.episodes.rng)

    def restart(self, which: Array, start: Any = None) -> None:
        """Starts a new episode in the marked worlds, with no checks."""
        self._choose_starts(which)
        self.game.reset(self.state, which, start)

    def load_actions(self, actions: Any) -> None:
        """Copies one action per world into `self.actions`, unless any lies outside the space."""
        given = np.asarray(actions)
        space = self.game.action_space
        if given.shape == self.actions.shape and given.dtype.kind in ("iub" if self.action_count else "iuf"):
            np.copyto(self.actions, given, casting="unsafe")
            if isinstance(space, spaces.Box):
                if np.isfinite(self.actions).all():
                    self.game.fit_actions(self.actions)
                if ((space.low <= self.actions) & (self.actions <= space.high)).all():
                    return
            elif self.actions.view(np.uint64).max() < self.action_count:  # negatives wrap to huge values
                return
        if self.worlds == 1 and given.shape[:1] == (1,):
            raise ValueError(f"action {reprlib.repr(actions[0])} is outside {space}")
        raise ValueError(f"expected {self.worlds} actions, each in {space}, not {reprlib.repr(actions)}")

    def ended(self) -> Array:
        ended: Array = self.state.episodes.terminated | self.state.episodes.truncated
        return ended

    def observe(self, worlds: Array | None = None) -> Array:
        """A new array of the observation that the user chose, for all the worlds or for the numbered ones."""
        if self._observation is None:
            own: Array = self.state.observation
            return own.copy() if worlds is None else own[worlds]
        return self.observation_of(self.state if worlds is None else take_worlds(self.state, worlds))

    def _observe_first(self) -> Array:
        first: Array = self.observe()[0]
        return first

    def observation_of(self, state: Any) -> Array:
        """The chosen observation of any worlds of this game. The id's own is not a copy."""
        if self._observation is None:
            own: Array = state.observation
            return own
        if self._has_observed:
            return self._observation(state)
        self._has_observed = True
        with checking_types():
            return self._observation(state)

    def info_arrays(self, state: Any = None) -> dict[str, Array]:
        """What `info` reports, as the state's own arrays with one row per world."""
        state = self.state if state is None else state
        arrays = {"action_mask": state.mask} if self.action_count else {}
        if self.game.can_be_won:
            arrays["is_success"] = state.episodes.success
        for field in self.game.info_fields:
            arrays[field] = getattr(state, field)
        return arrays

    def action_masks(self) -> Array:
        self.require_started()
        if not self.action_count:
            raise ValueError("continuous actions have no masks")
        masks: Array = self.state.mask.astype(np.bool_)
        return masks

    def snapshot(self) -> Snapshot:
        self.require_started()
        snapshot, opponent = self._sealed(self._arrays), getattr(self.game, "opponent", None)
        if opponent is not None and hasattr(opponent, "remember"):
            return snapshot._replace(memory=opponent.remember(self.state))
        return snapshot

    def snapshot_of(self, state: Any) -> Snapshot:
        """For another state with these rules, and as many worlds."""
        return self._sealed([*leaves(state), self._start_streams])

    def _sealed(self, arrays: list[Array]) -> Snapshot:
        data = b"".join([array.tobytes() for array in arrays])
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
            self._seed(slice(None), future)
        opponent: Any = getattr(self.game, "opponent", None)
        if snapshot.memory is not None and hasattr(opponent, "recall"):
            opponent.recall(snapshot.memory)
        self.started = True


def batches_of(env: Any) -> list[Batch[Any]]:
    """The worlds behind any of our environments: single, native batch, or Gymnasium's own vector kinds."""
    try:
        core = env.unwrapped
        return [core.batch] if hasattr(core, "batch") else list(core.get_attr("batch"))
    except AttributeError:
        raise ValueError(f"{env} is not a Pocket Arcade environment") from None
