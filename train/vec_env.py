"""The native batch as a Stable-Baselines3 `VecEnv`. It behaves as `DummyVecEnv` over `Monitor`s does."""

import secrets
import time
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from pocket_arcade.envs.core.loop import Transition
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.evaluation.worlds import Stream, derive_seeds


class BatchVecEnv(VecEnv):
    def __init__(self, worlds: ArcadeVectorEnv[Any]) -> None:
        self.worlds = worlds
        worlds.loop.autoreset = AutoresetMode.SAME_STEP
        super().__init__(worlds.num_envs, worlds.single_observation_space, worlds.single_action_space)
        self.metadata["render_fps"] = worlds.metadata["render_fps"]
        self._returns = np.zeros(self.num_envs)
        self._opened = time.time()
        self._next_seeds: list[int | None] = [None] * self.num_envs
        self._next_options: list[dict[str, Any]] = []

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seeds the next reset. With SB3's seed + i, runs seeded 0 and 1 would share nearly all worlds."""
        seed = secrets.randbits(32) if seed is None else seed
        self._next_seeds = list(derive_seeds(seed, Stream.TRAINING, self.num_envs))
        return self._next_seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Gives the next reset its options: one dict for all the worlds, or a list with one for each."""
        if options is None or isinstance(options, dict):
            options = [options or {}] * self.num_envs
        if len(options) != self.num_envs:
            raise ValueError(f"expected options for {self.num_envs} worlds, not {len(options)}")
        self._next_options = deepcopy(options)

    def reset(self) -> Array:
        if any(self._next_options):
            for world, options in enumerate(self._next_options):
                self.worlds.reset_worlds(np.arange(self.num_envs) == world, self._next_seeds, options)
        else:
            self.worlds.reset_worlds(self.worlds.batch.everyone, self._next_seeds, None)
        self._next_seeds, self._next_options = [None] * self.num_envs, []
        self._returns[:] = 0.0
        self.reset_infos = self._infos(slice(None), {})
        return self.worlds.batch.observe()

    def _infos(self, worlds: Array | slice, extra: dict[str, Any]) -> list[dict[str, Any]]:
        game, state = self.worlds.game, self.worlds.batch.state
        shared, masks = extra | ({"is_success": False} if game.can_be_won else {}), state.mask[worlds].copy()
        if self.worlds.batch.action_count:
            infos = [dict(shared, action_mask=mask) for mask in masks]
        else:
            infos = [dict(shared) for _ in masks]
        for field in game.info_fields:
            for info, value in zip(infos, getattr(state, field)[worlds].tolist(), strict=True):
                info[field] = value
        return infos

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        infos: list[dict[str, Any]] = []
        transition = self.worlds.loop.step(self._actions, lambda step: infos.extend(self._step_infos(step)))
        if len(restarted := np.flatnonzero(ended := transition.ended)):
            for world, info in zip(restarted.tolist(), self._infos(restarted, {}), strict=True):
                self.reset_infos[world] = info
        self.worlds.show(self.worlds.batch.everyone)
        return self.worlds.batch.observe(), transition.rewards.astype(np.float32), ended, infos

    def _step_infos(self, transition: Transition) -> list[dict[str, Any]]:
        """Reads the state that the step left, before the ended worlds are reset."""
        batch, finished = self.worlds.batch, np.flatnonzero(transition.ended)
        infos = self._infos(slice(None), {"TimeLimit.truncated": False})
        episodes = batch.state.episodes
        self._returns += transition.rewards
        if len(finished):
            for world, observation in zip(finished.tolist(), batch.observe(finished), strict=True):
                info, steps = infos[world], episodes.steps.item(world)
                info["terminal_observation"] = observation
                info["TimeLimit.truncated"] = not transition.terminated[world]
                info["episode"] = {
                    "r": round(self._returns.item(world), 6),  # as Monitor does
                    "l": steps,
                    "t": time.time() - self._opened,
                }
                if batch.game.can_be_won:
                    info["is_success"] = episodes.success.item(world)
            self._returns[finished] = 0.0
        return infos

    def close(self) -> None:
        self.worlds.close()

    def get_images(self) -> Sequence[Array | None]:
        return list(self.worlds.render())

    def _chosen_worlds(self, indices: VecEnvIndices) -> Iterable[int]:
        if indices is None:
            return range(self.num_envs)
        return [indices] if isinstance(indices, int) else indices

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "np_random_seed":
            seeds = self.worlds.get_attr(attr_name)
            return [seeds[world] for world in self._chosen_worlds(indices)]
        own = f"single_{attr_name}" if attr_name.endswith("_space") else attr_name
        return [getattr(self.worlds, own) for _ in self._chosen_worlds(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._chosen_worlds(indices)) != set(range(self.num_envs)):
            raise ValueError(f"the worlds of a native batch share one value of {attr_name}")
        self.worlds.set_attr(attr_name, [value] * self.num_envs)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "set_wrapper_attr":  # the call that reaches an environment under SB3's wrappers
            self.set_attr(method_args[0], method_args[1], indices)
            return [True for _ in self._chosen_worlds(indices)]
        if method_name == "get_wrapper_attr":
            return self.get_attr(method_args[0], indices)
        if method_name not in ("action_masks", "render"):
            offered = "action_masks, render, get_wrapper_attr and set_wrapper_attr"
            raise AttributeError(f"a native batch offers {offered}, not {method_name}")
        rows = list(getattr(self.worlds, method_name)(*method_args, **method_kwargs))
        return rows if indices is None else [rows[world] for world in self._chosen_worlds(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Says yes for `Monitor`, whose statistics the infos carry."""
        return [wrapper_class is Monitor for _ in self._chosen_worlds(indices)]
