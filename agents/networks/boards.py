"""Planes in a compact form, and the MLP that reads a whole board."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pocket_arcade.agents.networks.layers import Network, Values, as_array
from pocket_arcade.agents.networks.sparse import Bags, empty_bags, put
from pocket_arcade.agents.networks.sparse_mlp import SparseMlp
from pocket_arcade.envs.core.grid import Grid
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

CURSORS = 2  # where the cursor is, and where it was a step before
# The cells at these offsets from the cursor are read a second time.
VIEW = tuple((down, right) for down in range(-2, 3) for right in range(-2, 3) if down or right)
Offsets: TypeAlias = Sequence[tuple[int, int]]


@kernel
def _pack(planes: Array, kinds: int, others: Array, constants: int, rows: Array) -> None:
    cells = planes.shape[2]
    for world in range(len(rows)):
        board, row = planes[world], rows[world]
        for kind in range(kinds):
            marks, number = board[kind], np.float32(kind + 1)
            for cell in range(cells):
                row[cell] = number if marks[cell] else row[cell]
        rest = row[cells + CURSORS :]
        for plane in others:
            marks = board[plane]
            for cell in range(cells):
                rest[cell] = marks[cell]
            rest = rest[cells:]
        for constant in range(constants):
            rest[constant] = board[len(board) - constants + constant, 0]


@kernel
def _find_cursor(planes: Array, cursor: int, found: Array) -> None:
    for world in range(len(planes)):
        place = planes.shape[2]
        for cell, mark in enumerate(planes[world, cursor]):
            place = cell if mark else place
        found[world] = place


class PackedBoards:
    """A row holds each cell's kind (0 for none), the cursor's two cells, the other planes and the constants.

    Where the grid places the actions, their mask follows. The cell after the last stands for "nowhere".
    """

    def __init__(self, grid: Grid, shape: tuple[int, ...]) -> None:
        self.grid, (channels, self.rows, self.columns) = grid, shape
        self.cells = self.rows * self.columns
        if not 0 < grid.kinds <= channels - grid.constants <= channels or grid.cursor not in (
            None,
            *range(channels),
        ):
            raise ValueError(f"the grid's kinds, cursor and constants do not fit its {channels} planes")
        others = [plane for plane in range(grid.kinds, channels - grid.constants) if plane != grid.cursor]
        self.others = np.array(others, np.int64)
        self.first_constant = self.cells * (1 + len(others)) + CURSORS
        self.first_action = self.first_constant + grid.constants
        self.size = self.first_action + len(grid.actions)

    def __call__(self, observations: Array, previous: Array) -> Array:
        rows, grid = np.zeros((len(observations), self.size), np.float32), self.grid
        steps = [planes.reshape(len(rows), -1, self.cells) for planes in (observations, previous)]
        _pack(steps[0], grid.kinds, self.others, grid.constants, rows)
        for column, planes in enumerate(steps, self.cells):
            if grid.cursor is None:
                rows[:, column] = self.cells
            else:
                _find_cursor(planes, grid.cursor, rows[:, column])
        return rows

    def cells_at(self, offsets: Offsets) -> Array:
        """[cell, offset]: the cell that lies so many rows down and columns to the right."""
        row, column = np.divmod(np.arange(self.cells + 1)[:, None], self.columns)
        down, right = np.array(offsets).T
        down, right = row + down, column + right
        inside = (row < self.rows) & (down >= 0) & (down < self.rows) & (right >= 0) & (right < self.columns)
        return np.where(inside, down * self.columns + right, self.cells).astype(np.uint32)


@kernel
def _list_tiles(rows: Array, kinds: int, view: Array, bags: Bags) -> None:
    cells, filled = len(view) - 1, 0
    for world in range(len(rows)):
        row, first = rows[world], cells * kinds
        for cell in range(cells):
            filled = put(bags, filled, cell * kinds + int(row[cell]) - 1, min(row[cell], np.float32(1)))
        for cell in view[int(row[cells])]:
            inside = np.float32(cell < cells)
            filled = put(bags, filled, first + int(row[cell]) - 1, min(row[cell], inside))
            filled = put(bags, filled, first + kinds, inside * np.float32(cell == row[cells + 1]))
            first += kinds + 1
        for place, amount in enumerate(row[cells + CURSORS :]):
            filled = put(bags, filled, first + place, amount)
        bags.starts[world + 1] = filled


class BoardMlp(Network):
    """It reads each tile by its cell and, near the cursor, by its place from the cursor too."""

    def __init__(self, boards: PackedBoards, layers: list[int], outputs: int, view: Offsets = VIEW) -> None:
        self._kinds, self._view = boards.grid.kinds, boards.cells_at(view)
        near, numbers = self._view.shape[1], boards.size - boards.cells - CURSORS
        self._capacity = boards.cells + near + 1 + numbers
        inputs = boards.cells * self._kinds + near * (self._kinds + 1) + numbers
        self.layers = SparseMlp(inputs, layers, outputs, self._capacity**-0.5)

    def __call__(self, inputs: Values) -> Values:
        bags = empty_bags(len(inputs), self._capacity)
        _list_tiles(as_array(inputs), self._kinds, self._view, bags)
        return self.layers(bags)
