"""Which swaps make a run on a packed board, and deals that hold no run."""

import numpy as np

from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.bits import count_bits, lowest_bit, stack_words
from pocket_arcade.envs.match3.cascade import MAX_SIDE, NONE, ONE, TILE_BITS, alike, occupied

SWAP_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # from a swap's first cell, as (rows, columns)
_SLOTS = len(SWAP_DIRECTIONS) * MAX_SIDE


def list_swaps(rows: int, columns: int, diagonals: bool) -> Array:
    """One row a swap: its two cells, then the word and the bit where `mark_swaps` works out its answer."""
    swaps = [
        (
            row * columns + column,
            (row + down) * columns + column + right,
            direction * MAX_SIDE + column,
            (rows - 1 - row) * TILE_BITS,
        )
        for direction, (down, right) in enumerate(SWAP_DIRECTIONS[: 4 if diagonals else 2])
        for row in range(rows - down)
        for column in range(max(0, -right), columns - max(0, right))
    ]
    return np.array(swaps, np.uint8)


@kernel(inline=True)
def _seen_from(board: Array, column: int, down: int, right: int) -> np.uint64:
    """For each cell of a column, the tile at an offset from it. Past the edge all is empty."""
    word: np.uint64 = board[column + right] if 0 <= column + right < len(board) else NONE
    return word << down * TILE_BITS if down >= 0 else word >> -down * TILE_BITS


@kernel(inline=True)
def _completes_line(
    board: Array, column: int, arriving: np.uint64, source: tuple[int, int], down: int, right: int
) -> np.uint64:
    behind = alike(arriving, _seen_from(board, column, -down, -right)) if source != (-down, -right) else NONE
    ahead = alike(arriving, _seen_from(board, column, down, right)) if source != (down, right) else NONE
    far_behind = alike(arriving, _seen_from(board, column, -2 * down, -2 * right))
    far_ahead = alike(arriving, _seen_from(board, column, 2 * down, 2 * right))
    return behind & (far_behind | ahead) | ahead & far_ahead


@kernel(inline=True)
def _completes_run(board: Array, column: int, down: int, right: int) -> np.uint64:
    """The cells of a column where the tile at an offset, swapped in, would complete a run."""
    arriving = _seen_from(board, column, down, right)
    across = _completes_line(board, column, arriving, (down, right), 0, 1)
    upright = _completes_line(board, column, arriving, (down, right), 1, 0)
    return (across | upright) & occupied(arriving) & occupied(board[column])


@kernel(inline=True)
def _mark_direction(board: Array, direction: int, legal: Array) -> None:
    down, right = SWAP_DIRECTIONS[direction]
    for column in range(max(0, -right), len(board) - max(0, right)):
        at_first = _completes_run(board, column, down, right)
        at_second = _completes_run(board, column + right, -down, -right)
        legal[direction * MAX_SIDE + column] = at_first | at_second << down * TILE_BITS


@kernel
def mark_swaps(board: Array, swaps: Array, mask: Array) -> int:
    """Sets `mask` to 1 for each of `swaps` that makes a run on a still board, and returns how many do."""
    legal = stack_words(_SLOTS)
    _mark_direction(board, 0, legal)
    _mark_direction(board, 1, legal)
    for diagonal in range(2, swaps[-1, 2] // MAX_SIDE + 1):
        _mark_direction(board, diagonal, legal)
    count = 0
    for swap in range(len(swaps)):
        makes_run = np.int64(legal[swaps[swap, 2]] >> swaps[swap, 3] & ONE)
        mask[swap] = makes_run
        count += makes_run
    return count


@kernel
def deal_still(
    tiles: Array, rows: int, columns: int, colors: int, plant: bool, rng: Array, world: int
) -> None:
    """Deals row by row, never the colour that would end a run. That rules out two colours at most.

    With `plant`, the first tile's colour comes again two cells on and below the gap, so a swap makes a run.
    """
    for row in range(rows):
        for column in range(columns):
            cell = row * columns + column
            allowed = (ONE << colors) - ONE
            if column >= 2 and tiles[cell - 1] == tiles[cell - 2]:
                allowed &= ~(ONE << tiles[cell - 1])
            if row >= 2 and tiles[cell - columns] == tiles[cell - 2 * columns]:
                allowed &= ~(ONE << tiles[cell - columns])
            if plant and cell == 1:
                allowed &= ~(ONE << tiles[0])
            elif plant and cell in (2, columns + 1):
                allowed = ONE << tiles[0]
            for _ in range(random_below(rng, world, count_bits(allowed))):
                allowed &= allowed - ONE
            tiles[cell] = lowest_bit(allowed)
