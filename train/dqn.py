"""DQN: SB3's, with masks in its choices and its targets, and with each world exploring on its own."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("dqn")

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from pocket_arcade.agents.torch_networks import trainable
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.sb3_learner import ReplaySettings, Sb3Learner
from pocket_arcade.train.runs.settings import setting


@dataclass(frozen=True)
class Settings(ReplaySettings):
    play: str = setting("greedy", choices=("greedy",))  # values are no probabilities to sample from
    target_interval: int = setting(5000, 1, 10**9)  # steps between copies to the target network
    exploring_share: float = setting(0.2, 0.001, 1)  # of the run, over which random choices fall from all
    final_exploration: float = setting(0.03)  # to this share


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
    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> Any:
        with torch.no_grad():
            values: Array = self.q_net(torch.as_tensor(self._last_obs, device=self.device)).cpu().numpy()
        lots = np.random.random(values.shape) + (values > MASKED_SCORE)
        exploring = np.random.random(n_envs) < self.exploration_schedule(self._current_progress_remaining)
        choices = np.where(exploring, lots.argmax(axis=1), values.argmax(axis=1))
        return choices, choices


class DqnLearner(Sb3Learner[Settings]):
    settings_class = Settings

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        discrete = isinstance(game.action_space, spaces.Discrete)
        return None if discrete else "it needs discrete actions, and these are continuous; try sac"

    def build(self) -> None:
        settings, features = self.settings, self.features
        policy = {
            "make_values": lambda: MaskedValues(
                trainable(features.network(settings.layers)), features.choices
            )
        }
        self.model = MaskedDQN(
            MaskedPolicy,
            policy_kwargs=policy,
            target_update_interval=max(settings.target_interval, settings.worlds),
            **self.replay_arguments(settings),
            **self.arguments(shows_masks=True),
        )
        self.model._n_calls = self.steps // settings.worlds  # times the copies to the target network
        self.model.exploration_schedule = lambda _: np.interp(
            self.progress, [0, settings.exploring_share], [1, settings.final_exploration]
        )
        self.network = self.model.q_net.q_net.network


LEARNER = DqnLearner
