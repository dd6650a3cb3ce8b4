"""The native vector environment of every game. It behaves as `SyncVectorEnv` over single ones does."""

from collections.abc import Sequence
from typing import Any, Generic

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pocket_arcade.envs.core.batch import Batch, Snapshot
from pocket_arcade.envs.core.game import Adjustable, GameT
from pocket_arcade.envs.core.options import MAX_STEPS, refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.core.renderer import Renderer
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.core.threads import Stepper


class ArcadeVectorEnv(VectorEnv[Array, Array, Array], Generic[GameT]):
    game_class: type[GameT]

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
        self.single_observation_space = self.game.observation_space
        self.single_action_space = self.game.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._stepper = Stepper(self.batch, threads)
        self._cut = None
        if max_episode_steps not in (None, -1):  # -1 is gym.make's way to say "no limit"
            self._cut = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)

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
            raise ValueError(f"expected {self.num_envs} seeds, one a world, not {len(seed)}")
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
        batch = self.batch
        batch.require_started()
        batch.load_actions(actions)
        episodes = batch.state.episodes
        ended = episodes.terminated | episodes.truncated
        if not np.count_nonzero(ended):
            self._stepper.step(batch.everyone)
        elif self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"world {ended.argmax()} has ended; reset it with options['reset_mask']")
        else:
            self._stepper.step(~ended)
            self.game.reset(batch.state, ended)
        if self._cut is not None:
            episodes.truncated[episodes.steps >= self._cut] = True
        results = episodes.reward.copy(), episodes.terminated.copy(), episodes.truncated.copy()
        finals = self._restart_ended() if self.autoreset_mode is AutoresetMode.SAME_STEP else {}
        return self._observe(), *results, self._infos(batch.everyone) | finals

    def _restart_ended(self) -> dict[str, Any]:
        """Resets the worlds that just ended, and returns the infos that record how they did."""
        state = self.batch.state
        ended = state.episodes.terminated | state.episodes.truncated
        if not np.count_nonzero(ended):
            return {}
        observations = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended).tolist():
            observations[world] = state.observation[world].copy()
        infos = self._infos(ended)
        self.game.reset(state, ended)
        return {
            "final_obs": observations,
            "_final_obs": ended,
            "final_info": infos,
            "_final_info": ended.copy(),
        }

    def _observe(self) -> Array:
        if self.render_mode == "human":
            self.render()
        observations: Array = self.batch.state.observation.copy()
        return observations

    def _infos(self, which: Array) -> dict[str, Any]:
        state = self.batch.state
        fields = {"action_mask": state.mask} if self.batch.action_count else {}
        if self.game.can_be_won:
            fields["is_success"] = state.episodes.success
        for field in self.game.info_fields:
            fields[field] = getattr(state, field)
        infos = {}
        for key, values in fields.items():
            infos[key], infos[f"_{key}"] = values.copy(), which.copy()
            if which is not self.batch.everyone:
                infos[key][~which] = 0
        return infos

    def action_masks(self) -> Array:
        """One row a world: True for each legal action."""
        return self.batch.action_masks()

    def get_state(self) -> Snapshot:
        return self.batch.snapshot()

    def set_state(self, state: Snapshot, seed: int | None = None) -> None:
        self.batch.restore(state, seed)

    def call(self, name: str) -> tuple[Any, ...]:
        """One result a world, of `action_masks`, `render` or an attribute that the worlds share."""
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
        """One frame a world. A window shows the first world alone."""
        self.batch.require_started()
        shown = 1 if self.render_mode == "human" else self.num_envs
        return tuple(self.renderer.render(world_range(self.batch.state, w, w + 1)) for w in range(shown))

    def close_extras(self, **kwargs: Any) -> None:
        self._stepper.close()
        self.renderer.close()
