"""Plays a model that a user saved with Stable-Baselines3. Loading one runs pickled code."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import QRDQN, TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm

from pocket_arcade.agents.base import Agent, AnyEnv, batches_of, first_steps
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
    def __init__(self, path: Path, env: AnyEnv) -> None:
        super().__init__(env)
        try:
            with zipfile.ZipFile(path) as archive:
                algorithm = _ALGORITHMS[json.loads(archive.read("data"))["policy_class"]["__module__"]]
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
            raise ValueError(
                f"{path}: this is not a saved SB3 model with one of SB3's own policies"
            ) from None
        # One world and no seed: loading then builds only small buffers, and seeds no global generator.
        self._model: Any = algorithm.load(path, device="cpu", seed=None, n_envs=1, buffer_size=1)
        game = batches_of(env)[0].game
        observed = getattr(env, "single_observation_space", env.observation_space)
        own = self._model.observation_space.shape or ()
        # SB3 moves a picture's channels to the front, so shapes are compared in any order.
        if sorted(own) != sorted(observed.shape or ()) or self._model.action_space != game.action_space:
            raise ValueError(f"{path}: the model was trained on other observations or actions than these")
        self.memory = "an LSTM" if algorithm is RecurrentPPO else "none"
        self.reset()

    def reset(self) -> None:
        self._lstm_memory = None

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        masking = {"action_masks": masks} if isinstance(self._model, MaskablePPO) else {}
        actions, self._lstm_memory = self._model.predict(
            observations, self._lstm_memory, first_steps(self._env), deterministic=True, **masking
        )
        return np.asarray(actions)
