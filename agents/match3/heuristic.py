"""A baseline with no search and no learning: one rule over the features that the shipped `ppo` is given."""

import numpy as np

from pocket_arcade.agents.match3 import features_drag, features_swap
from pocket_arcade.agents.match3.features import Match3Features
from pocket_arcade.agents.match3.observed import Match3Player
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import Boards, DragState

# Places among the features of a move, of a pick, and of each of a swap's two kinds of run.
MOVE_FIT_GAIN, PICK_PULL = 85, 3
RUNS, EXTRA_TILES, RUNS_AFTER_FALL, RUNS_ACROSS_GAP = 0, 1, 2, 4


class Match3Heuristic(Match3Player):
    """Takes the swap with most tiles in sight, or drags to where a neighbour gains most by moving."""

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self._features = Match3Features(game)

    def actions(self, state: Boards) -> Array:
        inputs = self._features.inputs(state.observation, state.observation)
        return self._drags(state, inputs) if isinstance(state, DragState) else self._swaps(state, inputs)

    def _swaps(self, state: Boards, inputs: Array) -> Array:
        """Ties go to the first slot."""
        slots = inputs.reshape(len(inputs), -1, features_swap.PER_SWAP)
        runs = slots[..., : features_swap.PER_RUN] + slots[..., features_swap.PER_RUN : features_swap.FILLED]
        tiles = 3 * runs[..., [RUNS, RUNS_AFTER_FALL, RUNS_ACROSS_GAP]].sum(axis=2) + runs[..., EXTRA_TILES]
        order = np.asarray(self._features.action_order(state.observation))
        best: Array = order[np.arange(len(order)), tiles.argmax(axis=1)]
        return best

    def _drags(self, state: DragState, inputs: Array) -> Array:
        """It never moves straight back, and lets go early only where no other move is left."""
        (cells, directions), worlds = self.game.rules.neighbours.shape, np.arange(len(inputs))
        described, scores = inputs[:, features_drag.OVERALL :], np.full(state.mask.shape, -1000.0)
        scores[:, :cells] = described[:, PICK_PULL :: features_drag.PER_PICK][:, :cells]
        scores[:, cells:-1] = described[:, MOVE_FIT_GAIN :: features_drag.PER_MOVE][:, :directions]
        came_from = state.route[worlds, np.maximum(self.game.moves - state.moves_left - 1, 0)]
        scores[:, cells:-1][self.game.rules.neighbours[state.held % cells] == came_from[:, None]] = -np.inf
        best: Array = np.where(state.mask, scores, -np.inf).argmax(axis=1)
        return best
