"""Runs, combos and falling tiles, on a packed board of any size.

A packed board is an array with one uint64 a column. A tile takes four bits, the bottom one the lowest,
and 0 is an empty cell, so one operation compares or drops a whole column. A set of cells has the same
layout, with a 1 in each member's four bits.

Unpacked, a board is its `tiles` row by row from the top: colours count from 0, and `colors` means empty.
"""

import numpy as np

from pocket_arcade.envs.core.intrinsics import count_bits, lowest_bit, stack_words
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array

MIN_SIDE, MAX_SIDE = 3, 16
MIN_COLORS, MAX_COLORS = 3, 10
TILE_BITS = 4

NONE, ONE = np.uint64(0), np.uint64(1)
ONE_TILE = np.uint64(0xF)
EVERY_CELL = np.uint64(0x1111_1111_1111_1111)


@kernel(inline=True)
def pack(tiles: Array, rows: int, colors: int, board: Array) -> None:
    """Fills `board`, whose length gives the columns. Anything in `tiles` past the last cell is ignored."""
    columns = len(board)
    for column in range(columns):
        word = NONE
        for row in range(rows):
            word = word << TILE_BITS | np.uint64(colors - tiles[np.uint64(row * columns + column)])
        board[column] = word


@kernel(inline=True)
def unpack(board: Array, rows: int, colors: int, tiles: Array) -> None:
    columns = len(board)
    for column in range(columns):
        word = board[column]
        for row in range(rows - 1, -1, -1):
            tiles[np.uint64(row * columns + column)] = colors - np.int64(word & ONE_TILE)
            word >>= TILE_BITS


@kernel(inline=True)
def occupied(word: np.uint64) -> np.uint64:
    """The cells of a column that hold a tile."""
    word |= word >> 2
    return (word | word >> 1) & EVERY_CELL


@kernel(inline=True)
def alike(word: np.uint64, other: np.uint64) -> np.uint64:
    """The cells at which two columns agree, empty ones included."""
    return occupied(word ^ other) ^ EVERY_CELL


@kernel(inline=True)
def find_runs(board: Array, runs: Array) -> int:
    """Sets `runs` to the cells that lie in a run of three or more, and returns how many there are."""
    for column in range(len(board)):
        word = board[column]
        pairs = alike(word, word >> TILE_BITS) & occupied(word)
        bottoms = pairs & pairs >> TILE_BITS
        runs[column] = bottoms | bottoms << TILE_BITS | bottoms << 2 * TILE_BITS
        if column >= 2:
            across = alike(word, board[column - 1]) & alike(word, board[column - 2]) & occupied(word)
            for member in range(3):
                runs[column - member] |= across
    tiles = 0
    for column in range(len(board)):
        tiles += count_bits(runs[column])
    return tiles


@kernel(inline=True)
def _along_column(word: np.uint64, seeds: np.uint64, allowed: np.uint64) -> np.uint64:
    """The allowed cells that join the seeds through tiles of one colour in this column."""
    links = alike(word, word >> TILE_BITS) & allowed & allowed >> TILE_BITS  # each to the cell above it
    reached = NONE
    while seeds != reached:
        reached = seeds
        for _ in range(2):  # most runs are short, and a fixed count spares the processor a guess
            seeds |= (seeds & links) << TILE_BITS | seeds >> TILE_BITS & links
    return reached


@kernel(inline=True)
def count_combos(board: Array, runs: Array) -> int:
    """The orthogonally connected groups of one colour among the cells of `runs`."""
    columns = len(board)
    uncounted, frontier = stack_words(MAX_SIDE), stack_words(MAX_SIDE)
    for column in range(MAX_SIDE):
        uncounted[column] = runs[column] if column < columns else NONE
        frontier[column] = NONE
    combos = 0
    for first in range(columns):
        while uncounted[first]:
            combos += 1
            frontier[first] = ONE << lowest_bit(uncounted[first])
            waiting = ONE << first  # the columns that have a frontier
            while waiting:
                column = lowest_bit(waiting)
                waiting &= waiting - ONE
                group = _along_column(board[column], frontier[column], uncounted[column])
                uncounted[column] &= ~group
                frontier[column] = NONE
                for beside in (max(column - 1, 0), min(column + 1, columns - 1)):
                    joined = group & uncounted[beside] & alike(board[column], board[beside])
                    frontier[beside] |= joined
                    waiting |= np.uint64(joined != NONE) << beside
    return combos


@kernel(inline=True)
def collapse(board: Array, runs: Array, rows: int, refill_colors: int, rng: Array, world: int) -> None:
    """Clears the cells of `runs` and lets tiles fall. Unless `refill_colors` is 0, new ones follow them."""
    top = (rows - 1) * TILE_BITS
    for column in range(len(board)):
        word, cleared = board[column], runs[column]
        while cleared:
            below = (cleared - ONE) & ~cleared
            word = word & below | word >> TILE_BITS & ~below
            cleared = (cleared & cleared - ONE) >> TILE_BITS
            if refill_colors:
                word |= np.uint64(1 + random_below(rng, world, refill_colors)) << top
        board[column] = word


@kernel
def cascade(board: Array, rows: int, refill_colors: int, rng: Array, world: int) -> tuple[int, int]:
    """Clears wave after wave until the board is still, and returns the tiles and the combos.

    Refills die out on every board allowed: on the worst, 16x16 in three colours, 100 waves are rare.
    """
    runs = stack_words(MAX_SIDE)
    tiles = combos = 0
    cleared = find_runs(board, runs)
    while cleared:
        tiles += cleared
        combos += 1 if cleared < 6 else count_combos(board, runs)  # two groups take six tiles
        collapse(board, runs, rows, refill_colors, rng, world)
        cleared = find_runs(board, runs)
    return tiles, combos
