"""The legal swaps of a still board, worked out on vectors that hold one cell in each byte."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import VECTOR_BITS, Bitboards, any_set, load_many, store_numbers
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    CELLS,
    COLOR,
    COLOR_BOMB,
    EMPTY,
    HOLE,
    LAYERS,
    ONE,
    PIECE,
    PLAIN,
    SIDE,
    ZERO,
)

LANES = VECTOR_BITS // 8
_REACH = 3
_FITS = np.isin(np.arange(SIDE) + np.arange(-_REACH, _REACH + 1)[:, None], np.arange(SIDE))
# [down, right, cell]: all ones where the cell at that offset lies in the frame
_IN_FRAME = -(_FITS[:, None, :, None] & _FITS[None, :, None, :]).reshape(-1).astype(np.int8)


@kernel(inline=True)
def _seen_at(board: Array, start: int, down: int, right: int) -> Bitboards:
    """What lies at an offset from each cell, or 0 off the frame. `start` counts through the layers."""
    place = ((down + _REACH) * (2 * _REACH + 1) + right + _REACH) * CELLS + start % CELLS
    return load_many(board, start + down * SIDE + right, (0,)) & load_many(_IN_FRAME, place, (0,))


@kernel(inline=True)
def _joins_run(
    board: Array, start: int, color: Bitboards, row: int, column: int, down: int, right: int
) -> Bitboards:
    """Whether a tile is in a run once it has stepped this way, to the offset (row, column)."""
    ahead = _seen_at(board, start, row + down, column + right) == color
    far_ahead = _seen_at(board, start, row + 2 * down, column + 2 * right) == color
    one_side = _seen_at(board, start, row + right, column + down) == color
    one_far = _seen_at(board, start, row + 2 * right, column + 2 * down) == color
    other_side = _seen_at(board, start, row - right, column - down) == color
    other_far = _seen_at(board, start, row - 2 * right, column - 2 * down) == color
    return (color != 0) & (ahead & far_ahead | one_side & (one_far | other_side) | other_side & other_far)


@kernel(inline=True)
def _swaps_toward(board: Array, first: int, down: int, right: int) -> Bitboards:
    pieces, colors = PIECE * CELLS + first, COLOR * CELLS + first
    piece, other = _seen_at(board, pieces, ZERO, ZERO), _seen_at(board, pieces, down, right)
    by_first = _joins_run(board, colors, _seen_at(board, colors, ZERO, ZERO), down, right, down, right)
    by_second = _joins_run(board, colors, _seen_at(board, colors, down, right), ZERO, ZERO, -down, -right)
    by_specials = (max(piece, other) == COLOR_BOMB) | (piece > PLAIN) & (other > PLAIN)
    are_tiles = (piece > EMPTY) & (other > EMPTY) & ~(max(piece, other) > HOLE - 1)
    return (by_first | by_second | by_specials) & are_tiles & 1


@kernel
def mark_swaps(board: Array, mask: Array) -> bool:
    """Sets `mask` to 1 for each legal swap and to 0 for the others, and says whether there is one."""
    if board.strides != (CELLS, 1) or len(board) != LAYERS or mask.strides != (1,) or len(mask) != ACTIONS:
        raise ValueError("a board and its mask are bytes that lie side by side")
    found = False
    for first in (0, LANES, CELLS - LANES):
        right, down = _swaps_toward(board, first, ZERO, ONE), _swaps_toward(board, first, ONE, ZERO)
        store_numbers(mask, first, right)
        store_numbers(mask, CELLS + first, down)
        found |= any_set(right | down)
    return found
