"""Runs a Stable-Baselines3 algorithm on a `TrainingEnv`, one round at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.encoders import Encoder
from pocket_arcade.agents.networks.trainable import trainable
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import Learner, flushing_denormals
from pocket_arcade.train.runs.settings import RewardSettings
from pocket_arcade.train.runs.training_env import TrainingEnv

SettingsT = TypeVar("SettingsT", bound=RewardSettings)


class TrainingVecEnv(VecEnv):
    """With `shows_masks`, each observation ends with its mask, for an algorithm that has none."""

    def __init__(self, env: TrainingEnv, reward_scale: float, shows_masks: bool) -> None:
        self._env, self._reward_scale, self._shows_masks = env, reward_scale, shows_masks
        features, batch = env.features, env.batch
        size = features.size + features.choices * shows_masks
        acted = spaces.Discrete(features.choices) if batch.action_count else env.game.action_space
        low, high = (0, 255) if features.dtype == np.uint8 else (-np.inf, np.inf)
        super().__init__(batch.worlds, spaces.Box(low, high, (size,), features.dtype), acted)

    def reset(self) -> Array:
        inputs, allowed, _ = self._env.policy_input
        return np.hstack([inputs, allowed]) if self._shows_masks and allowed is not None else inputs

    def step_async(self, actions: Array) -> None:
        self._choices = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended, cut, last_inputs = self._env.step(self._choices)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        rewards *= self._reward_scale
        if self._shows_masks and len(cut):
            last_inputs = np.pad(last_inputs, [(0, 0), (0, self._env.features.choices)], constant_values=1)
        for world, inputs in zip(cut.tolist(), last_inputs, strict=True):
            infos[world] = {"terminal_observation": inputs, "TimeLimit.truncated": True}
        return self.reset(), rewards, ended, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        raise AttributeError(f"these worlds have no method {method_name}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the curriculum sets the options of these worlds")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self._env.close()


class Extractor(BaseFeaturesExtractor):
    """What comes before SB3's own layers: the features' encoder, if any. A mask at the end is left out."""

    def __init__(self, space: spaces.Box, encoder: Callable[[], Encoder | None], size: int) -> None:
        made = encoder()
        super().__init__(space, made.outputs if made else size)
        self.encoder, self._size = trainable(made) if made else None, size

    def forward(self, observations: Tensor) -> Tensor:
        inputs = observations[:, : self._size].float()
        return inputs if self.encoder is None else self.encoder(inputs)

    def before(self, network: nn.Module) -> nn.Module:
        """The playing network, with its weights named as in `Features.plain_network`."""
        return network if self.encoder is None else nn.Sequential(self.encoder, network)


class Sb3Learner(Learner[SettingsT]):
    """A round is one call of the model's `learn`."""

    model: Any
    round_steps: int  # of each world

    def arguments(self, shows_masks: bool = False) -> dict[str, Any]:
        """What every algorithm's constructor takes."""
        settings = self.settings
        return {
            "env": TrainingVecEnv(self.env, settings.reward_scale, shows_masks),
            "learning_rate": lambda _: self.learning_rate,  # SB3 would count progress within one round
            "batch_size": settings.batch_size,
            "gamma": settings.gamma,
            "seed": self.seed,
            "device": self.device,
        }

    def extractor_arguments(self) -> dict[str, Any]:
        """For a policy that is SB3's own."""
        arguments = {"encoder": self.features.encoder, "size": self.features.size}
        return {"features_extractor_class": Extractor, "features_extractor_kwargs": arguments}

    def learn_round(self) -> dict[str, float]:
        logger = Logger(folder=None, output_formats=[])
        self.model.set_logger(logger)
        self.model.num_timesteps = self.steps
        steps = self.round_steps * self.settings.worlds
        with flushing_denormals():
            self.model.learn(steps, log_interval=None, reset_num_timesteps=False)
        self.steps = self.model.num_timesteps
        logger.name_to_value.pop("train/n_updates", None)  # SB3 counts them from the latest resume
        return {name: float(value) for name, value in logger.name_to_value.items()}

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {"policy": self.model.policy, "optimizer": self.model.policy.optimizer}
