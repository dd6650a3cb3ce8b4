"""PPO (Schulman et al., 2017), from top to bottom: play, judge the actions, and improve the policy."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("ppo")

from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.trainable import shared_gradient
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.train.runs import sb3_checkpoints
from pocket_arcade.train.runs.actor_critic import ActorCritic
from pocket_arcade.train.runs.learner import Learner, cosine_decay, flushing_denormals
from pocket_arcade.train.runs.muon import optimizers_for
from pocket_arcade.train.runs.novelty import Novelty
from pocket_arcade.train.runs.ppo_settings import PpoSettings
from pocket_arcade.train.runs.reward_scale import RewardScale
from pocket_arcade.train.runs.self_imitation import SelfImitation


class Rollout(NamedTuple):
    """Each is [step, world, ...]."""

    inputs: Array
    allowed: Array
    actions: Array
    log_chances: Array
    rewards: Array
    ended: Array
    values: Array  # it has one more step: the state after the last
    cut_values: Array  # of the state at which an episode was truncated, and otherwise 0


@kernel
def _estimate(rewards: Array, ended: Array, values: Array, gamma: float, decay: float, out: Array) -> None:
    for step in range(len(rewards) - 1, -1, -1):
        for world in range(rewards.shape[1]):
            future = 0.0 if ended[step, world] else values[step + 1, world] + decay * out[step + 1, world]
            out[step, world] = rewards[step, world] + gamma * future - values[step, world]


def advantages(rollout: Rollout, gamma: float, gae_lambda: float) -> Array:
    """Generalised advantage estimates. A truncated episode would have gone on, so its last value counts."""
    out, rewards = np.zeros_like(rollout.values), rollout.rewards + gamma * rollout.cut_values
    _estimate(rewards, rollout.ended, rollout.values, float(gamma), float(gae_lambda), out)
    return out[:-1]


class PpoLearner(Learner[PpoSettings]):
    settings_class = PpoSettings

    def build(self) -> None:
        settings, features, batch = self.settings, self.features, self.env.batch
        self.require_room(2 * settings.worlds * settings.rollout_steps, "worlds or rollout_steps")
        if settings.self_imitation and not batch.action_count:
            raise ValueError("self_imitation needs discrete actions, and these are continuous")
        self.policy = ActorCritic(features, settings, self.seed).to(self.device)
        self.network, self.network_kind = self.policy.network, self.policy.network_kind

        self._optimizers = optimizers_for(self.policy, settings.optimizer == "muon")
        self._gradient = shared_gradient(self.policy)
        self._numpy_threads = ThreadpoolController().select(internal_api="openblas")
        self._reward_scale = RewardScale(settings.worlds, settings.gamma)
        self._self_imitation, self._novelty = SelfImitation(), Novelty(features.size * bool(settings.novelty))

        steps = settings.rollout_steps, settings.worlds
        self._rollout = Rollout(
            inputs=np.zeros((*steps, features.size), features.dtype),
            allowed=np.zeros((*steps, features.choices), np.bool_),
            actions=np.zeros((*steps, *batch.actions.shape[1:]), batch.actions.dtype),
            log_chances=np.zeros(steps, np.float32),
            rewards=np.zeros(steps, np.float32),
            ended=np.zeros(steps, np.bool_),
            values=np.zeros((steps[0] + 1, steps[1]), np.float32),
            cut_values=np.zeros(steps, np.float32),
        )

    def learn_round(self) -> dict[str, float]:
        with flushing_denormals(), self._numpy_threads.limit(limits=1):  # idle ones would spin
            rollout = self._play()
            self.steps += rollout.rewards.size
            return self._improve(rollout)

    def _play(self) -> Rollout:
        """Every world takes `rollout_steps` steps. One that ends starts a new episode at once."""
        rollout, settings = self._rollout, self.settings
        truncated, last_inputs = np.zeros_like(rollout.ended), []
        for step in range(settings.rollout_steps):
            inputs, allowed, _ = self.env.policy_input
            rollout.inputs[step], rollout.allowed[step] = inputs, True if allowed is None else allowed
            acted = self.policy.act(inputs, rollout.allowed[step])
            rollout.actions[step], rollout.log_chances[step], rollout.values[step] = acted
            outcome = self.env.step(rollout.actions[step])
            rollout.rewards[step], rollout.ended[step] = outcome.rewards, outcome.ended
            if len(outcome.cut):
                truncated[step, outcome.cut] = True
                last_inputs.append(outcome.last_inputs)

        values = self.policy.values(np.concatenate([self.env.policy_input.inputs, *last_inputs]))
        rollout.cut_values[:] = 0
        rollout.values[-1], rollout.cut_values[truncated] = np.split(values, [settings.worlds])
        if settings.normalize_rewards:
            rollout.rewards[:] /= self._reward_scale.update(rollout.rewards, rollout.ended)
        rollout.rewards[:] *= settings.reward_scale
        if settings.novelty:
            bonus = self._novelty.bonus(rollout.inputs, rollout.ended)
            rollout.rewards[:] += settings.novelty * (1 - self.progress) * bonus
        return rollout

    def _improve(self, rollout: Rollout) -> dict[str, float]:
        settings = self.settings
        edges = advantages(rollout, settings.gamma, settings.gae_lambda)
        critic_lambda = settings.gae_lambda if settings.critic_lambda is None else settings.critic_lambda
        returns = rollout.values[:-1] + advantages(rollout, settings.gamma, critic_lambda)
        edges = (edges - edges.mean()) / (edges.std() + 1e-8)
        columns = rollout.inputs, rollout.allowed, rollout.actions, rollout.log_chances, edges, returns
        samples = [torch.as_tensor(column, device=self.device).flatten(0, 1) for column in columns]

        for _ in range(settings.epochs):
            for drawn in torch.split(torch.randperm(edges.size, device=self.device), settings.batch_size):
                loss, readings = self._loss(*(column.index_select(0, drawn) for column in samples))
                self._descend(loss)
        if settings.self_imitation and (repeated := self._self_imitation.update(rollout)):
            log_chances, _, _ = self.policy(*(torch.as_tensor(part, device=self.device) for part in repeated))
            self._descend(-settings.self_imitation * log_chances.mean())
        figures = {f"train/{name}": reading.item() for name, reading in readings.items()}
        return figures | {"train/learning_rate": self.learning_rate}

    def _loss(
        self, inputs: Tensor, allowed: Tensor, actions: Tensor, old: Tensor, edges: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The clipped objective: nothing is gained by moving a probability more than `clip_range`."""
        settings = self.settings
        log_chances, entropy, values = self.policy(inputs, allowed, actions)
        ratios = (log_chances - old).exp()
        clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -torch.minimum(ratios * edges, clipped * edges).mean()
        value_loss = nn.functional.mse_loss(values, returns)
        loss = policy_loss + settings.value_weight * value_loss - self.entropy_weight * entropy
        with torch.no_grad():
            readings = {
                "policy_gradient_loss": policy_loss,
                "value_loss": value_loss,
                "entropy_loss": -entropy,
                "approx_kl": (ratios - 1 - (log_chances - old)).mean(),
                "clip_fraction": (ratios != clipped).float().mean(),
                "explained_variance": 1 - value_loss / (returns.var(correction=0) + 1e-8),
            }
        return loss, readings

    def _descend(self, loss: Tensor) -> None:
        self._gradient.zero_()
        torch.autograd.backward(loss)
        self._gradient *= (self.settings.max_grad_norm / self._gradient.norm()).clamp(max=1)
        for optimizer in self._optimizers.values():
            optimizer.param_groups[0]["lr"] = self.learning_rate
            optimizer.step()
        if self.settings.weight_decay:  # in a long run, growing weights would turn most units off for good
            for weights in self.policy.parameters():
                weights.data *= 1 - self.settings.weight_decay * self.learning_rate

    @property
    def entropy_weight(self) -> float:
        return self.settings.entropy_weight(self.progress)

    @property
    def learning_rate(self) -> float:
        return self._rate_at(self.progress)

    def _rate_at(self, progress: float) -> float:
        left = cosine_decay(progress) if self.settings.schedule == "cosine" else 1 - progress
        return self.settings.learning_rate * left

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        scale = {"reward_moments": self._reward_scale.moments} if self.settings.normalize_rewards else {}
        counts = {"novelty_counts": self._novelty.counts} if self.settings.novelty else {}
        return {"policy": self.policy, **self._optimizers, **scale, **counts}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        super().restore(sb3_checkpoints.upgraded(tensors, self.policy))
