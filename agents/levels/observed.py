"""A level's observation holds all but the refills to come, so its experts can answer for any observation."""

import numpy as np

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLOR,
    COLOR_BOMB,
    COLORS,
    COUNTERS,
    EMPTY,
    GOALS,
    LAYERS,
    MIN_COLORS,
    PIECE,
)
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.level_files import has_room
from pocket_arcade.envs.levels.rules import LevelState, mark_swaps


def split(observations: Array) -> tuple[Array, Array]:
    """The boards and the counters."""
    boards = observations[:, :-COUNTERS].astype(np.int8).reshape(-1, LAYERS, CELLS)
    return boards, observations[:, -COUNTERS:].astype(np.int64)


class LevelsPlayer(Expert[Levels, LevelState]):
    """The base of the expert and the heuristic."""

    def state_from(self, observations: Array) -> LevelState:
        state = self.game.new_state(len(observations))
        state.observation[:], (state.board[:], state.counters[:]) = observations, split(observations)
        for board, counters, mask in zip(state.board, state.counters, state.mask, strict=True):
            colored = (board[PIECE] > EMPTY) & (board[PIECE] < COLOR_BOMB)
            fits = ((board[COLOR] > 0) == colored).all() and counters[COLORS] >= max(
                MIN_COLORS, board[COLOR].max()
            )
            if not (fits and has_room(board[PIECE]) and mark_swaps(board, mask)):
                raise ValueError("no level shows this observation: its colours do not fit, or it has no move")
        state.episodes.terminated[:] = (state.moves_left == 0) | ~state.counters[:, :GOALS].any(axis=1)
        return state
