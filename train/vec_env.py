"""The native batch as a Stable-Baselines3 `VecEnv`. It behaves as `DummyVecEnv` over `Monitor`s does."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.train.worlds import Stream, derive_seeds


class BatchVecEnv(VecEnv):
    def __init__(self, worlds: ArcadeVectorEnv[Any]) -> None:
        self.worlds = worlds
        worlds.autoreset_mode = worlds.loop.autoreset = AutoresetMode.DISABLED
        super().__init__(worlds.num_envs, worlds.single_observation_space, worlds.single_action_space)
        self.metadata["render_fps"] = worlds.metadata["render_fps"]
        self._returns = np.zeros(self.num_envs)
        self._opened = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seeds the next reset. With SB3's seed + i, runs seeded 0 and 1 would share nearly all worlds."""
        if seed is not None:
            self._seeds = list(derive_seeds(seed, Stream.TRAINING, self.num_envs))
        return self._seeds

    def reset(self) -> Array:
        if any(self._options):
            for world, options in enumerate(self._options):
                self.worlds.batch.reset(np.arange(self.num_envs) == world, self._seeds, options)
        else:
            self.worlds.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0.0
        self.reset_infos = self._infos()
        return np.array(self.worlds.batch.state.observation)

    def _infos(self) -> list[dict[str, Any]]:
        game, state = self.worlds.game, self.worlds.batch.state
        shared = {"TimeLimit.truncated": False} | ({"is_success": False} if game.can_be_won else {})
        if self.worlds.batch.action_count:
            infos = [dict(shared, action_mask=mask) for mask in state.mask.copy()]
        else:
            infos = [dict(shared) for _ in range(self.num_envs)]
        for field in game.info_fields:
            for info, value in zip(infos, getattr(state, field).tolist(), strict=True):
                info[field] = value
        return list(infos)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, _ = self.worlds.step(self._actions)
        game, state = self.worlds.game, self.worlds.batch.state
        self._returns += rewards
        infos, ended = self._infos(), terminated | truncated
        finished = np.flatnonzero(ended).tolist()
        for world in finished:
            info, steps = infos[world], state.episodes.steps.item(world)
            info["terminal_observation"] = observations[world].copy()
            info["TimeLimit.truncated"] = not terminated[world]
            info["episode"] = {"r": self._returns.item(world), "l": steps, "t": time.time() - self._opened}
            if game.can_be_won:
                info["is_success"] = state.episodes.success.item(world)
        if finished:
            game.reset(state, ended)
            self._returns[ended] = 0.0
            observations = state.observation.copy()
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.worlds.close()

    def get_images(self) -> Sequence[Array | None]:
        return list(self.worlds.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        own = f"single_{attr_name}" if attr_name.endswith("_space") else attr_name
        return [getattr(self.worlds, own) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"the worlds of a native batch share one value of {attr_name}")
        self.worlds.set_attr(attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"a native batch offers action_masks and render, not {method_name}")
        rows = list(getattr(self.worlds, method_name)(*method_args, **method_kwargs))
        return rows if indices is None else [rows[world] for world in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Says yes for `Monitor`, whose statistics the infos carry."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
