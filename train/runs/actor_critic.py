"""PPO's policy and critic: a softmax over the legal actions, or a Gaussian where actions are continuous."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.distributions import Normal

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.agents.networks.trainable import fast_precision, initialise_orthogonally, trainable
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.ppo_settings import PpoSettings

LONG_ROW = 16  # with fewer choices, torch's softmax is much faster down columns


@kernel
def _draw(scores: Array, allowed: Array, lots: Array, totals: Array, actions: Array, logs: Array) -> None:
    for world in range(len(actions)):
        row, legal, top, total = scores[world], allowed[world], np.float32(-np.inf), np.float32(0)
        for choice in range(len(legal)):
            top = max(top, row[choice]) if legal[choice] else top
        for choice in range(len(legal)):
            if legal[choice]:
                total += np.exp(row[choice] - top)
            totals[choice] = total
        action = 0
        for choice in range(len(legal) - 1):
            action += totals[choice] <= lots[world] * total
        actions[world], logs[world] = action, row[action] - top - np.log(total)


def draw(scores: Array, allowed: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """For each world, a draw from the softmax of its legal scores, and the logarithm of its chance."""
    worlds, choices = allowed.shape
    actions, log_chances = np.empty(worlds, np.int64), np.empty(worlds, np.float32)
    _draw(scores, allowed, rng.random((worlds,)), np.empty(choices, np.float32), actions, log_chances)
    return actions, log_chances


class ActorCritic(nn.Module):
    """The value is the network's last output, unless the critic has layers of its own."""

    def __init__(self, features: Features[Any], settings: PpoSettings, seed: int) -> None:
        super().__init__()
        self._choices, self._bfloat16, self._rng = (
            features.choices,
            settings.bfloat16,
            np.random.default_rng(seed),
        )
        self.network_kind: str = settings.network
        continuous, critic_layers = (
            not isinstance(features.game.action_space, spaces.Discrete),
            settings.critic_layers,
        )
        self.log_std = nn.Parameter(torch.zeros(features.choices)) if continuous else None
        if continuous and settings.network == "game":  # a game's own network scores discrete choices
            network = features.plain_network(settings.layers, features.choices)
            self.network_kind, critic_layers = "mlp", critic_layers or settings.layers
        else:
            network = features.network(settings.layers)
        self.network = trainable(network)
        self.critic = None
        if critic_layers:
            general = settings.network == "general"
            self.critic = trainable(
                features.network(critic_layers) if general else features.plain_network(critic_layers, 1)
            )
        self.apply(initialise_orthogonally)

    def _outputs(self, inputs: Tensor | Array) -> tuple[Tensor, Tensor]:
        inputs = torch.as_tensor(inputs, device=next(self.parameters()).device)
        with fast_precision(inputs.device, self._bfloat16):
            outputs = self.network(inputs)
            return outputs, (outputs if self.critic is None else self.critic(inputs))[:, -1]

    def forward(self, inputs: Tensor, allowed: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log probabilities of the actions, the policy's mean entropy, and the values."""
        outputs, values = self._outputs(inputs)
        scores = outputs[:, : self._choices]
        if self.log_std is not None:
            normal: Any = Normal(scores, self.log_std.exp(), validate_args=False)
            return normal.log_prob(actions.float()).sum(dim=1), normal.entropy().sum(dim=1).mean(), values
        scores = scores.where(allowed, MASKED_SCORE)
        axis = int(self._choices >= LONG_ROW)
        logs = (scores if axis else scores.T.contiguous()).log_softmax(dim=axis)
        entropy = -(logs.softmax(dim=axis) * logs).sum() / len(inputs)
        return logs.gather(axis, actions.unsqueeze(axis)).squeeze(axis), entropy, values

    @torch.no_grad()
    def act(self, inputs: Array, allowed: Array) -> tuple[Array, Array, Array]:
        """Actions that are drawn from the policy, their log probabilities, and the values."""
        outputs, values = self._outputs(inputs)
        if self.log_std is None:
            return *draw(outputs.cpu().numpy(), allowed, self._rng), values.cpu().numpy()
        normal: Any = Normal(outputs[:, : self._choices], self.log_std.exp(), validate_args=False)
        actions = normal.sample()
        return actions.cpu().numpy(), normal.log_prob(actions).sum(dim=1).cpu().numpy(), values.cpu().numpy()

    @torch.no_grad()
    def values(self, inputs: Array) -> Array:
        return self._outputs(inputs)[1].cpu().numpy()
