"""Runs, combos and falling tiles, on bit planes. The game, the solver and the experts share these kernels.

Outside of kernels a board is its tiles row by row from the top: colours count from 0, and `colors` means
empty. A set of cells has one bit per cell, in that order. Four such planes together spell each cell's code,
which is its tile XOR `colors`, and so 0 for an empty cell.
"""

from functools import cache
from typing import NamedTuple, cast

import numpy as np

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import (
    PLANES,
    Bitboards,
    Planes,
    Width,
    any_set,
    count,
    first_bit,
    from_planes,
    last_bit,
    load,
    to_planes,
)
from pocket_arcade.envs.jit.kernel import kernel

MIN_SIDE, MAX_SIDE = 3, 16
MIN_COLORS, MAX_COLORS = 3, 10
# The sets of a layout. As NumPy integers they are no literals, for each of which Numba would compile anew.
EVERY_CELL, HAS_LEFT, HAS_RIGHT = cast("list[int]", np.arange(3))
_CODE_BITS = -(np.arange(2**PLANES)[:, None] >> np.arange(PLANES) & 1)  # [code, plane]: all ones, or zero


class Layout(NamedTuple):
    """A board's shape."""

    rows: int
    columns: int
    width: Width
    sets: Array  # for `cell_set`


def to_words(flags: Array, word_bits: int) -> Array:
    """Flags shaped (..., cells) as bitboards shaped (..., words). Few sizes keep the kernels few."""
    *outer, cells = flags.shape
    bits = np.zeros((*outer, max(word_bits, 1 << (cells - 1).bit_length())), np.bool_)
    bits[..., :cells] = flags
    return np.packbits(bits, axis=-1, bitorder="little").view(f"<u{word_bits // 8}")


@cache
def make_layout(rows: int, columns: int, word_bits: int = 64) -> Layout:
    column = np.arange(rows * columns) % columns
    sets = to_words(np.array([column >= 0, column > 0, column < columns - 1]), word_bits)
    return Layout(rows, columns, (0,) * sets.shape[1], sets)


def to_code_planes(tiles: Array, colors: int, word_bits: int) -> Array:
    """What `pack` makes, for Python: boards shaped (..., cells) as words shaped (plane, ..., words)."""
    return to_words(np.array([(tiles ^ colors) >> plane & 1 for plane in range(PLANES)]), word_bits)


@kernel(inline=True)
def cell_set(layout: Layout, which: int) -> Bitboards:
    return load(layout.sets, which, layout.width)


@kernel(inline=True)
def _flipped(planes: Planes, cells: Bitboards, code: int) -> Planes:
    """XORs a code into some cells."""
    ones, twos, fours, eights = planes
    bits = _CODE_BITS[np.uint64(code)]
    return ones ^ cells & bits[0], twos ^ cells & bits[1], fours ^ cells & bits[2], eights ^ cells & bits[3]


@kernel(inline=True)
def pack(layout: Layout, tiles: Array, colors: int) -> Planes:
    board = cell_set(layout, EVERY_CELL)
    return _flipped(to_planes(tiles, board), board, colors)


@kernel(inline=True)
def unpack(planes: Planes, colors: int, tiles: Array) -> None:
    from_planes(_flipped(planes, planes[0] | -1, colors), tiles)


@kernel(inline=True)
def occupied(planes: Planes) -> Bitboards:
    return planes[0] | planes[1] | planes[2] | planes[3]


@kernel(inline=True)
def tiles_of(planes: Planes, code: int) -> Bitboards:
    return ~occupied(_flipped(planes, planes[0] | -1, code))


@kernel(inline=True)
def matching(planes: Planes, shift: int | np.int64) -> Bitboards:
    """The tiles that have the colour of the one `shift` cells further on."""
    ones, twos, fours, eights = planes
    differing = (
        ones ^ ones >> shift | twos ^ twos >> shift | fours ^ fours >> shift | eights ^ eights >> shift
    )
    return occupied(planes) & ~differing


@kernel(inline=True)
def find_runs(layout: Layout, planes: Planes) -> tuple[Bitboards, Bitboards, Bitboards]:
    """The cells in runs of three or more; then the tiles that match the one below, and the one rightward."""
    row = layout.columns
    down, right = matching(planes, row), matching(planes, np.int64(1)) & cell_set(layout, HAS_RIGHT)
    upright, across = down & down >> row, right & right >> 1
    return upright | upright << row | upright << 2 * row | across | across << 1 | across << 2, down, right


@kernel(inline=True)
def count_combos(layout: Layout, runs: Bitboards, down: Bitboards, right: Bitboards) -> Bitboards:
    """The connected groups of one colour among the cells of `runs`, from what `find_runs` returns.

    By Euler's formula they are the cells, less their links, plus the loops. Nearly every loop is a square of
    four cells. A longer one has four corners outside such squares, and only then are groups counted singly.
    """
    row = layout.columns
    down, right = down & runs & runs >> row, right & runs & runs >> 1
    far_down, far_right = down >> 1, right >> row
    squares = down & right & far_down & far_right
    may_loop = (down & right != squares) & (down & far_right != squares)
    if not any_set(may_loop & (far_down & right != squares) & (far_down & far_right != squares)):
        return count(runs) - count(down) - count(right) + count(squares)
    groups = runs & 0
    while any_set(runs):
        groups -= runs != 0
        added = runs & ~(runs - 1)
        while any_set(added):
            runs &= ~added
            added = runs & (
                (added & down) << row | added >> row & down | (added & right) << 1 | added >> 1 & right
            )
    return groups


@kernel(inline=True)
def collapse(layout: Layout, planes: Planes, cleared: Bitboards) -> Planes:
    """Takes tiles out and lets those above fall. Each pass closes the lowest gap of every column."""
    row, whole = layout.columns, (layout.rows - 1) * layout.columns
    ones, twos, fours, eights = planes
    while any_set(cleared):
        falling = cleared | cleared >> row  # it grows to each gap and all that is above it
        falling |= falling >> 2 * row
        falling |= falling >> min(4 * row, whole)
        falling |= falling >> min(8 * row, whole)
        ones, twos = ones & ~falling | ones << row & falling, twos & ~falling | twos << row & falling
        fours, eights = fours & ~falling | fours << row & falling, eights & ~falling | eights << row & falling
        cleared = cleared << row & falling
    return ones, twos, fours, eights


@kernel(inline=True)
def refill(layout: Layout, planes: Planes, colors: int, rng: Array, world: int) -> Planes:
    """Draws a tile for each empty cell: up each column, the left one first."""
    board = cell_set(layout, EVERY_CELL)
    empty, left_column = board & ~occupied(planes), board ^ cell_set(layout, HAS_LEFT)
    while any_set(empty):
        cell = (board & 1) << last_bit(empty & left_column << first_bit(empty))
        planes = _flipped(planes, cell, (colors - 1 - random_below(rng, world, colors)) ^ colors)
        empty ^= cell
    return planes


@kernel(inline=True)
def exchange(planes: Planes, pair: Bitboards) -> Planes:
    """Lets the tiles in two cells change places. With fewer cells in `pair`, nothing changes."""
    ones, twos, fours, eights = planes
    return (
        ones ^ pair & (ones & pair != 0) & (ones & pair != pair),
        twos ^ pair & (twos & pair != 0) & (twos & pair != pair),
        fours ^ pair & (fours & pair != 0) & (fours & pair != pair),
        eights ^ pair & (eights & pair != 0) & (eights & pair != pair),
    )
