"""Tiles fall past holes, rest on crates, and slide into the cells that crates shelter."""

import numpy as np

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import any_set, as_int
from pocket_arcade.envs.jit.intrinsics import lowest_bit, stack_words
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    COLOR,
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
    # From the bottom up: the cells that are no holes, and how many of them are filled or out of reach.
    places, count, filled = stack_words(SIDE), 0, 0
    for row in range(SIDE - 1, -1, -1):  # A cell with no tile moves onto itself, which saves the branches.
        cell = places[count] = np.uint64(row * SIDE + column)
        piece, color = pieces[cell], colors[cell]
        is_tile = (piece > EMPTY) & (piece < HOLE)
        target = places[np.uint64(filled if is_tile else count)]
        pieces[cell] = colors[cell] = EMPTY
        pieces[target], colors[target] = piece, color
        count += piece != HOLE
        filled = count if piece > HOLE else filled + is_tile
    for cell in places[filled:count]:
        pieces[cell], colors[cell] = PLAIN, (color_count > 0) + random_below(rng, world, color_count)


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
    for rows in (6, 3):
        empty |= empty >> rows * SIDE
    columns = as_int(empty | empty >> SIDE | empty >> 2 * SIDE) & (1 << SIDE) - 1
    while columns:
        fall(board, lowest_bit(columns), color_count, rng, world)
        columns &= columns - 1
    while True:
        source, target = slide(board)
        if source < 0:
            return
        fall(board, target % SIDE, color_count, rng, world)
        fall(board, source % SIDE, color_count, rng, world)
