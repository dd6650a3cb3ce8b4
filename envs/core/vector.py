"""The native vector environment of every game. It behaves as `SyncVectorEnv` over single ones does."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Generic

import numpy as np
from gymnasium import logger
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pocket_arcade.envs.core.batch import Batch, Snapshot
from pocket_arcade.envs.core.compatibility import name_as_direct_base
from pocket_arcade.envs.core.game import Adjustable, GameT
from pocket_arcade.envs.core.loop import StepLoop, Transition
from pocket_arcade.envs.core.options import MAX_STEPS, refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.core.renderer import Renderer, render_metadata
from pocket_arcade.envs.core.state import Array, world_range


class ArcadeVectorEnv(VectorEnv[Array, Array, Array], Generic[GameT]):
    """A game as a native batch of worlds. A subclass sets `game_class`, and may set `metadata`."""

    game_class: type[GameT]
    metadata = render_metadata()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        name_as_direct_base(cls, VectorEnv)

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.game = self.game_class.from_options(options)
        self.batch = Batch(self.game, num_envs)
        self.renderer = Renderer(self.game, render_mode, self.metadata["render_fps"])
        self.render_mode = render_mode
        self.num_envs = self.batch.worlds
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = self.game.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        cut = None
        if max_episode_steps not in (None, -1):  # -1 is gym.make's way to say "no limit"
            cut = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
            if cut > self.game.max_steps and "max_steps" not in options:
                limit = self.game.max_steps
                logger.warn(f"episodes still end after {limit} steps; max_steps={cut} lengthens them")
        self.loop = StepLoop(self.batch, self.autoreset_mode, threads, cut)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        which = self.batch.everyone
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)  # wrappers read the caller's dict after us
            which = self._checked_reset_mask(options.pop("reset_mask"))
        self.batch.reset(which, self._world_seeds(seed), options)
        if isinstance(seed, int):
            super().reset(seed=seed)
        return self._observe(), self._infos(which)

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
        return self._observe(), *transition, self._infos(self.batch.everyone) | finals

    def _record_endings(self, finals: dict[str, Any], transition: Transition) -> None:
        """Adds the infos that tell how the ended worlds did, before they are reset."""
        ended = transition.ended
        if np.count_nonzero(ended):
            worlds, observations = np.flatnonzero(ended), np.full(self.num_envs, None, object)
            for world, observation in zip(worlds.tolist(), self.batch.observe(worlds=worlds), strict=True):
                observations[world] = observation
            finals.update(final_obs=observations, _final_obs=ended)
            finals.update(final_info=self._infos(ended), _final_info=ended.copy())

    def _observe(self) -> Array:
        if self.render_mode == "human":
            self.render()
        return self.batch.observe()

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

    def get_action_meanings(self) -> list[str]:
        """A short name for each action."""
        return self.game.action_meanings()

    def get_state(self) -> Snapshot:
        return self.batch.snapshot()

    def set_state(self, state: Snapshot, seed: int | None = None) -> None:
        self.batch.restore(state, seed)

    def call(self, name: str) -> tuple[Any, ...]:
        """One result per world, of `action_masks`, `render` or an attribute that the worlds share."""
        value = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if name in ("action_masks", "render"):
            return tuple(value())
        if callable(value):
            raise ValueError(f'{name} cannot be called world by world; use vectorization_mode="sync"')
        return (value,) * self.num_envs

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """Changes an adjustable option, which all the worlds share."""
        adjustable = [key for key, value in vars(type(self)).items() if isinstance(value, Adjustable)]
        refuse_unknown("adjustable option", [name], adjustable)
        if isinstance(values, list | tuple):
            if len(values) != self.num_envs or any(value != values[0] for value in values):
                raise ValueError(f"the worlds of a native batch share one value of {name}")
            values = values[0]
        setattr(self, name, values)

    def render(self) -> Any:
        """One frame per world. A window shows the first world alone."""
        self.batch.require_started()
        shown = 1 if self.render_mode == "human" else self.num_envs
        return tuple(self.renderer.render(world_range(self.batch.state, w, w + 1)) for w in range(shown))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "loop"):  # older Gymnasiums also close an environment whose options were refused
            self.loop.close()
            self.renderer.close()
