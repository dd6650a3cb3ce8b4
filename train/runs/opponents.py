"""Whom a self-play learner meets: frozen networks, and itself."""

from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector
from torch.optim import Optimizer

from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.loop import StepLoop
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.train.ppo import PpoLearner
from pocket_arcade.train.runs.actor_critic import draw
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.training_env import TrainingEnv


def weights_of(network: nn.Module) -> Tensor:
    return parameters_to_vector(network.parameters()).detach().cpu()


class Pool:
    """Frozen networks of the learner's shape, each as a row of weights."""

    def __init__(self, learner: PpoLearner, size: int) -> None:
        features = learner.features
        self._new_network = partial(features.network, learner.settings.layers)
        self._shapes = {name: part.shape for name, part in learner.network.named_parameters()}
        self._sizes = [shape.numel() for shape in self._shapes.values()]
        learner.require_room(size * sum(self._sizes) // (features.size + features.choices), "pool_size")
        self._rows, self._filled = torch.zeros(size, sum(self._sizes)), torch.zeros((), dtype=torch.int64)
        self._players: dict[int, Network] = {}

    def __len__(self) -> int:
        return min(int(self._filled), len(self._rows))

    def add(self, weights: Tensor) -> None:
        """In a full pool, they take the place of the oldest."""
        number = int(self._filled) % len(self._rows)
        self._rows[number] = weights
        self._players.pop(number, None)
        self._filled += 1

    def bound(self, weights: Tensor) -> Network:
        """It plays on NumPy."""
        parts = zip(self._shapes.items(), torch.split(weights, self._sizes), strict=True)
        network = self._new_network()
        network.bind({name: part.view(shape).clone().numpy() for (name, shape), part in parts})
        return network

    def player(self, number: int) -> Network:
        if number not in self._players:
            self._players[number] = self.bound(self._rows[number])
        return self._players[number]

    def parts(self, name: str) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {name: self._rows, f"{name}_filled": self._filled}


class NetworkOpponents:
    """Player 1 of the first `worlds` worlds. Each of `networks` plays an equal range of them."""

    def __init__(self, env: TrainingEnv, worlds: int, seed: int) -> None:
        self.networks: list[Network] = []
        self._features, self._seat = env.features, Batch[Any](env.game, worlds)
        self._rng = np.random.default_rng(seed)
        self._previous: Array | None = None

    def __call__(self, state: Any) -> Array:
        seat = self._seat
        seat.game.swap(world_range(state, 0, seat.worlds), seat.state)
        observations, fresh = seat.observe(), seat.state.episodes.steps == 0
        previous = observations if self._previous is None else self._previous
        previous[fresh], self._previous = observations[fresh], observations
        seen = self._features.encode(observations, previous, seat.state.mask)
        parts = zip(
            self.networks, np.array_split(seen.inputs.astype(np.float32), len(self.networks)), strict=True
        )
        scores = np.concatenate([network(inputs) for network, inputs in parts if len(inputs)])
        assert seen.allowed is not None
        return seen.actions(draw(scores, seen.allowed, self._rng)[0])


class SelfPlayEnv(TrainingEnv):
    """After the worlds of past versions come twins: two worlds that are one round, seen from either side.

    The game is exactly fair, so twins with one seed stay mirror images while each gets the other's action.
    """

    def __init__(self, plan: Plan, worlds: int, past_share: float, steps_done: int, seed: int) -> None:
        super().__init__(plan, worlds, steps_done)
        rounds = int(worlds * (1 - past_share)) // 2
        alone = worlds - 2 * rounds
        self.twins = np.r_[:alone, alone + rounds : worlds, alone : alone + rounds]
        self._seeds[alone + rounds :] = self._seeds[alone : alone + rounds]
        self._sides = [world_range(self.state, first, first + rounds) for first in (alone, alone + rounds)]
        self._loop = StepLoop(self.batch, AutoresetMode.SAME_STEP)  # threads would part the twins
        self.past = NetworkOpponents(self, alone, seed) if alone else None
        assert isinstance(self.game, TwoPlayerGame)
        self.game.opponent = self._others

    def _deal(self, fresh: Array) -> None:
        super()._deal(fresh)
        assert isinstance(self.game, TwoPlayerGame)
        self.game.swap(*self._sides)  # a curriculum may have favoured one player

    def _others(self, state: Any) -> Array:
        actions: Array = self.batch.actions[self.twins]
        if self.past is not None:
            drawn = self.past(state)
            actions[: len(drawn)] = drawn
        return actions
