"""Value iteration for the puzzle: a board costs one move more than its cheapest neighbour."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("value")

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.trainable import fast_precision, trainable
from pocket_arcade.agents.networks.weights import as_arrays
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.card import Card
from pocket_arcade.agents.puzzle.approximate.value import MAX_BEAM, MEMORY, ValueAgent, cost_network
from pocket_arcade.agents.puzzle.approximate.value_search import MOVES_PER_UNIT, CostToGo
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.loop import StepLoop
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import MAX_SCRAMBLE, Puzzle
from pocket_arcade.train.runs.learner import Learner, descend
from pocket_arcade.train.runs.settings import (
    CommonSettings,
    EvaluationEpisodes,
    GreedyPlay,
    Layers,
    ValidationEpisodes,
    Validations,
)

DEPTHS_PER_ROUND = 16


@dataclass(frozen=True)
class Settings(CommonSettings):
    worlds: Annotated[int, Option("The boards that are labelled in one round.", 1, 65_536)] = 4096
    layers: Layers = field(default_factory=lambda: [256, 128])
    play: GreedyPlay = "greedy"
    deepest_scramble: Annotated[
        int, Option("Scrambles are at most this deep, and most are much shallower.", 1, MAX_SCRAMBLE)
    ] = 300
    walk_length: Annotated[
        float, Option("The mean number of moves toward the goal before a board is scrambled anew.", 1, 1000)
    ] = 10.0
    walk_noise: Annotated[float, Option("The noise, in moves, on the costs that steer a walk.", 0, 1000)] = (
        1.0
    )
    validation_beam: Annotated[int, Option("The width of the search in validation.", 1, MAX_BEAM)] = 16
    validations: Validations = 10
    validation_episodes: ValidationEpisodes = 100
    evaluation_episodes: EvaluationEpisodes = 100


class ValueLearner(Learner[Settings]):
    """The walks show it the boards that a search meets: those that it takes to be cheap."""

    settings_class = Settings
    network_kind = "cost-to-go"
    uses_aids = False

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        if game.common.num_starts:
            return "it learns from scrambles of its own, so it cannot keep to the starts of num_starts"
        fits = isinstance(game, Puzzle) and not game.tap
        return None if fits else "it learns the cost to go of a sliding puzzle that moves one tile at a time"

    def build(self) -> None:
        self.require_room(self.settings.batch_size, "batch_size")
        self._loop = StepLoop(self.env.batch, AutoresetMode.DISABLED)  # `_scramble` restarts the worlds
        assert isinstance(self.env.game, Puzzle)
        self.network = trainable(cost_network(self.env.game, self.settings.layers)).to(self.device)
        self._cost = CostToGo(self.env.game, self._labels)
        self._optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self._rng = np.random.default_rng(self.seed)
        self._restarting = np.ones(self.settings.worlds, np.bool_)

    def _outputs(self, inputs: Array) -> Tensor:
        with fast_precision(self.device):
            outputs: Tensor = self.network(torch.as_tensor(inputs, device=self.device))
        return outputs

    @torch.no_grad()
    def _labels(self, inputs: Array) -> Array:
        return np.asarray(self._outputs(inputs).cpu().numpy())

    def _scramble(self) -> None:
        game, groups = self._cost.game, self._rng.integers(DEPTHS_PER_ROUND, size=self.settings.worlds)
        for group, share in enumerate(self._rng.random(DEPTHS_PER_ROUND)):
            game.scramble = 1 + int(share**2 * self.settings.deepest_scramble)
            self.env.batch.restart(self._restarting & (groups == group))

    def _walk(self, action_costs: Array) -> None:
        noise = self._rng.gumbel(size=action_costs.shape) * self.settings.walk_noise
        ended = self._loop.step((action_costs - noise).argmin(axis=1)).ended
        self._restarting = ended | (self._rng.random(len(ended)) * self.settings.walk_length < 1)

    def learn_round(self) -> dict[str, float]:
        self._scramble()
        boards = self.env.state.tiles
        children = self._cost.children(boards)
        action_costs = np.full(self.env.state.mask.shape, np.inf)
        action_costs[children.parents, children.actions] = 1 + self._cost.costs(children.boards)
        excess = action_costs.min(axis=1) - self._cost.floor(boards)
        targets = torch.as_tensor(excess, dtype=torch.float32, device=self.device)
        for first in range(0, len(boards), self.settings.batch_size):
            some = slice(first, first + self.settings.batch_size)
            estimates = MOVES_PER_UNIT * self._outputs(self._cost.inputs(boards[some]))[:, 0]
            loss = nn.functional.mse_loss(estimates, targets[some])
            error = descend(self._optimizer, loss, self.learning_rate)
        self._walk(action_costs)
        self.steps += len(boards)
        return {"train/loss": error, "train/mean_excess": float(excess.mean())}

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {"network": self.network, "optimizer": self._optimizer}

    def card(self) -> Card:
        return replace(super().card(), memory=MEMORY)

    def agent(self, card: Card, env: AnyEnv) -> Agent:
        agent = ValueAgent(env, card, self.settings.validation_beam)
        agent.network.bind(as_arrays(self.network.state_dict()))
        return agent
