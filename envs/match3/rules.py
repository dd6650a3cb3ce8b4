"""What the drag game and the swap game share. A turn is one drag or one swap, and ends with a cascade.

Cells count row by row from the top left.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array, Episodes, begin_episode
from pocket_arcade.envs.jit.bitboards import Planes, any_set, as_int, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import (
    Layout,
    collapse,
    count_combos,
    find_runs,
    pack,
    refill,
    unpack,
)

POINTS_PER_TILE = 100
# Of a drag, as (rows, columns): up, right, down, left, then the diagonals clockwise from up-right.
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))
DIRECTION_NAMES = ("up", "right", "down", "left", "up-right", "down-right", "down-left", "up-left")
# Where the observation has the counters, from its end. The swap game has only the last.
HELD, MOVES_LEFT, TURNS_LEFT = -3, -2, -1


class Rules(NamedTuple):
    rows: int
    columns: int
    colors: int
    moves: int  # in a drag; 0 in the swap game
    turns: int
    refill: bool
    rewards_combos: bool
    max_steps: int
    layout: Layout
    neighbours: Array  # [cell, direction]: the cell that way, or the same cell at an edge
    swaps: Array  # [action]: the two cells. It has no rows in the drag game, nor has the next.
    swap_actions: Array  # [direction, first cell]


class SwapState(NamedTuple):
    episodes: Episodes
    observation: Array
    mask: Array
    board: Array  # each cell's colour, or `colors` if it is empty
    turns_left: Array
    score: Array  # this and the next two are the episode's totals
    tiles_cleared: Array
    combos: Array

    @property
    def tiles(self) -> Array:
        """`tiles_cleared`, under its key in `info`."""
        return self.tiles_cleared


class DragState(NamedTuple):
    """The fields of a `SwapState`, and those of the drag under way."""

    episodes: Episodes
    observation: Array
    mask: Array
    board: Array
    turns_left: Array
    score: Array
    tiles_cleared: Array
    combos: Array
    held: Array  # the held tile's cell, or the number of cells if none is held
    moves_left: Array
    route: Array  # the latest drag's cells, for pictures: the board does not tell which way a tile came

    @property
    def tiles(self) -> Array:
        """`tiles_cleared`, under its key in `info`."""
        return self.tiles_cleared


Boards: TypeAlias = DragState | SwapState


def list_neighbours(rows: int, columns: int, diagonals: bool) -> Array:
    cells = np.arange(rows * columns)[:, None]
    down, right = np.transpose(DIRECTIONS[: 8 if diagonals else 4])
    row, column = cells // columns + down, cells % columns + right
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.ascontiguousarray(np.where(inside, row * columns + column, cells), np.uint8)


@kernel(inline=True)
def begin_game(rules: Rules, state: Boards, world: int, start: Array) -> None:
    begin_episode(state.episodes, world)
    state.score[world] = state.tiles_cleared[world] = state.combos[world] = 0
    state.turns_left[world] = rules.turns
    for cell in range(len(start)):
        state.board[world, cell] = start[cell]


@kernel(inline=True)
def end_turn(rules: Rules, state: Boards, world: int) -> tuple[int, Planes]:
    """Clears wave after wave until the board is still, and returns the reward and that board.

    Refills die out on every board allowed: on the worst, 16x16 in three colours, 100 waves are rare.
    """
    layout, board = rules.layout, state.board[world]
    planes = pack(layout, board, rules.colors)
    tiles = combos = 0
    while True:
        runs, down, right = find_runs(layout, planes)
        if not any_set(runs):
            break
        tiles += as_int(count(runs))
        combos += as_int(count_combos(layout, runs, down, right))
        planes = collapse(layout, planes, runs)
        if rules.refill:
            planes = refill(layout, planes, rules.colors, state.episodes.rng, world)
    if tiles:
        unpack(planes, rules.colors, board)
    state.tiles_cleared[world] += tiles
    state.combos[world] += combos
    state.score[world] += POINTS_PER_TILE * tiles
    state.turns_left[world] -= 1
    return combos if rules.rewards_combos else tiles, planes


@kernel(inline=True)
def observe(board: Array, counters: tuple[np.int16, ...], observation: Array) -> None:
    for cell in range(len(board)):
        observation[cell] = board[cell]
    for counter in range(len(counters)):
        observation[np.uint64(len(board) + counter)] = counters[counter]
