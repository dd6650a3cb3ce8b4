"""The "flat" and "planes" observations. Both hold all that the id's own observation does."""

import numpy as np

from pocket_arcade.envs.core.grid import Grid
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLOR,
    COLORS,
    COUNTERS,
    HOLE,
    ICE,
    MAX_COLORS,
    MAX_LAYERS,
    PIECE,
    PLAIN,
    ROW_CLEARER,
    SIDE,
)
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.rules import LevelState

# The colours come first, and then the four special tiles. A hole is 0 in every plane.
SPECIAL_PLANES = MAX_COLORS
CRATE_PLANE, ICE_PLANE, CELL_PLANE, BOARD_PLANES = range(SPECIAL_PLANES + 4, SPECIAL_PLANES + 8)
HALF_WAY = 20  # a count n is given as n / (n + HALF_WAY), which tells the last few apart best


@kernel
def _write(boards: Array, counters: Array, repeats: int, out: Array) -> None:
    for world in range(len(out)):
        board, row = boards[world], out[world]
        for place in range(BOARD_PLANES * CELLS):
            row[place] = 0.0
        for cell in range(CELLS):
            piece, color = board[PIECE, cell], board[COLOR, cell]
            if color:
                row[(color - 1) * CELLS + cell] = 1.0
            if PLAIN < piece < HOLE:
                row[(SPECIAL_PLANES + piece - ROW_CLEARER) * CELLS + cell] = 1.0
            row[CRATE_PLANE * CELLS + cell] = max(piece - HOLE, 0) / MAX_LAYERS
            row[ICE_PLANE * CELLS + cell] = board[ICE, cell] / MAX_LAYERS
            row[CELL_PLANE * CELLS + cell] = piece != HOLE
        for counter in range(COUNTERS):
            number = counters[world, counter]
            scaled = number / (MAX_COLORS if counter == COLORS else number + HALF_WAY)
            for place in range(repeats):
                row[np.uint64(BOARD_PLANES * CELLS + counter * repeats + place)] = scaled


_write_rows = pinned(_write)


class FlatLevel(Observation[Levels, LevelState]):
    """The board's planes one after another, and then each counter."""

    def __init__(self, game: Levels) -> None:
        super().__init__(game)
        self._repeats, self.space = 1, unit_box(BOARD_PLANES * CELLS + COUNTERS)

    def write(self, state: LevelState, out: Array) -> None:
        _write_rows(state.board, state.counters, self._repeats, out.reshape(len(out), -1))


class LevelPlanes(FlatLevel):
    """The board's planes, and a channel filled with each counter."""

    def __init__(self, game: Levels) -> None:
        super().__init__(game)
        self._repeats, self.space = CELLS, unit_box(BOARD_PLANES + COUNTERS, SIDE, SIDE)
        swaps = [(cell, *way) for way in ((0, 1), (1, 0)) for cell in range(CELLS)]
        self.grid = Grid(MAX_COLORS, constants=COUNTERS, actions=swaps, constant_per_kind=True)
