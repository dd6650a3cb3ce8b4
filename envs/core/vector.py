"""The native vector environment of every game. It behaves as `SyncVectorEnv` over single ones does."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pocket_arcade.envs.core.batch import Snapshot
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.interface import NO_LIMIT, Interface, seed_from
from pocket_arcade.envs.core.loop import StepLoop, Transition
from pocket_arcade.envs.core.options import MAX_STEPS, choice, refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.core.renderer import RENDER_MODES
from pocket_arcade.envs.core.state import Array, world_range

_LIST_MODES = ("rgb_array_list", "ansi_list")  # `gym.make` adds them with a wrapper, and `make_vec` does not


class ArcadeVectorEnv(Interface[GameT], VectorEnv[Array, Array, Array]):
    """A game as a native batch of worlds. `register` makes the subclass, which sets `game_class`."""

    loop: StepLoop

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        **options: Any,
    ) -> None:
        cut = None
        if max_episode_steps is not None and not np.array_equal(max_episode_steps, NO_LIMIT):
            cut = max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
        self._open(num_envs, options, max_episode_steps)
        modes = [*RENDER_MODES, *_LIST_MODES]
        self.render_mode = None if render_mode is None else choice("render_mode", render_mode, modes)
        self._frames: dict[int, list[Any]] = defaultdict(list)
        self.num_envs = self.batch.worlds
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = self.game.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        if render_mode in _LIST_MODES:
            self.metadata["render_modes"] = [*RENDER_MODES, render_mode]
        self.loop = StepLoop(self.batch, self.autoreset_mode, threads, cut)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        which = self.batch.everyone
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)  # wrappers read the caller's dict after us
            which = self._checked_reset_mask(options.pop("reset_mask"))
        self.reset_worlds(which, self._world_seeds(seed), options)
        return self.batch.observe(), self._infos(which)

    def reset_worlds(self, which: Array, seeds: Sequence[int | None], options: dict[str, Any] | None) -> None:
        if isinstance(seeds, range) and which.all():
            self.batch.reset(which, seeds, options)
            self._seeds, self._np_random = seeds, np.random.default_rng(seeds[0])
        else:
            earlier = self._seed_unless_seeded()
            self.batch.reset(which, seeds, options)
            if given := {
                world: int(seed) for world, seed in enumerate(seeds) if seed is not None and which[world]
            }:
                self._seeds = [given.get(world, seed) for world, seed in enumerate(earlier)]
                self._np_random = np.random.default_rng(self._seeds[min(given)])
        self.show(which)

    def _world_seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return ()
        if isinstance(seed, np.ndarray):
            seed = seed.tolist()
        if not isinstance(seed, Sequence):
            first = seed_number(seed)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"expected {self.num_envs} seeds, one per world, not {len(seed)}")
        return list(seed)

    def _checked_reset_mask(self, mask: Any) -> Array:
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_:
            raise TypeError("reset_mask must be a NumPy array of bool")
        if mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(f"reset_mask must have shape ({self.num_envs},) and mark at least one world")
        if not mask.all():
            self.batch.require_started()
        return mask.copy()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self.autoreset_mode is AutoresetMode.DISABLED and np.count_nonzero(ended := self.batch.ended()):
            raise ResetNeeded(f"world {ended.argmax()} has ended; reset it with options['reset_mask']")
        finals: dict[str, Any] = {}
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        transition = self.loop.step(actions, partial(self._record_endings, finals) if same_step else None)
        self.show(self.batch.everyone)
        return self.batch.observe(), *transition, self._infos(self.batch.everyone) | finals

    def _record_endings(self, finals: dict[str, Any], transition: Transition) -> None:
        """Adds the infos that tell how the ended worlds did, before they are reset."""
        ended = transition.ended
        if np.count_nonzero(ended):
            worlds, observations = np.flatnonzero(ended), np.full(self.num_envs, None, object)
            for world, observation in zip(worlds.tolist(), self.batch.observe(worlds=worlds), strict=True):
                observations[world] = observation
            finals.update(final_obs=observations, _final_obs=ended)
            finals.update(final_info=self._infos(ended), _final_info=ended.copy())

    def show(self, changed: Array) -> None:
        if self.render_mode == "human":
            self.render()
        elif self.render_mode in _LIST_MODES:
            for world in np.flatnonzero(changed).tolist():
                if self.batch.state.episodes.steps[world] == 0:
                    self._frames[world] = []
                self._frames[world].append(self._frame(world))

    def _frame(self, world: int) -> Any:
        mode = self.render_mode and self.render_mode.removesuffix("_list")
        return self.renderer.render(
            world_range(self.batch.state, world, world + 1), mode, self.metadata["render_fps"]
        )

    def _infos(self, which: Array) -> dict[str, Any]:
        infos = {}
        for key, values in self.batch.info_arrays().items():
            infos[key], infos[f"_{key}"] = values.copy(), which.copy()
            if which is not self.batch.everyone:
                infos[key][~which] = 0
        return infos

    def action_masks(self) -> Array:
        """One row per world: True for each legal action."""
        return self.batch.action_masks()

    def get_state(self) -> Snapshot:
        return self.batch.snapshot()

    def set_state(self, state: Snapshot, seed: int | None = None) -> None:
        self.batch.restore(state, seed)

    def call(self, name: str) -> tuple[Any, ...]:
        """One result per world, of `action_masks`, `render` or an attribute that the worlds share."""
        if name == "np_random_seed":
            return tuple(self._seed_unless_seeded())
        value = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if name in ("action_masks", "render"):
            return tuple(value())
        if callable(value):
            raise ValueError(f'{name} cannot be called world by world; use vectorization_mode="sync"')
        return (value,) * self.num_envs

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """Changes an adjustable option, which all the worlds share, or gives the worlds their `np_random`."""
        refuse_unknown("attribute", [name], [*self.options, "np_random", "render_mode"])
        if not isinstance(values, list | tuple):
            setattr(self, name, values)
        elif len(values) == self.num_envs and all(value == values[0] for value in values):
            setattr(self, name, values[0])
        elif len(values) == self.num_envs and name == "np_random":
            self._seed_from_generator(values[0], list(map(seed_from, values)))
        else:
            raise ValueError(f"the worlds of a native batch share one value of {name}")

    def render(self) -> Any:
        """One frame per world, or its list of frames since the last call. A window shows the first world."""
        self.batch.require_started()
        if self.render_mode in _LIST_MODES:
            return tuple(self._frames.pop(world, []) for world in range(self.num_envs))
        return tuple(map(self._frame, range(1 if self.render_mode == "human" else self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "loop"):  # older Gymnasiums also close an environment whose options were refused
            self.loop.close()
            self.renderer.close()
