"""A board with a margin, so that patterns can be read past its edge with no test. A spot is a cell of it."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import MAX_SIDE
from pocket_arcade.envs.match3.rules import Rules

MARGIN = 5
DOWN = MAX_SIDE + 2 * MARGIN  # from a spot to the one below it
NO_TILE = -1


def new_grid() -> Array:
    return np.full(DOWN * DOWN, NO_TILE, np.int8)


@kernel(inline=True)
def spot_at(row: int, column: int) -> int:
    return (row + MARGIN) * DOWN + column + MARGIN


@kernel(inline=True)
def spot_of(rules: Rules, cell: int) -> int:
    return spot_at(cell // rules.columns, cell % rules.columns)


@kernel
def lay_out(rules: Rules, tiles: Array, grid: Array) -> None:
    for row in range(rules.rows):
        for column in range(rules.columns):
            color = tiles[row * rules.columns + column]
            grid[spot_at(row, column)] = NO_TILE if color == rules.colors else color


@kernel(inline=True)
def reach(grid: Array, spot: int, stride: int, color: int) -> int:
    """How many tiles of a colour follow a spot in one direction, up to two."""
    first = grid[spot + stride] == color
    return int(first + (first & (grid[spot + 2 * stride] == color)))
