"""Works a move out again for its animation, with the rules' own kernels on a copy of the state."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.levels.board import CELLS, COLORS, EMPTY, HOLE, PIECE, SIDE
from pocket_arcade.envs.levels.clearing import NO_SWAP, clear_wave
from pocket_arcade.envs.levels.gravity import fall, slide
from pocket_arcade.envs.levels.rules import MAX_WAVES, LevelState

# For the cell of each tile, the cells at which its way there starts, turns and ends. New tiles start
# in rows above the frame, whose cells are negative.
Paths: TypeAlias = dict[int, list[int]]


class Wave(NamedTuple):
    cleared: Array  # the board before any tile falls
    settled: Array
    counters: Array
    paths: Paths


def _tile_cells(board: Array, column: int) -> list[int]:
    """From the bottom up."""
    return [cell for cell in range(CELLS - SIDE + column, -1, -SIDE) if EMPTY < board[PIECE, cell] < HOLE]


def _settle(board: Array, colors: int, rng: Array) -> Paths:
    """As `gravity.settle` does. Falling keeps a column's tiles in order, which says where each has gone."""
    paths = {cell: [cell] for column in range(SIDE) for cell in _tile_cells(board, column)}
    entries = ((board[PIECE] != HOLE).reshape(SIDE, SIDE).argmax(axis=0) * SIDE + np.arange(SIDE)).tolist()

    def drop(column: int) -> None:
        falling = [paths.pop(cell) for cell in _tile_cells(board, column)]
        fall(board, column, colors, rng, 0)
        for cell in _tile_cells(board, column):
            if not falling:
                entries[column] -= SIDE
                falling.append([entries[column]])
            paths[cell] = [*falling.pop(0), cell]

    for column in range(SIDE):
        drop(column)
    while (moved := slide(board))[0] >= 0:
        source, target = moved
        paths[target] = [*paths.pop(source), target - SIDE + source % SIDE - target % SIDE, target]
        drop(target % SIDE)
        drop(source % SIDE)
    return paths


def waves(before: LevelState, action: int) -> Iterator[Wave]:
    """Those of a legal swap in the first world."""
    board, counters, rng = before.board[0].copy(), before.counters[0].copy(), before.episodes.rng[:1].copy()
    for number in range(MAX_WAVES):
        if not clear_wave(board, counters, int(NO_SWAP if number else action)):
            return
        cleared, paths = board.copy(), _settle(board, int(counters[COLORS]), rng)
        yield Wave(cleared, board.copy(), counters.copy(), paths)
