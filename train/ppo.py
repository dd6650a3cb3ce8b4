"""PPO: SB3's MaskablePPO on the game's own network, or stock PPO where actions are continuous."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("ppo")

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from torch import Tensor, nn

from pocket_arcade.agents.networks.trainable import fast_precision, initialise_orthogonally, trainable
from pocket_arcade.agents.policies.card import MAX_LAYERS, MAX_UNITS
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.batched_ppo import BatchedPPO
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.sb3_learner import RewardSettings, Sb3Learner
from pocket_arcade.train.runs.self_imitation import SelfImitation


@dataclass(frozen=True)
class RolloutSettings(RewardSettings):
    """What PPO has, with or without an LSTM."""

    rollout_steps: Annotated[int, Option("The steps of each world between two updates.", 2, 100_000)] = 32
    epochs: Annotated[int, Option("The passes over each rollout.", 1, 100)] = 2
    gae_lambda: Annotated[
        float, Option("Advantages come from real returns at 1, and from the critic alone at 0.", 0, 1)
    ] = 0.9
    clip_range: Annotated[
        float, Option("How far an update may move a probability, as a share of it.", 0.001, 10)
    ] = 0.2
    entropy: Annotated[float, Option("The weight of the entropy bonus at the start.", 0, 1)] = 0.01
    final_entropy: Annotated[float, Option("The weight of the entropy bonus at the end.", 0, 1)] = 0.0
    value_weight: Annotated[float, Option("The weight of the critic's loss.", 0, 1000)] = 0.5
    max_grad_norm: Annotated[float, Option("Longer gradients are shortened to this.", 0.001, 1000)] = 0.5

    def ppo_arguments(self) -> dict[str, Any]:
        """The settings under SB3's names."""
        samples = self.worlds * self.rollout_steps
        if samples % min(self.batch_size, samples) == 1:
            raise ValueError("batch_size leaves a last batch of one sample, which has no spread; change it")
        return {
            "batch_size": min(self.batch_size, samples),
            "n_steps": self.rollout_steps,
            "n_epochs": self.epochs,
            "gae_lambda": self.gae_lambda,
            "clip_range": self.clip_range,
            "vf_coef": self.value_weight,
            "max_grad_norm": self.max_grad_norm,
        }

    def entropy_weight(self, progress: float) -> float:
        return self.entropy + (self.final_entropy - self.entropy) * progress


@dataclass(frozen=True)
class Settings(RolloutSettings):
    critic_layers: Annotated[
        list[int],
        Option(
            "The layers of a separate critic. With none, it shares the actor's.", 1, MAX_UNITS, MAX_LAYERS
        ),
    ] = field(default_factory=list)
    bfloat16: Annotated[
        bool, Option("Whether layers run in bfloat16, which is faster. A CPU without it ignores this.")
    ] = False
    self_imitation: Annotated[
        float, Option("The weight of repeating the discrete actions that led to an unexpected reward.", 0, 10)
    ] = 0.0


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
        """Log probabilities as [choice, world], the layout that a softmax is fastest on, and values."""
        with fast_precision(inputs.device, self._bfloat16):
            outputs = self.network(inputs)
            values = outputs[:, -1:] if self.critic is None else self.critic(inputs)
        scores = outputs[:, :-1]
        if masks is not None:
            scores = scores.where(
                torch.as_tensor(masks, dtype=torch.bool, device=inputs.device), MASKED_SCORE
            )
        return scores.T.contiguous().log_softmax(dim=0), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        if deterministic:
            choices = log_chances.argmax(dim=0)
        else:
            passed = log_chances.softmax(dim=0).cumsum(dim=0)
            choices = (passed < (1 - torch.rand_like(passed[-1])) * passed[-1]).sum(dim=0)
        return choices, values, log_chances.gather(0, choices[None])[0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        entropy = -(log_chances.softmax(dim=0) * log_chances).sum(dim=0)
        return values, log_chances.gather(0, actions[None])[0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._judge(obs)[1]


class PpoLearner(Sb3Learner[Settings]):
    settings_class = Settings

    def build(self) -> None:
        settings = self.settings
        self.require_room(2 * settings.worlds * settings.rollout_steps, "worlds or rollout_steps")
        self.round_steps = settings.rollout_steps
        arguments = self.arguments() | settings.ppo_arguments()
        if self.env.batch.action_count:
            self.network = trainable(self.features.network(settings.layers)).apply(initialise_orthogonally)
            critic = None
            if settings.critic_layers:
                critic = trainable(self.features.plain_network(settings.critic_layers, 1))
                critic.apply(initialise_orthogonally)
            policy = {"network": self.network, "critic": critic, "bfloat16": settings.bfloat16}
            self.model = BatchedPPO(NetworkPolicy, policy_kwargs=policy, **arguments)
            arguments["env"].future_value = self._future_value
            self._self_imitation = SelfImitation(settings.self_imitation)
        elif settings.self_imitation:
            raise ValueError("self_imitation needs discrete actions, and these are continuous")
        else:
            sizes = {"pi": settings.layers, "vf": settings.critic_layers or settings.layers}
            shape = {"net_arch": sizes, "activation_fn": nn.ReLU} | self.extractor_arguments()
            self.model = PPO("MlpPolicy", policy_kwargs=shape, **arguments)
            actor = nn.Sequential(*self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net)
            self.network = self.model.policy.features_extractor.before(actor)
            self.network_kind = "mlp"

    def learn_round(self) -> dict[str, float]:
        self.model.ent_coef = self.settings.entropy_weight(self.progress)
        readings = super().learn_round()
        if self.settings.self_imitation:
            self._self_imitation.learn(self.model.policy, self.model.rollout_buffer)
        return readings

    @torch.no_grad()
    def _future_value(self, inputs: Array) -> Array:
        values = self.model.policy.predict_values(torch.as_tensor(inputs, device=self.device))
        return np.asarray(self.settings.gamma * values[:, 0].cpu().numpy())
