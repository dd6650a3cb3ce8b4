"""A baseline with no search and no learning: make the move that leaves the tiles nearest their homes."""

import numpy as np

from pocket_arcade.agents.puzzle.features import PuzzleFeatures
from pocket_arcade.agents.puzzle.observed import PuzzlePlayer
from pocket_arcade.envs.core.state import Array, take_worlds
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles

LOTS_PERIOD = 997


class PuzzleHeuristic(PuzzlePlayer):
    """Scores a move by the features' Manhattan distance and conflicts, and never undoes the last move."""

    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        self._features = PuzzleFeatures(game)
        # Lots break ties, or it would walk in circles. The step count picks them, whatever the batch.
        self._lots = np.random.default_rng(0).random((LOTS_PERIOD, game.rules.legal.shape[1]))
        self._latest = self._previous = np.zeros(0, np.int16)

    def actions(self, state: Puzzles) -> Array:
        allowed = self._features.narrow(state.tiles, self._previous_boards(state), state.mask.astype(bool))
        worlds, moves = np.nonzero(allowed)
        after = take_worlds(state, worlds)
        self.game.step(after, moves.astype(np.int64), np.ones(len(moves), bool))
        conflicts = 2 * self._features.inputs(after.tiles, after.tiles)[:, -1]  # the features halve them
        scores = np.full(allowed.shape, -np.inf)
        scores[worlds, moves] = np.where(after.manhattan, -after.manhattan - 2 * conflicts, np.inf)
        best: Array = (scores + self._lots[state.episodes.steps % LOTS_PERIOD]).argmax(axis=1)
        return best

    def _previous_boards(self, state: Puzzles) -> Array:
        """The board that each world showed before this one, or this one at an episode's start."""
        if self._latest.shape != state.tiles.shape:
            self._latest, self._previous = state.tiles.copy(), state.tiles.copy()
        moved, fresh = (state.tiles != self._latest).any(axis=1), state.episodes.steps == 0
        self._previous[moved] = self._latest[moved]
        self._previous[fresh] = state.tiles[fresh]
        self._latest[:] = state.tiles
        return self._previous
