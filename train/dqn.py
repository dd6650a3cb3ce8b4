"""DQN: SB3's, with masks in its choices and its targets, and with each world exploring on its own."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("dqn")

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from pocket_arcade.agents.networks.trainable import trainable
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.sb3_learner import Sb3Learner
from pocket_arcade.train.runs.settings import MAX_STEPS, BatchSize, GreedyPlay, RewardSettings, Worlds

REPLAY_ROUND = 16  # steps of each world


@dataclass(frozen=True)
class ReplaySettings(RewardSettings):
    """What DQN and SAC have."""

    worlds: Worlds = 64
    batch_size: BatchSize = 256
    buffer_size: Annotated[
        int, Option("The steps that are kept for replay. Checkpoints leave them out.", 1, 10**9)
    ] = 100_000
    warm_up_steps: Annotated[
        int, Option("The steps that are played before learning starts, also after resuming.", 0, 10**9)
    ] = 2000
    gradient_steps: Annotated[int, Option("The gradient steps after each step of the worlds.", 1, 1000)] = 1
    lookahead: Annotated[
        int, Option("The n of n-step returns: steps of real reward in a target.", 1, 100)
    ] = 3

    def replay_arguments(self) -> dict[str, Any]:
        """The settings under SB3's names."""
        return {
            "buffer_size": self.buffer_size,
            "train_freq": 1,
            "gradient_steps": self.gradient_steps,
            "n_steps": self.lookahead,
        }


@dataclass(frozen=True)
class Settings(ReplaySettings):
    play: GreedyPlay = "greedy"
    target_interval: Annotated[int, Option("The steps between copies to the target network.", 1, 10**9)] = (
        5000
    )
    exploring_share: Annotated[
        float, Option("The share of the run over which epsilon falls from 1 to its last value.", 0.001, 1)
    ] = 0.2
    final_exploration: Annotated[float, Option("The last epsilon: the share of random actions.", 0, 1)] = 0.03


class MaskedValues(nn.Module):
    """Observations end with their mask, so the replay buffer keeps it and the targets respect it."""

    def __init__(self, network: nn.Module, choices: int) -> None:
        super().__init__()
        self.network, self._choices = network, choices

    def forward(self, observations: Tensor) -> Tensor:
        inputs, allowed = observations[:, : -self._choices], observations[:, -self._choices :]
        outputs: Tensor = self.network(inputs)
        # The network's last column is the state's value, so its scores need only learn each choice's edge.
        values = outputs[:, :-1] + outputs[:, -1:]
        return values.masked_fill((allowed == 0) & allowed.any(dim=1, keepdim=True), MASKED_SCORE)


class MaskedPolicy(DQNPolicy):
    def __init__(self, observed: Any, actions: Any, schedule: Any, make_values: Any) -> None:
        self._make_values = make_values
        super().__init__(observed, actions, schedule, net_arch=[], optimizer_kwargs={"fused": True})

    def make_q_net(self) -> QNetwork:
        q_network = super().make_q_net()
        q_network.q_net = self._make_values()
        return q_network


class MaskedDQN(DQN):
    """SB3's own warm-up would play illegal actions, and its timer for the target restarts on resuming.

    So both are turned off, and `train` does their work.
    """

    def __init__(self, first_update: int, target_interval: int, **arguments: Any) -> None:
        super().__init__(MaskedPolicy, learning_starts=0, target_update_interval=MAX_STEPS, **arguments)
        self._first_update, self._target_period = first_update, max(target_interval // self.n_envs, 1)

    @torch.no_grad()
    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Array, None]:
        values: Array = self.q_net(torch.as_tensor(observation, device=self.device)).cpu().numpy()
        lots = np.random.random(values.shape) + (values > MASKED_SCORE)  # a legal action always wins the draw
        exploring = np.random.random(len(values)) < (0 if deterministic else self.exploration_rate)
        return np.where(exploring, lots.argmax(axis=1), values.argmax(axis=1)), None

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if self.num_timesteps // self.n_envs % self._target_period == 0:
            self.q_net_target.load_state_dict(self.q_net.state_dict())
        if self.num_timesteps > self._first_update:
            super().train(gradient_steps, batch_size)


class DqnLearner(Sb3Learner[Settings]):
    settings_class = Settings

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        discrete = isinstance(game.action_space, spaces.Discrete)
        return None if discrete else "it needs discrete actions, and these are continuous; try sac"

    def build(self) -> None:
        settings, features = self.settings, self.features

        def make_values() -> MaskedValues:
            return MaskedValues(trainable(features.network(settings.layers)), features.choices)

        self.require_room(2 * settings.buffer_size + settings.batch_size, "buffer_size")
        self.round_steps = REPLAY_ROUND
        self.model = MaskedDQN(
            self.steps + settings.warm_up_steps,
            settings.target_interval,
            policy_kwargs={"make_values": make_values},
            **settings.replay_arguments(),
            **self.arguments(shows_masks=True),
        )
        self.network = self.model.q_net.q_net.network

    def learn_round(self) -> dict[str, float]:
        settings = self.settings
        epsilon = np.interp(self.progress, [0, settings.exploring_share], [1, settings.final_exploration])
        self.model.exploration_rate, self.model.exploration_schedule = epsilon, lambda _: epsilon
        return super().learn_round()
