"""What a network sees of a match-3 board: for each move, patterns of like colours around it.

The patterns are those of the board as it stands. Nothing here clears a tile or plays a cascade.
"""

from typing import Any

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.agents.match3 import features_drag, features_swap
from pocket_arcade.agents.match3.features_grid import new_grid
from pocket_arcade.agents.match3.networks import DragNetwork, SwapNetwork
from pocket_arcade.agents.match3.raw_network import DragPlanesNetwork, SwapPlanesNetwork
from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.env import Match3


class Match3Features(Features[Match3]):
    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self._directions = game.rules.neighbours.shape[1]
        if game.swap:
            self.choices = min(self.choices, features_swap.SLOTS)
            self.size = self.choices * features_swap.PER_SWAP
        else:
            self.memory = "the held tile's last cell, so as not to move straight back"
            moves, picks = self._directions * features_drag.PER_MOVE, game.cells * features_drag.PER_PICK
            self.size = features_drag.OVERALL + max(moves, picks)

    def inputs(self, observations: Array, previous: Array) -> Array:
        inputs = np.zeros((len(observations), self.size), np.float32)
        rules, grid = self.game.rules, new_grid()
        if self.game.swap:
            features_swap.encode(rules, observations, self._legal_swaps(observations), grid, inputs)
        else:
            features_drag.encode(rules, observations, grid, np.zeros(len(grid), np.float32), inputs)
        return inputs

    def narrow(self, observations: Array, previous: Array, masks: Array) -> Array:
        if not self.game.swap:
            features_drag.forbid_going_back(self.game.rules, observations, previous, masks)
        return masks

    def _legal_swaps(self, observations: Array) -> Array:
        order = np.zeros((len(observations), self.choices), np.int64)
        rules = self.game.rules
        features_swap.list_legal(rules, observations, np.zeros(len(rules.swaps), np.int8), order)
        return order

    def action_order(self, observations: Array) -> Array | None:
        return self._legal_swaps(observations) if self.game.swap else None

    def layout(self) -> dict[str, Any]:
        """The networks score each move by itself, so they play boards of any size."""
        return {"swap": self.game.swap}

    def network(self, layers: list[int]) -> Network:
        return (
            SwapNetwork(layers) if self.game.swap else DragNetwork(self.game.cells, self._directions, layers)
        )

    def raw_network(self, observation: str, layers: list[int]) -> Network | None:
        kind = SwapPlanesNetwork if self.game.swap else DragPlanesNetwork
        return kind(self.game, layers) if observation == "planes" else None
