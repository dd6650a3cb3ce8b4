"""Which swaps make a run on a packed board, and deals that hold no run."""

import numpy as np

from pocket_arcade.envs.core.intrinsics import count_bits, lowest_bit, stack_words
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import MAX_SIDE, NONE, ONE, TILE_BITS, alike, occupied

SWAP_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # from a swap's first cell, as (rows, columns)
_SLOTS = len(SWAP_DIRECTIONS) * MAX_SIDE
_PADDING = 3  # empty columns at each side, so that looking past the edge needs no test
_PADDED_SIDE = MAX_SIDE + 2 * _PADDING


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
def _completes_run(padded: Array, column: int, down: int, right: int) -> np.uint64:
    """The cells of a column where the tile at an offset, swapped in, would complete a run."""
    word, source = padded[column], padded[column + right]
    arriving = source << TILE_BITS if down > 0 else source >> -down * TILE_BITS
    # The cell that the tile leaves cannot be part of its run.
    below = NONE if (down, right) == (1, 0) else alike(arriving, word << TILE_BITS)
    above = NONE if (down, right) == (-1, 0) else alike(arriving, word >> TILE_BITS)
    before = NONE if (down, right) == (0, -1) else alike(arriving, padded[column - 1])
    after = NONE if (down, right) == (0, 1) else alike(arriving, padded[column + 1])
    runs = below & above | before & after
    runs |= below & alike(arriving, word << 2 * TILE_BITS) | above & alike(arriving, word >> 2 * TILE_BITS)
    runs |= before & alike(arriving, padded[column - 2]) | after & alike(arriving, padded[column + 2])
    return runs & occupied(arriving) & occupied(word)


@kernel
def mark_swaps(board: Array, swaps: Array, mask: Array) -> int:
    """Sets `mask` to 1 for each of `swaps` that makes a run on a still board, and returns how many do."""
    padded, legal = stack_words(_PADDED_SIDE), stack_words(_SLOTS)
    padded[:] = NONE
    for column in range(len(board)):
        padded[_PADDING + column] = board[column]
    for direction in range(swaps[-1, 2] // MAX_SIDE + 1):
        down, right = SWAP_DIRECTIONS[direction]
        for column in range(len(board)):
            at_first = _completes_run(padded, _PADDING + column, down, right)
            at_second = _completes_run(padded, _PADDING + column + right, -down, -right)
            legal[direction * MAX_SIDE + column] = at_first | at_second << down * TILE_BITS
    count = 0
    for swap in range(len(swaps)):
        makes_run = int(np.int64(legal[swaps[swap, 2]] >> swaps[swap, 3] & ONE))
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
