"""Plays the solver's moves, and plans afresh whenever a board is not the one that it expected."""

import numpy as np

from pocket_arcade.agents.puzzle.goals import BLANK_LAST, read_goal
from pocket_arcade.agents.puzzle.moves import blank_moves, boards_along
from pocket_arcade.agents.puzzle.observed import PuzzlePlayer
from pocket_arcade.agents.puzzle.solver import Settings, plan
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles


class PuzzleExpert(PuzzlePlayer):
    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        self._goal = read_goal(BLANK_LAST, (game.rows, game.columns))
        self._plans: dict[int, dict[bytes, int]] = {}  # for each world, the action at each board on its way

    def actions(self, state: Puzzles) -> Array:
        actions = np.zeros(len(state.tiles), np.int64)
        boards = state.tiles.astype(np.uint8)
        for world in np.flatnonzero(state.manhattan).tolist():
            board = boards[world].tobytes()
            if board not in self._plans.get(world, ()):
                self._plans[world] = self._plan(state.tiles[world])
            actions[world] = self._plans[world][board]
        return actions

    def _plan(self, tiles: Array) -> dict[bytes, int]:
        board = tiles.reshape(self.game.rows, self.game.columns)
        path = plan(board, self._goal, Settings(tap=self.game.tap))[0]
        actions = path if self.game.tap else blank_moves(board, path)
        return dict(zip(map(np.ndarray.tobytes, boards_along(board, path)[:-1]), actions, strict=True))
