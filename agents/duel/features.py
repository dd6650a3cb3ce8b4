"""What a network sees of Duel: the "flat" observation, or with `network="sparse"` the id's own."""

from typing import Any

import numpy as np

from pocket_arcade.agents.aids.features import Features, PolicyInput
from pocket_arcade.agents.duel.choices import choices_for, write_allowed
from pocket_arcade.agents.duel.network import DuelNetwork
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.observations import DuelFlat


def _within_space(game: Duel, observations: Array) -> Array:
    """Kernels index by what they observe."""
    return observations.clip(game.observation_space.low, game.observation_space.high)


class SparseFeatures(Features[Duel]):
    dtype = np.int16

    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        self._choices = choices_for(game.rules)
        self.choices = len(self._choices.pads)

    def inputs(self, observations: Array, previous: Array) -> Array:
        return _within_space(self.game, observations)

    def encode(self, observations: Array, previous: Array, masks: Array | None) -> PolicyInput:
        inputs, allowed = (
            self.inputs(observations, previous),
            np.empty((len(previous), self.choices), np.bool_),
        )
        write_allowed(self.game.rules.tables, self._choices, inputs, allowed)
        return PolicyInput(inputs, allowed, np.broadcast_to(self._choices.pads, allowed.shape))

    def layout(self) -> dict[str, Any]:
        return {"pads": self._choices.pads.tolist()}

    def network(self, layers: list[int]) -> DuelNetwork:
        return self.plain_network(layers, self.choices + 1)

    def plain_network(self, layers: list[int], outputs: int) -> DuelNetwork:
        return DuelNetwork(self.game, self._choices, layers, outputs)


class DuelFeatures(Features[Duel]):
    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        self._flat = DuelFlat(game)
        self.size = self._flat.space.shape[0]

    def inputs(self, observations: Array, previous: Array) -> Array:
        inputs = np.empty((len(observations), self.size), np.float32)
        self._flat.encode(_within_space(self.game, observations), inputs)
        return inputs

    def sparse(self) -> SparseFeatures:
        return SparseFeatures(self.game)
