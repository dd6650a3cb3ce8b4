"""The route solver."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.match3.beam import Problem, beam_for, best_routes
from pocket_arcade.envs.core.options import choice, flag, whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import read_board
from pocket_arcade.envs.match3.cascade import MAX_COLORS, cascade, pack
from pocket_arcade.envs.match3.env import MAX_MOVES, OBJECTIVES

NODES_PER_MOVE = 300_000
MAX_BEAM = 1_000_000


class Solution(NamedTuple):
    path: list[tuple[int, int]]  # (row, column) from the top left, the picked cell first
    combos: int  # this and `tiles` include cascades, but no refills
    tiles: int

    @property
    def moves(self) -> int:
        return len(self.path) - 1


def solve(
    board: Any,
    *,
    objective: str = "combos",
    max_moves: int = 100,
    diagonals: bool = False,
    beam: int | None = None,
) -> Solution:
    """The drag that clears the most "combos" or "tiles" that the search can find, in as few moves.

    `board` is text as players paste it, or rows of colours from 0 to 9. A wider `beam` finds shorter routes
    and takes longer; the default is 100,000 for up to 64 cells and four directions.
    """
    problem = Problem(
        read_board(board),
        MAX_COLORS,
        by_combos=choice("objective", objective, OBJECTIVES) == "combos",
        diagonals=flag("diagonals", diagonals),
        max_moves=whole_number("max_moves", max_moves, 0, MAX_MOVES),
    )
    widest = beam_for(problem, 3 * MAX_BEAM)
    beam = beam_for(problem, NODES_PER_MOVE) if beam is None else whole_number("beam", beam, 1, widest)
    return _replayed(problem.tiles, best_routes(problem, beam)[0])


def _replayed(grid: Array, route: list[int]) -> Solution:
    """Scores a route by the game's own rules."""
    rows, columns = grid.shape
    tiles, board = grid.flatten(), np.zeros(columns, np.uint64)
    for cell, entered in pairwise(route):
        tiles[cell], tiles[entered] = tiles[entered], tiles[cell]
    pack(tiles, rows, MAX_COLORS, board)
    cleared, combos = cascade(board, rows, 0, np.zeros(1, np.uint64), 0)
    return Solution([divmod(cell, columns) for cell in route], combos, cleared)
