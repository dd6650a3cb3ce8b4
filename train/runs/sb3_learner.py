"""Runs a Stable-Baselines3 algorithm on practice worlds, one round at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import Learner
from pocket_arcade.train.runs.settings import CommonSettings, setting
from pocket_arcade.train.runs.training_env import TrainingEnv


@dataclass(frozen=True)
class RewardSettings(CommonSettings):
    gamma: float = setting(0.99)  # the discount
    reward_scale: float = setting(1.0, 0, 1000)  # networks learn values of about 1 best


@dataclass(frozen=True)
class ReplaySettings(RewardSettings):
    worlds: int = setting(64, 1, 65_536)
    batch_size: int = setting(256, 2, 1_000_000)
    buffer_size: int = setting(100_000, 1, 10**9)  # steps kept for replay; checkpoints leave them out
    warm_up_steps: int = setting(2000, 0, 10**9)  # played before learning, also after resuming
    gradient_steps: int = setting(1, 1, 1000)  # after each step of all the worlds
    lookahead: int = setting(3, 1, 100)  # steps of real reward in a target


SettingsT = TypeVar("SettingsT", bound=RewardSettings)
REPLAY_ROUND = 16  # steps of each world


class TrainingVecEnv(VecEnv):
    """With `shows_masks`, each observation ends with its mask, for an algorithm that has none."""

    # SB3 values each truncated episode's future in a pass of its own. Given this, one pass serves them all.
    future_value: Callable[[Array], Array] | None = None

    def __init__(self, practice: TrainingEnv, reward_scale: float, shows_masks: bool) -> None:
        self._practice, self._reward_scale, self._shows_masks = practice, reward_scale, shows_masks
        features, batch = practice.features, practice.batch
        size = features.size + features.choices * shows_masks
        acted = spaces.Discrete(features.choices) if batch.action_count else practice.game.action_space
        super().__init__(batch.worlds, spaces.Box(-np.inf, np.inf, (size,), np.float32), acted)

    def reset(self) -> Array:
        inputs, allowed, _ = self._practice.sight
        return np.hstack([inputs, allowed]) if self._shows_masks and allowed is not None else inputs

    def step_async(self, actions: Array) -> None:
        self._choices = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended, cut, last_inputs = self._practice.step(self._choices)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        rewards *= self._reward_scale
        if self.future_value is not None and len(cut):
            rewards[cut] += self.future_value(last_inputs)
            return self.reset(), rewards, ended, infos
        if self._shows_masks and len(cut):
            last_inputs = np.pad(
                last_inputs, [(0, 0), (0, self._practice.features.choices)], constant_values=1
            )
        for world, inputs in zip(cut.tolist(), last_inputs, strict=True):
            infos[world] = {"terminal_observation": inputs, "TimeLimit.truncated": True}
        return self.reset(), rewards, ended, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        return {"action_masks": self._practice.sight.allowed}[method_name]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("practice worlds are set through their aids")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """TrainingEnv worlds hold no window and no thread."""


class Sb3Learner(Learner[SettingsT]):
    model: Any
    round_steps: int  # of each world

    def arguments(self, shows_masks: bool = False) -> dict[str, Any]:
        """What every algorithm's constructor takes."""
        settings = self.settings
        return {
            "env": TrainingVecEnv(self.practice, settings.reward_scale, shows_masks),
            "learning_rate": lambda _: self.learning_rate,  # SB3 would count progress within one round
            "batch_size": settings.batch_size,
            "gamma": settings.gamma,
            "seed": self.seed,
            "device": self.device,
        }

    def replay_arguments(self, settings: ReplaySettings) -> dict[str, Any]:
        self.require_room(2 * settings.buffer_size + settings.batch_size, "buffer_size")
        self.round_steps = REPLAY_ROUND
        return {
            "buffer_size": settings.buffer_size,
            "learning_starts": self.steps + settings.warm_up_steps,
            "train_freq": 1,
            "gradient_steps": settings.gradient_steps,
            "n_steps": settings.lookahead,
        }

    def learn_round(self) -> dict[str, float]:
        logger = Logger(folder=None, output_formats=[])
        self.model.set_logger(logger)
        self.model.num_timesteps = self.steps
        self.model.learn(
            self.round_steps * self.settings.worlds, log_interval=None, reset_num_timesteps=False
        )
        self.steps = self.model.num_timesteps
        logger.name_to_value.pop("train/n_updates", None)  # SB3 counts them from the latest resume
        return {name: float(value) for name, value in logger.name_to_value.items()}

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {"policy": self.model.policy, "optimizer": self.model.policy.optimizer}
