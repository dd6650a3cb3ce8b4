"""A small learned estimate of the moves left, which a search updates move by move.

It adds up a weight for each tile in its cell, a weight for each pair of tiles whose homes are close, and one
hidden layer over the tiles' cells. A move changes few of these terms. All of them are integers, so answers
are the same on every computer. tools/fit_estimate.py trains the weights in `estimates/`.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.moves import Shape
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

FOLDER = Path(__file__).parent / "estimates"
HIDDEN = 64
SIDES, MAX_CELLS = range(3, 9), 64
MOVE = 64  # the estimate's units in one move
HIDDEN_ONE, OUTPUT_SHIFT = 256, 10  # both layers count in 256ths, and the shift turns that into units
# From a tile's home to its partners' homes, as (rows, columns), and the opposite ways too.
OFFSETS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
PARTNERS = 2 * len(OFFSETS)
REACH = 2  # a pair's weight tells displacements apart up to so many rows and columns
CODES = (2 * REACH + 1) ** 2


class Weights(NamedTuple):
    hidden: Array  # [tile, cell, unit]
    bias: Array  # [unit]
    output: Array  # [blank, unit]
    singles: Array  # [tile, cell]
    pairs: Array  # [pair, first tile's code, second tile's code]


class Estimate(NamedTuple):
    hidden: Array
    bias: Array
    output: Array
    singles: Array
    codes: Array  # [tile, cell]: its displacement from home
    partners: Array  # [tile, partner]
    pairs: Array  # [tile, its code, partner * CODES + the partner's code]


@cache
def pair_list(side: int) -> Array:
    """[pair]: its two tiles, and the number of their offset."""
    last = side * side - 1
    found = [
        (row * side + column, (row + down) * side + column + right, number)
        for row, column in np.ndindex(side, side)
        for number, (down, right) in enumerate(OFFSETS)
        if row + down < side and 0 <= column + right < side
    ]
    return np.array([(first + 1, second + 1, n) for first, second, n in found if last not in (first, second)])


def displacements(side: int) -> tuple[Array, Array]:
    """[tile, cell]: the rows and the columns from its home. The blank's home is the last cell."""
    row, column = np.divmod(np.arange(side * side), side)
    return row - np.roll(row, 1)[:, None], column - np.roll(column, 1)[:, None]


@cache
def displacement_codes(side: int) -> Array:
    down, right = (part.clip(-REACH, REACH) + REACH for part in displacements(side))
    codes: Array = (down * (2 * REACH + 1) + right).astype(np.uint8)
    return codes


def arranged(weights: Weights, side: int) -> Estimate:
    """Lays the weights out for a search."""
    first, second, offset = pair_list(side).T
    partners = np.zeros((side * side, PARTNERS), np.uint8)
    pairs = np.zeros((side * side, CODES, PARTNERS, CODES), np.int16)
    partners[first, offset], partners[second, offset + len(OFFSETS)] = second, first
    pairs[first, :, offset] = weights.pairs
    pairs[second, :, offset + len(OFFSETS)] = weights.pairs.transpose(0, 2, 1)
    # The blank is in the one cell that no tile is in, so the tiles' weights can carry its own.
    hidden, singles = weights.hidden - weights.hidden[0], weights.singles - weights.singles[0]
    bias = weights.bias + weights.hidden[0].sum(axis=0, dtype=np.int16)
    by_code = pairs.reshape(side * side, CODES, -1)
    return Estimate(hidden, bias, weights.output.copy(), singles, displacement_codes(side), partners, by_code)


def weights_path(side: int, tap: bool) -> Path:
    return FOLDER / f"{side}x{side}{'-tap' * tap}.safetensors"


@cache
def shipped_sides(tap: bool) -> list[int]:
    return [side for side in SIDES if weights_path(side, tap).exists()]


def side_for(shape: Shape, tap: bool) -> int | None:
    """The smallest square with an estimate that holds a board of this shape."""
    return next((side for side in shipped_sides(tap) if side >= max(shape)), None)


def load_weights(side: int, tap: bool) -> Weights:
    from safetensors.numpy import load_file

    return Weights(**load_file(weights_path(side, tap)))


@cache
def load_estimate(side: int, tap: bool) -> Estimate:
    return arranged(load_weights(side, tap), side)


@kernel(inline=True)
def move_tile(estimate: Estimate, board: Array, before: Array, sums: Array, origin: int, target: int) -> int:
    """Updates a board, writes its hidden sums, and returns the change in the terms for singles and pairs.

    `board` holds the tile in each cell, and from MAX_CELLS on, each tile's code.
    """
    source, hole = np.uint64(origin), np.uint64(target)
    tile = board[source]
    lost, gained = estimate.hidden[tile, source], estimate.hidden[tile, hole]
    for unit in range(HIDDEN):
        sums[unit] = before[unit] + gained[unit] - lost[unit]
    change = estimate.singles[tile, hole] - estimate.singles[tile, source]
    code, new_code = estimate.codes[tile, source], estimate.codes[tile, hole]
    old, new, partners = estimate.pairs[tile, code], estimate.pairs[tile, new_code], estimate.partners[tile]
    for partner in range(PARTNERS):
        entry = np.uint64(partner * CODES) + board[np.uint64(MAX_CELLS) + partners[partner]]
        change += new[entry] - old[entry]
    board[hole], board[source], board[np.uint64(MAX_CELLS) + tile] = tile, 0, new_code
    return int(change)


@kernel(inline=True)
def hidden_term(estimate: Estimate, sums: Array, blank: int) -> int:
    total, output = np.int32(0), estimate.output[np.uint64(blank)]
    for unit in range(HIDDEN):
        total = np.int32(total + np.int32(max(sums[unit], np.int16(0))) * np.int32(output[unit]))
    return int(np.int64(total)) >> OUTPUT_SHIFT
