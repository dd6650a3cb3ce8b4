"""What a level is made of, and sets of its cells as bitboards.

Every level lies at the top left of a 12x12 frame, and the rest of the frame is holes. Cells count row by row.
A board is int8 shaped (layer, cell), and its counters are one row of int64.
"""

from typing import cast

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import Bitboards, Planes, as_int, first_bit, load, to_planes
from pocket_arcade.envs.jit.kernel import kernel


def constants(*numbers: int) -> list[int]:
    """As NumPy integers. A plain one is a literal, and Numba compiles a kernel again for each literal."""
    return cast(list[int], list(np.array(numbers, np.int64)))


ZERO, ONE = constants(0, 1)
SIDE = 12
CELLS = SIDE * SIDE
ACTIONS = 2 * CELLS  # each cell's swap to the right, and then each cell's swap downward
COLOR_NAMES = ("red", "blue", "green", "yellow", "purple", "pink")
MIN_COLORS, MAX_COLORS = 3, len(COLOR_NAMES)
MAX_LAYERS = 3  # of ice, and of a crate
MAX_MOVES, MAX_GOAL = 500, 999

# A board's layers. Colours count from 1, and 0 is none.
PIECE, COLOR, ICE, LAYERS = range(4)
# Pieces. A crate of n layers is HOLE + n.
EMPTY, PLAIN, ROW_CLEARER, COLUMN_CLEARER, BOMB, COLOR_BOMB, HOLE = constants(*range(7))
PIECES = int(HOLE) + MAX_LAYERS + 1

# The counters start with what is left of each goal, a colour's at its number less one.
GOAL_NAMES = (*COLOR_NAMES, "ice", "crates")
GOALS = len(GOAL_NAMES)
ICE_GOAL, CRATE_GOAL, MOVES_LEFT, COLORS, GOAL_TOTAL, COUNTERS = range(MAX_COLORS, MAX_COLORS + 6)

# Areas around a cell. Those of the three special tiles in between have the tiles' own numbers.
WHOLE_BOARD, ONE_CELL = constants(0, 1)
CROSS, WIDE_CROSS, WIDE_BOMB = constants(5, 6, 7)

_WIDTH = (0, 0, 0)


def area_flags(area: int, cell: int | Array) -> Array:
    """True for each cell of an area around `cell`."""
    every = np.arange(CELLS)
    down, right = abs(every // SIDE - cell // SIDE), abs(every % SIDE - cell % SIDE)
    near, far = np.minimum(down, right), np.maximum(down, right)
    areas = far >= 0, far == 0, down == 0, right == 0, far <= 1, near == 0, near <= 1, far <= 2
    flags: Array = areas[area]
    return flags


def _as_words(flags: Array) -> Array:
    padded = np.zeros((*flags.shape[:-1], 64 * len(_WIDTH)), np.bool_)
    padded[..., :CELLS] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


_AREAS = _as_words(np.array([area_flags(area, np.arange(CELLS)[:, None]) for area in range(WIDE_BOMB + 1)]))
_REACH = 3
_HAS_COLUMN = _as_words(
    np.isin(np.arange(CELLS) % SIDE + np.arange(-_REACH, _REACH + 1)[:, None], np.arange(SIDE))
)


@kernel(inline=True)
def area_around(area: int | np.int64, cell: int) -> Bitboards:
    return load(_AREAS[np.uint64(area), np.uint64(cell)], 0, _WIDTH)


@kernel(inline=True)
def every_cell() -> Bitboards:
    return load(_HAS_COLUMN[_REACH], 0, _WIDTH)


@kernel(inline=True)
def seen_at(cells: Bitboards, down: int, right: int) -> Bitboards:
    """The cells that have one of `cells` at this offset from them."""
    offset = down * SIDE + right
    moved = cells >> offset if offset > 0 else cells << -offset
    return moved & load(_HAS_COLUMN[_REACH + right], 0, _WIDTH)


@kernel(inline=True)
def beside(cells: Bitboards) -> Bitboards:
    across = seen_at(cells, ZERO, ONE) | seen_at(cells, ZERO, -ONE)
    return across | seen_at(cells, ONE, ZERO) | seen_at(cells, -ONE, ZERO)


@kernel(inline=True)
def first_cell(cells: Bitboards) -> int:
    return as_int(first_bit(cells))


@kernel(inline=True)
def planes_of(layer: Array) -> Planes:
    if layer.size != CELLS:  # LLVM then knows the size, and reads the layer with no loop
        raise ValueError("a layer has one entry for each cell")
    return to_planes(layer, every_cell())


@kernel(inline=True)
def holding(planes: Planes, value: int) -> Bitboards:
    """The cells of a layer that hold `value`."""
    differing = planes[0] ^ -(value & 1) | planes[1] ^ -(value >> 1 & 1) | planes[2] ^ -(value >> 2 & 1)
    return every_cell() & ~(differing | planes[3] ^ -(value >> 3 & 1))


@kernel(inline=True)
def tiles_in(pieces: Planes) -> Bitboards:
    """The pieces from PLAIN to COLOR_BOMB, which can move."""
    return (pieces[1] ^ pieces[2] | pieces[0] & ~pieces[1]) & ~pieces[3]


@kernel(inline=True)
def specials_in(pieces: Planes) -> Bitboards:
    return pieces[1] ^ pieces[2]


@kernel(inline=True)
def crates_in(pieces: Planes) -> Bitboards:
    return pieces[0] & pieces[1] & pieces[2] | pieces[3]


@kernel(inline=True)
def swapped_cells(action: int) -> tuple[int, int]:
    return (action, action + 1) if action < CELLS else (action - CELLS, action - CELLS + SIDE)


@kernel(inline=True)
def goals_left(counters: Array) -> int:
    left = 0
    for goal in range(GOALS):
        left += counters[goal]
    return left


@kernel(inline=True)
def copy_position(board: Array, counters: Array, to_board: Array, to_counters: Array) -> None:
    for layer in range(LAYERS):
        source, target = board[layer], to_board[layer]
        for cell in range(CELLS):
            target[cell] = source[cell]
    for counter in range(COUNTERS):
        to_counters[counter] = counters[counter]


def extent(board: Array) -> tuple[int, int]:
    """The rows and columns of the frame that a level takes up."""
    rows, columns = np.nonzero(board[PIECE].reshape(SIDE, SIDE) != HOLE)
    return int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
