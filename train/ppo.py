"""PPO: SB3's MaskablePPO on the game's own network, or stock PPO where actions are continuous."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("ppo")

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from torch import Tensor, nn

from pocket_arcade.agents.torch_networks import fast_precision, initialise_orthogonally, trainable
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.sb3_learner import RewardSettings, Sb3Learner
from pocket_arcade.train.runs.settings import setting


@dataclass(frozen=True)
class RolloutSettings(RewardSettings):
    rollout_steps: int = setting(32, 2, 100_000)  # of each world, between updates
    epochs: int = setting(2, 1, 100)  # passes over a rollout
    gae_lambda: float = setting(0.9)  # 1 trusts real returns, and 0 the critic
    clip_range: float = setting(0.2, 0.001, 10)  # how far an update may move a probability, as a ratio
    entropy: float = setting(0.01)  # the weight of the bonus for keeping choices open, at the start
    final_entropy: float = setting(0.0)  # and at the end
    value_weight: float = setting(0.5, 0, 1000)  # of the critic's loss
    max_grad_norm: float = setting(0.5, 0.001, 1000)


@dataclass(frozen=True)
class Settings(RolloutSettings):
    critic_layers: list[int] = setting([])  # of a separate critic; with none it shares the actor's layers
    bfloat16: bool = setting(False)  # faster for wide layers; ignored on a CPU without it


SettingsT = TypeVar("SettingsT", bound=RolloutSettings)


class OnPolicyLearner(Sb3Learner[SettingsT]):
    def rollout_arguments(self, shows_masks: bool = False) -> dict[str, Any]:
        settings = self.settings
        samples = settings.worlds * settings.rollout_steps
        self.require_room(2 * samples, "worlds or rollout_steps")
        if samples % min(settings.batch_size, samples) == 1:
            raise ValueError("batch_size leaves a last batch of one sample, which has no spread; change it")
        self.round_steps = settings.rollout_steps
        return self.arguments(shows_masks) | {
            "batch_size": min(settings.batch_size, samples),
            "n_steps": settings.rollout_steps,
            "n_epochs": settings.epochs,
            "gae_lambda": settings.gae_lambda,
            "clip_range": settings.clip_range,
            "vf_coef": settings.value_weight,
            "max_grad_norm": settings.max_grad_norm,
        }

    def learn_round(self) -> dict[str, float]:
        first, last = self.settings.entropy, self.settings.final_entropy
        self.model.ent_coef = first + (last - first) * self.progress
        return super().learn_round()


class NetworkPolicy(MaskableActorCriticPolicy):
    """What MaskablePPO asks of a policy, from one pass through our network and one softmax."""

    def __init__(
        self,
        observed: Any,
        actions: Any,
        schedule: Any,
        network: nn.Module,
        critic: nn.Module | None,
        bfloat16: bool,
    ) -> None:
        super().__init__(observed, actions, schedule, net_arch=[], ortho_init=False)
        del self.action_net, self.value_net
        self.network, self.critic, self._bfloat16 = network, critic, bfloat16
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-5, fused=True)

    def _judge(self, inputs: Tensor, masks: Any = None) -> tuple[Tensor, Tensor]:
        """Each choice's log probability, and the state's value."""
        with fast_precision(inputs.device, self._bfloat16):
            outputs = self.network(inputs)
            values = outputs[:, -1:] if self.critic is None else self.critic(inputs)
        scores = outputs[:, :-1]
        if masks is not None:
            scores = scores.masked_fill(torch.as_tensor(masks, device=inputs.device) == 0, MASKED_SCORE)
        return scores.log_softmax(dim=1), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        gumbel_noise = -(-torch.rand_like(log_chances).clamp_min(1e-20).log()).log()
        choices = (log_chances if deterministic else log_chances + gumbel_noise).argmax(dim=1)
        return choices, values, log_chances.gather(1, choices[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        entropy = -(log_chances.softmax(dim=1) * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._judge(obs)[1]


class PpoLearner(OnPolicyLearner[Settings]):
    settings_class = Settings

    def build(self) -> None:
        settings, arguments = self.settings, self.rollout_arguments()
        if self.practice.batch.action_count:
            self.network = trainable(self.features.network(settings.layers)).apply(initialise_orthogonally)
            critic = None
            if settings.critic_layers:
                critic = trainable(self.features.plain_network(settings.critic_layers, 1))
                critic.apply(initialise_orthogonally)
            policy = {"network": self.network, "critic": critic, "bfloat16": settings.bfloat16}
            self.model = MaskablePPO(NetworkPolicy, policy_kwargs=policy, **arguments)
            arguments["env"].future_value = self._future_value
        else:
            sizes = {"pi": settings.layers, "vf": settings.critic_layers or settings.layers}
            self.model = PPO(
                "MlpPolicy", policy_kwargs={"net_arch": sizes, "activation_fn": nn.ReLU}, **arguments
            )
            self.network = nn.Sequential(
                *self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net
            )
            self.network_kind = "mlp"

    @torch.no_grad()
    def _future_value(self, inputs: Array) -> Array:
        values = self.model.policy.predict_values(torch.as_tensor(inputs, device=self.device))
        return np.asarray(self.settings.gamma * values[:, 0].cpu().numpy())


LEARNER = PpoLearner
