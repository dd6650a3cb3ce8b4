"""Chooses the search that fits a board."""

import time
from typing import Any

import numpy as np

from pocket_arcade.agents.puzzle.optimal import shortest_path
from pocket_arcade.agents.puzzle.patterns import MAX_CELLS
from pocket_arcade.agents.puzzle.peeling import Peeler
from pocket_arcade.agents.puzzle.solution import Solution
from pocket_arcade.agents.puzzle.tables import PARTITIONS, load_tables
from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.boards import read_board
from pocket_arcade.envs.puzzle.rules import MOVE_LETTERS


def solve(board: Any, *, tables: str = "small") -> Solution:
    tiles = read_board(board)
    choice("tables", tables, PARTITIONS)
    started = time.perf_counter()
    path, nodes = plan_moves(tiles, tables)
    seconds = time.perf_counter() - started
    moves = "".join(MOVE_LETTERS[action] for action in directions(tiles, path))
    return Solution(moves, len(moves), tiles.size <= MAX_CELLS, nodes, seconds)


def distance(board: Any, *, tables: str = "small") -> int:
    return solve(board, tables=tables).length


def directions(board: Array, path: list[int]) -> list[int]:
    columns = board.shape[1]
    by_offset = {-columns: 0, 1: 1, columns: 2, -1: 3}
    return [by_offset[to - at] for at, to in zip([int(board.argmin()), *path], path, strict=False)]


def plan_moves(board: Array, tables: str = "small") -> tuple[list[int], int]:
    if board.size <= MAX_CELLS:
        return _plan_optimally(board, tables)
    peeler = Peeler(board, tap=False)
    while peeler.corner.size > MAX_CELLS:
        peeler.peel(1)
    path, nodes = _plan_optimally(peeler.remainder(), tables)
    return peeler.path + peeler.corner.ravel()[path].tolist(), peeler.nodes + nodes


def plan_taps(board: Array) -> list[int]:
    peeler = Peeler(board, tap=True)
    while peeler.corner.size > MAX_CELLS:
        peeler.peel(1)
    peeler.peel(peeler.rows + peeler.columns - 3)
    return peeler.path


def _plan_optimally(board: Array, tables: str) -> tuple[list[int], int]:
    rows, columns = board.shape
    if columns > rows:
        cells = np.arange(board.size).reshape(rows, columns).T.ravel()
        renamed = np.append(0, cells.argsort() + 1).astype(np.int16)
        path, nodes = _plan_optimally(renamed[board.T], tables)
        return cells[path].tolist(), nodes
    visits, nodes = shortest_path(load_tables(rows, columns, tables), board.ravel(), columns)
    return visits.tolist(), nodes
