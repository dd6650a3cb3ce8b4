"""The best play, which scores are measured against."""

import numpy as np

from corridor.env import Corridor
from corridor.rules import LEFT, Walks
from pocket_arcade.plugin import Array, Expert


class CorridorExpert(Expert[Corridor, Walks]):
    def actions(self, state: Walks) -> Array:
        return np.full(len(state.observation), LEFT)
