"""The "flat" and "planes" observations. Both hold all that the id's own observation does."""

import numpy as np

from pocket_arcade.envs.core.grid import Grid
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import any_set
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
    ROW_CLEARER,
    SIDE,
    first_cell,
    planes_of,
    specials_in,
)
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.rules import LevelState

# The colours come first, and then the four special tiles. A hole is 0 in every plane.
SPECIAL_PLANES = MAX_COLORS
CRATE_PLANE, ICE_PLANE, CELL_PLANE, BOARD_PLANES = range(SPECIAL_PLANES + 4, SPECIAL_PLANES + 8)
PER_LAYER = np.float32(1 / MAX_LAYERS)
HALF_WAY = 20  # a count n is given as n / (n + HALF_WAY), which tells the last few apart best


@kernel
def _write(boards: Array, counters: Array, repeats: int, out: Array) -> None:
    for world in range(len(out)):
        pieces, colors, ice, row = boards[world, PIECE], boards[world, COLOR], boards[world, ICE], out[world]
        # Most entries are 0, and one long fill writes memory that is not in the cache fastest.
        for place in range(len(row)):
            row[place] = 0.0
        for plane in range(MAX_COLORS):
            for cell in range(CELLS):
                row[plane * CELLS + cell] = np.float32(colors[cell] == np.int8(plane + 1))
        specials = specials_in(planes_of(pieces))
        while any_set(specials):
            cell = first_cell(specials)
            specials &= specials - 1
            row[(SPECIAL_PLANES + pieces[cell] - ROW_CLEARER) * CELLS + cell] = 1.0
        for cell in range(CELLS):
            row[CRATE_PLANE * CELLS + cell] = np.float32(np.int8(max(pieces[cell] - HOLE, 0))) * PER_LAYER
            row[ICE_PLANE * CELLS + cell] = np.float32(ice[cell]) * PER_LAYER
            row[CELL_PLANE * CELLS + cell] = np.float32(pieces[cell] != HOLE)
        for counter in range(COUNTERS):
            number = counters[world, counter]
            scaled = number / (MAX_COLORS if counter == COLORS else number + HALF_WAY)
            for place in range(repeats if number else 0):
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
