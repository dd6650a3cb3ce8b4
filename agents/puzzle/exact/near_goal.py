"""IDA* with no tables, for boards near the goal. It takes any shape, and taps too."""

import math

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.rules import make_rules

MOST_MOVES, MOST_TAPS = 40, 14
_MOST_TAP_ROUTES = 5_000_000


class NearGoal:
    """Of several shortest solutions, it finds the first in the order of the actions."""

    def __init__(self, rows: int, columns: int, tap: bool) -> None:
        self._columns, self._tap = columns, tap
        self._ends = make_rules(rows, columns, tap, max_steps=1).destination.astype(np.int64)
        places = np.array(np.divmod(np.arange(rows * columns), columns))
        self._apart = np.roll(abs(places[:, :, None] - places[:, None]), 1, axis=1)  # [axis, tile, cell]
        self._apart[:, 0] = 0
        self._longest_slides = np.array([rows - 1, columns - 1] if tap else [1, 1], np.int64)
        taps = math.log(_MOST_TAP_ROUTES, max(rows - 1, columns - 1, 2))
        self.reach = min(int(taps), MOST_TAPS) if tap else MOST_MOVES  # a search takes milliseconds so far

    def path(self, tiles: bytes, limit: int) -> list[int] | None:
        """The blank's cells on a shortest way to the goal, if that takes at most `limit` moves."""
        board, work = np.frombuffer(bytearray(tiles), np.uint8), np.zeros((4, limit + 2), np.int64)
        work[0, 0] = tiles.index(0)
        length = _search(board, self._columns, self._tap, self._ends, self._apart, self._longest_slides, work)
        return None if length < 0 else work[0, 1 : length + 1].tolist()


@kernel(inline=True)
def _slide(tiles: Array, blank: int, cell: int, stride: int, apart: Array) -> int:
    """Takes the blank to a cell. Returns how much further from home the tiles are, along that axis."""
    change = 0
    while blank != cell:
        tile = tiles[blank + stride]
        change += apart[tile, blank] - apart[tile, blank + stride]
        tiles[blank] = tile
        blank += stride
    tiles[cell] = 0
    return change


@kernel
def _search(
    tiles: Array, columns: int, tap: bool, ends: Array, apart: Array, longest_slides: Array, work: Array
) -> int:
    """Returns the moves, or -1 if `work` has no room for them. Its first row gets the blank's cells."""
    path, tried, strides = work[0], work[1], work[2]
    away = work[3]  # the tiles' summed distance from home, in rows and in columns
    for cell in range(len(tiles)):
        away[0] += apart[0, tiles[cell], cell]
        away[1] += apart[1, tiles[cell], cell]
    if away[0] + away[1] == 0:
        return 0
    for bound in range(1 if tap else away[0] + away[1], len(path) - 1, 1 if tap else 2):
        depth = tried[0] = 0
        while depth or tried[0] < ends.shape[1]:
            blank = path[depth]
            if tried[depth] == ends.shape[1]:
                axis = 1 if abs(strides[depth]) == 1 else 0
                away[axis] += _slide(tiles, blank, path[depth - 1], -strides[depth], apart[axis])
                depth -= 1
                continue
            cell = ends[blank, tried[depth]]
            tried[depth] += 1
            axis = 1 if abs(cell - blank) < columns else 0
            stride = (1 if axis else columns) * (1 if cell > blank else -1)
            # No shortest solution undoes a move, or taps twice in one line.
            if cell == blank or stride == -strides[depth] or (tap and stride == strides[depth]):
                continue
            away[axis] += _slide(tiles, blank, cell, stride, apart[axis])
            depth += 1
            path[depth], strides[depth] = cell, stride
            needed = away[0] + away[1]
            if needed == 0:
                return depth
            if tap:
                down, across = -(-away[0] // longest_slides[0]), -(-away[1] // longest_slides[1])
                needed = max(2 * down - 1, 2 * across) if axis else max(2 * across - 1, 2 * down)
            tried[depth] = 0 if depth + needed <= bound else ends.shape[1]
    return -1
