"""Plays a user's Stable-Baselines3 model, live or from its file. Loading one runs pickled code."""

import json
import os
import zipfile
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import QRDQN, TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecNormalize

from pocket_arcade.agents.policies.base import Agent, AnyEnv, first_steps
from pocket_arcade.agents.policies.catalog import id_of
from pocket_arcade.agents.policies.sb3_statistics import statistics_for
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.observation import make_observation, observation_kinds
from pocket_arcade.envs.core.state import Array

# A2C shares PPO's policies, and DDPG shares TD3's.
_ALGORITHMS: dict[str, type[BaseAlgorithm]] = {
    "stable_baselines3.common.policies": PPO,
    "stable_baselines3.dqn.policies": DQN,
    "stable_baselines3.sac.policies": SAC,
    "stable_baselines3.td3.policies": TD3,
    "sb3_contrib.common.maskable.policies": MaskablePPO,
    "sb3_contrib.common.recurrent.policies": RecurrentPPO,
    "sb3_contrib.qrdqn.policies": QRDQN,
    "sb3_contrib.tqc.policies": TQC,
}


class Sb3Agent(Agent):
    def __init__(
        self, model: Any, env: AnyEnv, vec_normalize: str | os.PathLike[str] | None, path: Path | None
    ) -> None:
        super().__init__(env)
        place = path or f"this {type(model).__name__}"
        self._model, self._statistics = model, statistics_for(model, vec_normalize, path, id_of(env), place)
        given = getattr(env, "single_observation_space", env.observation_space)
        self._channels_first = False
        if self._statistics is not None:
            scaled = self._statistics.observation_space
            if not _covers(model.observation_space, scaled):
                raise ValueError(
                    f"{place} was trained on observations of shape {model.observation_space.shape}, and "
                    f"these VecNormalize statistics are for others, of shape {scaled.shape}"
                )
            self._channels_first = is_image_space(given) and scaled.shape != given.shape
            given = _normalized(given, self._statistics)
        _require_fit(model, given, env, place)
        self.memory = "an LSTM" if isinstance(model, RecurrentPPO) else "none"
        self.reset()

    def reset(self) -> None:
        self._lstm_memory = None

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        masks = {"action_masks": info.get("action_mask")} if isinstance(self._model, MaskablePPO) else {}
        if self._statistics is not None:
            obs = self._statistics.normalize_obs(np.moveaxis(obs, -1, -3) if self._channels_first else obs)
        actions, self._lstm_memory = self._model.predict(
            obs, self._lstm_memory, first_steps(self._env), deterministic=True, **masks
        )
        return actions if np.ndim(actions) else int(actions)


def load_model(path: Path) -> BaseAlgorithm:
    try:
        with zipfile.ZipFile(path) as archive:
            algorithm = _ALGORITHMS[json.loads(archive.read("data"))["policy_class"]["__module__"]]
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise ValueError(f"{path}: this is not a saved SB3 model with one of SB3's own policies") from None
    # One world and no seed: loading then builds only small buffers, and seeds no global generator.
    return algorithm.load(path, device="cpu", seed=None, n_envs=1, buffer_size=1)


def _normalized(space: Any, statistics: VecNormalize) -> Any:
    """The space that `VecNormalize` makes of one. It gives new bounds to pictures alone."""
    if isinstance(space, spaces.Dict):
        keys = statistics.norm_obs_keys or ()
        return spaces.Dict(
            {k: _normalized(part, statistics) if k in keys else part for k, part in space.items()}
        )
    if not is_image_space(space):
        return space
    moved = (space.shape[-1], *space.shape[:-1])
    shape = moved if statistics.observation_space.shape == moved else space.shape
    return spaces.Box(-statistics.clip_obs, statistics.clip_obs, shape, np.float32)


def _shape(space: Any) -> Any:
    """SB3 moves a picture's channels to the front, so a picture's sides count in any order."""
    return sorted(space.shape) if is_image_space(space) else space.shape


def _bounds(space: Any) -> tuple[Array, Array]:
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    if is_image_space(space):
        return np.array(0), np.array(255)
    return space.low, space.high


def _covers(trained: Any, given: Any) -> bool:
    """Whether every observation of the space `given` is one that the model could have been trained on."""
    if isinstance(trained, spaces.Dict) and isinstance(given, spaces.Dict):
        return set(trained) == set(given) and all(_covers(trained[key], given[key]) for key in given)
    if not all(isinstance(space, spaces.Box | spaces.MultiDiscrete) for space in (trained, given)):
        return bool(trained == given)
    if _shape(trained) != _shape(given):
        return False
    (low, high), (given_low, given_high) = _bounds(trained), _bounds(given)
    return bool((low <= given_low).all() and (given_high <= high).all())


def _kinds_that_match(trained: Any, env: AnyEnv) -> dict[str, Any]:
    """The ways to ask for exactly the space that a model was trained on."""
    game = copy(batches_of(env)[0].game)
    if is_image_space(trained) and 32 <= max(trained.shape) <= 256:
        game.common = replace(game.common, observation_size=max(trained.shape))
    known = {
        "the wrapper gymnasium.wrappers:FlattenObservation": spaces.flatten_space(game.observation_space)
    }
    for kind in observation_kinds(game):
        if kind != "pixels" or is_image_space(trained):
            size = f" and observation_size={game.common.observation_size}" * (kind == "pixels")
            known[f"observation={kind}{size}"] = make_observation(game, kind).space
    return {way: space for way, space in known.items() if _covers(trained, space) and _covers(space, trained)}


def _require_fit(model: Any, given: Any, env: AnyEnv, place: object) -> None:
    trained, actions = model.observation_space, model.action_space
    if actions != (wanted := getattr(env, "single_action_space", env.action_space)):
        raise ValueError(f"{place} was trained on other actions, {actions}, than these, {wanted}")
    if _covers(trained, given) and _covers(given, trained):
        return
    ways = _kinds_that_match(trained, env)
    if _covers(trained, given) and not any(way.startswith("observation") for way in ways):
        return
    cure = (
        f"it fits {' or '.join(ways)}" if ways else "give the options and wrappers that it was trained with"
    )
    raise ValueError(
        f"{place} was trained on other observations, of shape {trained.shape}, than these, "
        f"of shape {given.shape}; {cure}"
    )
