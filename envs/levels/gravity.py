"""Tiles fall past holes, rest on crates, and slide into the cells that crates shelter."""

import numpy as np

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import any_set
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLOR,
    COLUMN_CLEARER,
    EMPTY,
    HOLE,
    ONE,
    ONE_CELL,
    PIECE,
    PLAIN,
    SIDE,
    ZERO,
    area_around,
    first_cell,
    holding,
    planes_of,
    seen_at,
    tiles_in,
)


@kernel(inline=True)
def _above(pieces: Array, cell: int) -> int:
    """The nearest cell above that is no hole. It is negative if there is none."""
    cell -= SIDE
    while cell >= 0 and pieces[np.uint64(cell)] == HOLE:
        cell -= SIDE
    return cell


@kernel(inline=True)
def _move(pieces: Array, colors: Array, source: int, target: int) -> None:
    start, end = np.uint64(source), np.uint64(target)
    pieces[end], colors[end] = pieces[start], colors[start]
    pieces[start] = colors[start] = EMPTY


@kernel
def fall(board: Array, column: int, color_count: int, rng: Array, world: int) -> None:
    """Drops a column's tiles, and adds new ones above its crates. With no colours, those are blank."""
    pieces, colors = board[PIECE], board[COLOR]
    gap = -1  # the lowest empty cell that the next tile can reach
    for cell in range(CELLS - SIDE + column, -1, -SIDE):
        piece = pieces[np.uint64(cell)]
        if piece > HOLE:
            gap = -1
        elif gap < 0:
            gap = cell if piece == EMPTY else gap
        elif EMPTY < piece < HOLE:
            _move(pieces, colors, cell, gap)
            gap = _above(pieces, gap)
    while gap >= 0:
        pieces[gap], colors[gap] = PLAIN, (color_count > 0) + random_below(rng, world, color_count)
        gap = _above(pieces, gap)


@kernel
def slide(board: Array) -> tuple[int, int]:
    """Fills the first empty cell that can get a tile from above its left neighbour, or else its right one.

    Returns where the tile was and where it is, or -1 twice.
    """
    pieces = planes_of(board[PIECE])
    empty, holes = holding(pieces, EMPTY), holding(pieces, HOLE)
    if not any_set(empty):
        return -1, -1
    under_tile = tiles_in(pieces) << SIDE
    for rows in (1, 2, 4, 8):
        under_tile |= (under_tile & holes) << rows * SIDE
        holes &= holes >> rows * SIDE
    from_left, from_right = seen_at(under_tile, ZERO, -ONE), seen_at(under_tile, ZERO, ONE)
    if not any_set(empty & (from_left | from_right)):
        return -1, -1
    target = first_cell(empty & (from_left | from_right))
    source = _above(
        board[PIECE], target - 1 if any_set(from_left & area_around(ONE_CELL, target)) else target + 1
    )
    _move(board[PIECE], board[COLOR], source, target)
    return source, target


@kernel
def settle(board: Array, color_count: int, rng: Array, world: int) -> None:
    """Moves tiles until none can move. That must come, since every move takes a tile lower."""
    empty = holding(planes_of(board[PIECE]), EMPTY)
    for column in range(SIDE):
        if any_set(empty & area_around(COLUMN_CLEARER, column)):
            fall(board, column, color_count, rng, world)
    while True:
        source, target = slide(board)
        if source < 0:
            return
        fall(board, target % SIDE, color_count, rng, world)
        fall(board, source % SIDE, color_count, rng, world)
