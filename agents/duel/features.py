"""What a network sees of Duel: the "flat" observation, with nothing added."""

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.observations import DuelFlat


class DuelFeatures(Features[Duel]):
    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        self._flat = DuelFlat(game)
        self.size = self._flat.space.shape[0]

    def inputs(self, observations: Array, previous: Array) -> Array:
        space = self.game.observation_space
        inputs = np.empty((len(observations), self.size), np.float32)
        self._flat.encode(observations.clip(space.low, space.high), inputs)  # the kernel indexes by them
        return inputs
