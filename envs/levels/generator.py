"""Draws a level from a world's random stream. Its left half mirrors its right."""

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLOR,
    COLORS,
    COUNTERS,
    CRATE_GOAL,
    HOLE,
    ICE,
    ICE_GOAL,
    MOVES_LEFT,
    PIECE,
    PLAIN,
    SIDE,
    constants,
)

SMALLEST_SIDE = 7
(OPEN_ROWS,) = constants(3)  # at the top. Only cut corners reach them, so there is always room for a run.
FEWEST_MOVES, MOST_MOVES = 10, 50
LARGEST_IN_FOUR_COLORS = 64  # cells. On larger boards, cascades in four colours win by themselves.
# Fitted to the heuristic's games, so that it passes about half of the levels.
BASE_MOVES, TILE_WORK, ICE_WORK, CRATE_WORK = 9, 14, 18, 36
PERCENT_BY_COLORS = (0, 0, 0, 0, 55, 90, 145)


@kernel
def _between(rng: Array, world: int, ends: tuple[int, int]) -> int:
    return ends[0] + random_below(rng, world, ends[1] - ends[0] + 1)


@kernel
def _draw_patch(layer: Array, shape: tuple[int, int], top: int, value: int, rng: Array, world: int) -> None:
    """A rectangle and its mirror image, from the row `top` or lower. One in four is chequered."""
    rows, columns = shape
    half = (columns + 1) // 2
    height, width = _between(rng, world, (1, (rows - top + 1) // 2)), _between(rng, world, (1, half))
    first_row, first_column = (
        _between(rng, world, (top, rows - height)),
        _between(rng, world, (0, half - width)),
    )
    is_solid = _between(rng, world, (0, 3)) > 0
    for row in range(first_row, first_row + height):
        for column in range(first_column, first_column + width):
            if is_solid or (row + column - first_row - first_column) % 2 == 0:
                layer[row * SIDE + column] = layer[row * SIDE + columns - 1 - column] = value


@kernel
def _draw_holes(pieces: Array, shape: tuple[int, int], rng: Array, world: int) -> None:
    """The frame around the level, cut corners, and up to two pairs of short gaps."""
    rows, columns = shape
    top_cut, bottom_cut = _between(rng, world, (-1, 2)), _between(rng, world, (-1, 2))
    for row in range(SIDE):
        cut = max(top_cut - row, bottom_cut - (rows - 1 - row), 0) if row < rows else SIDE
        for column in range(SIDE):
            if column < cut or column >= columns - cut:
                pieces[row * SIDE + column] = HOLE
    for _ in range(_between(rng, world, (-1, 2))):
        row, column = _between(rng, world, (OPEN_ROWS, rows - 3)), _between(rng, world, (0, columns // 2))
        for cell in range(row * SIDE, (row + _between(rng, world, (1, 2))) * SIDE, SIDE):
            pieces[cell + column] = pieces[cell + columns - 1 - column] = HOLE


@kernel
def generate(board: Array, counters: Array, rng: Array, world: int) -> None:
    """Writes a level's pieces, ice, goals, moves and number of colours."""
    pieces, ice = board[PIECE], board[ICE]
    for cell in range(CELLS):
        pieces[cell], board[COLOR, cell], ice[cell] = PLAIN, 0, 0
    for counter in range(COUNTERS):
        counters[counter] = 0
    sides = SMALLEST_SIDE, _between(rng, world, (SMALLEST_SIDE + 1, SIDE))
    shape = _between(rng, world, sides), _between(rng, world, sides)
    is_small = shape[0] * shape[1] <= LARGEST_IN_FOUR_COLORS
    colors = counters[COLORS] = max(_between(rng, world, (4, 6)), 5 - is_small)
    for _ in range(_between(rng, world, (0, 2))):
        _draw_patch(pieces, shape, OPEN_ROWS, HOLE + _between(rng, world, (1, 3)), rng, world)
    for _ in range(_between(rng, world, (0, 1)) * 3):
        _draw_patch(ice, shape, _between(rng, world, (0, 1)), _between(rng, world, (1, 2)), rng, world)
    _draw_holes(pieces, shape, rng, world)

    cells = most_tiles = ice_layers = crate_layers = 0
    for cell in range(CELLS):
        ice[cell] *= pieces[cell] != HOLE
        cells += pieces[cell] != HOLE
        ice_layers += ice[cell]
        crate_layers += max(pieces[cell] - HOLE, 0)
    counters[ICE_GOAL], counters[CRATE_GOAL] = ice_layers, crate_layers
    if ice_layers + crate_layers == 0 or _between(rng, world, (0, 2)) == 0:
        for _ in range(_between(rng, world, (1, 3))):
            tiles = 5 * _between(rng, world, (4, 12))
            counters[_between(rng, world, (0, colors - 1))], most_tiles = tiles, max(tiles, most_tiles)
    work = TILE_WORK * most_tiles + ICE_WORK * ice_layers + CRATE_WORK * crate_layers
    moves = (BASE_MOVES + work // cells) * PERCENT_BY_COLORS[colors] // 100
    counters[MOVES_LEFT] = min(max(moves, FEWEST_MOVES), MOST_MOVES)
