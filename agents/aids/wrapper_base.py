"""What the wrappers share."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv


def batch_of_single(env: gym.Env[Any, Any]) -> Batch[Any]:
    if not isinstance(env.unwrapped, ArcadeEnv):
        raise ValueError("this wrapper takes an id of ours from gym.make; for make_vec, use its Vector twin")
    return env.unwrapped.batch


class NativeWrapper(VectorWrapper):
    """Wraps the native batch, and passes on the calls that Gymnasium's vector wrappers hide."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(env.unwrapped, ArcadeVectorEnv):
            raise ValueError(
                "a Vector wrapper takes the native batch of make_vec; wrap single ones one by one"
            )
        super().__init__(env)
        self._native: ArcadeVectorEnv[Any] = env.unwrapped

    def _restarted(self) -> Array:
        return np.asarray(self._native.batch.state.episodes.steps == 0)

    def action_masks(self) -> Array:
        """One row per world: True for each action that may be taken."""
        inner: Any = self.env
        while not hasattr(inner, "action_masks"):
            inner = inner.env
        return np.asarray(inner.action_masks())

    def set_attr(self, name: str, values: Any) -> None:
        """Changes an adjustable option, which all the worlds share."""
        self._native.set_attr(name, values)
