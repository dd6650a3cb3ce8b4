"""DAgger: the learner plays more and more of the steps, and the expert labels every state it meets."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("imitation")

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.trainable import trainable
from pocket_arcade.agents.policies.base import expert_for
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import Option
from pocket_arcade.train.runs.learner import MASKED_SCORE, Learner, descend
from pocket_arcade.train.runs.settings import BatchSize, CommonSettings, Steps, Worlds


@dataclass(frozen=True)
class Settings(CommonSettings):
    steps: Steps = 100_000  # each asks the expert, which sets the pace
    worlds: Worlds = 32
    batch_size: BatchSize = 256
    buffer_size: Annotated[
        int, Option("The labelled states that are kept. Checkpoints leave them out.", 1, 10**9)
    ] = 100_000
    gradient_steps: Annotated[int, Option("The gradient steps after each step of the worlds.", 1, 1000)] = 2
    guided_share: Annotated[
        float, Option("The share of the run over which the expert hands the play to the learner.", 0.001, 1)
    ] = 0.5
    learner_share: Annotated[
        float, Option("The share of steps that the learner plays after that. 0 is behaviour cloning.", 0, 1)
    ] = 1.0
    expert_lead: Annotated[
        int,
        Option("The expert plays this many first steps of every episode, where plans are dear.", 0, 10**6),
    ] = 0
    temperature: Annotated[
        float, Option("Under 1, an agent that samples favours the expert's likeliest action more.", 0.01, 1)
    ] = 1.0


class ImitationLearner(Learner[Settings]):
    settings_class = Settings

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        discrete = isinstance(game.action_space, spaces.Discrete)
        return None if discrete else "it learns to pick among discrete actions, and these are continuous"

    def build(self) -> None:
        settings, features = self.settings, self.features
        self.require_room(settings.buffer_size + settings.batch_size, "buffer_size")
        self.network = trainable(features.network(settings.layers)).to(self.device)
        self._optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self._expert = expert_for(self.env.game)
        self._rng = np.random.default_rng(self.seed)
        self._inputs = np.zeros((settings.buffer_size, features.size), features.dtype)
        self._allowed = np.zeros((settings.buffer_size, features.choices), np.bool_)
        self._labels = np.zeros(settings.buffer_size, np.int64)
        self._stored = 0

    def _scores(self, inputs: Any, allowed: Any) -> Tensor:
        scores: Tensor = self.network(torch.as_tensor(inputs, device=self.device))[:, :-1]
        scores = scores * self.settings.temperature  # play leaves this out, so its scores lie further apart
        return scores.masked_fill(~torch.as_tensor(allowed, device=self.device), MASKED_SCORE)

    def _play_step(self) -> float:
        """Returns the share of worlds in which learner and expert agree."""
        inputs, allowed, order = self.env.policy_input
        assert allowed is not None
        advice = self._expert.actions(self.env.state)
        advised = allowed & (advice[:, None] == (np.arange(allowed.shape[1]) if order is None else order))
        # The agent may have ruled the expert's action out, such as a move that undoes its own last one.
        labels, usable = advised.argmax(axis=1), advised.any(axis=1)
        slots = (self._stored + np.arange(usable.sum())) % self.settings.buffer_size
        self._inputs[slots], self._allowed[slots] = inputs[usable], allowed[usable]
        self._labels[slots] = labels[usable]
        self._stored += len(slots)

        with torch.no_grad():
            own = self._scores(inputs, allowed).argmax(dim=1).cpu().numpy()
        own_share = self.settings.learner_share * min(self.progress / self.settings.guided_share, 1)
        leading = self.env.state.episodes.steps < self.settings.expert_lead
        guided = usable & (leading | (self._rng.random(len(own)) >= own_share))
        self.env.step(np.where(guided, labels, own))
        self.steps += len(own)
        return float((own == labels).mean())

    def learn_round(self) -> dict[str, float]:
        readings = {"train/agreement": self._play_step()}
        kept = min(self._stored, self.settings.buffer_size)
        # A few labels, drawn again and again, would undo what a resumed run has learned.
        for _ in range(self.settings.gradient_steps if kept >= self.settings.batch_size else 0):
            drawn = self._rng.integers(kept, size=self.settings.batch_size)
            labels = torch.as_tensor(self._labels[drawn], device=self.device)
            loss = nn.functional.cross_entropy(
                self._scores(self._inputs[drawn], self._allowed[drawn]), labels
            )
            readings["train/loss"] = descend(self._optimizer, loss, self.learning_rate)
        return readings

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {"network": self.network, "optimizer": self._optimizer}
