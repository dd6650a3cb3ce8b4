"""A game with the rewards that the shipped agents were trained on."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.agents.aids.shaping import Shaping, shaping_class
from pocket_arcade.agents.aids.wrapper_base import NativeWrapper, batch_of_single
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.loop import Transition
from pocket_arcade.envs.core.options import checked_options, declared_options, refuse_unknown
from pocket_arcade.envs.core.state import Array


def _make_shaping(batch: Batch[Any], settings: dict[str, Any]) -> Shaping[Any, Any]:
    kind = shaping_class(batch.game)
    refuse_unknown("setting", settings, declared_options(kind))
    return kind(batch.game, batch.worlds, **checked_options(kind, settings))


class ShapedReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds the bonus that the shipped agents were trained with. Keywords are the shaping's settings.

    Where a recipe's `aids` change a setting from its default, pass that value too.

    A step's `info` gains "bonus", the part of the reward that was added, and "ends_return", which is True
    where our trainers treat the step as the last of an episode, though play goes on.
    """

    def __init__(self, env: gym.Env[Any, Any], **settings: Any) -> None:
        self._batch = batch_of_single(env)
        self._shaping = _make_shaping(self._batch, settings)
        gym.utils.RecordConstructorArgs.__init__(self, **settings)
        gym.Wrapper.__init__(self, env)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._shaping.begin(self._batch.state, self._batch.everyone)
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        state, was_over = self._batch.state, self._batch.ended()[0]
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = 0.0 if was_over else float(np.sum(self._shaping.bonus(state)))
        info |= {"bonus": bonus, "ends_return": bool(np.any(self._shaping.ends_return(state)))}
        return observation, float(reward) + bonus, terminated, truncated, info

    def action_masks(self) -> Array:
        """True for each action that may be taken."""
        return np.asarray(self.env.get_wrapper_attr("action_masks")())


class VectorShapedReward(NativeWrapper):
    """`ShapedReward` for the native batch of `make_vec`, in any autoreset mode."""

    def __init__(self, env: VectorEnv[Any, Any, Any], **settings: Any) -> None:
        super().__init__(env)
        self._shaping = _make_shaping(self._native.batch, settings)
        self._added: dict[str, Array] = {}
        self._native.loop.watchers.append(self._watch)

    def _watch(self, transition: Transition) -> None:
        """Sees the state that a step left, before any world is reset within that step."""
        state, stepped = self._native.batch.state, ~self._restarted()
        self._added = {
            "bonus": np.where(stepped, self._shaping.bonus(state), 0.0),
            "_bonus": stepped,
            "ends_return": stepped & self._shaping.ends_return(state),
            "_ends_return": stepped.copy(),
        }

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._shaping.begin(self._native.batch.state, self._restarted())
        return result

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        self._shaping.begin(self._native.batch.state, self._restarted())
        if "final_info" in infos:
            ended = infos["_final_info"]
            for name, values in self._added.items():
                infos["final_info"][name] = np.where(ended, values, values.dtype.type(0))
        return observations, rewards + self._added["bonus"], terminated, truncated, infos | self._added
