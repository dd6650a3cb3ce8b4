"""Chooses the search that fits a board."""

import time
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pocket_arcade.agents.puzzle.ida_star import Deepening
from pocket_arcade.agents.puzzle.peeling import Peeler
from pocket_arcade.agents.puzzle.solution import Solution
from pocket_arcade.agents.puzzle.tables import MAX_EXACT_CELLS as MAX_CELLS
from pocket_arcade.agents.puzzle.tables import PARTITIONS, load_tables
from pocket_arcade.envs.core.options import choice, flag
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.boards import BLANK_FIRST, BLANK_LAST, read_board
from pocket_arcade.envs.puzzle.rules import DIRECTIONS, MOVE_LETTERS

# About a second. A large board's last corner is rarely harder, and then the beam finishes it instead.
MAX_CORNER_NODES = 50_000_000
_OPPOSITE_MOVES = str.maketrans("URDL", "DLUR")


def solve(board: Any, *, goal: str = BLANK_LAST, tables: str = "small", tap: bool = False) -> Solution:
    """Solves a board given as text, lists or an array: optimally up to 16 cells, and quickly beyond.

    `goal` is "blank-last" or "blank-first". `tables="large"` is faster on hard boards, after a longer first
    build. With `tap`, a run of one letter is a single tap, and `length` counts those.
    """
    tiles = read_board(board, goal=goal)
    tables, tap = choice("tables", tables, PARTITIONS), flag("tap", tap)
    _get_ready(*tiles.shape, tap, tables)
    started = time.perf_counter()
    path, nodes = plan(tiles, tap, tables)
    seconds = round(time.perf_counter() - started, 6)
    moves = "".join(MOVE_LETTERS[action] for action in blank_moves(tiles, path))
    return toward(goal, Solution(moves, len(path), tiles.size <= MAX_CELLS and not tap, nodes, seconds))


def distance(board: Any, *, goal: str = BLANK_LAST, tables: str = "small") -> int:
    """The fewest moves that solve a board of up to 16 cells."""
    tiles = read_board(board, goal=goal)
    if tiles.size > MAX_CELLS:
        raise ValueError(
            f"the distance is known only up to {MAX_CELLS} cells, and this board has {tiles.size}; "
            "solve(board).length is an upper bound"
        )
    return len(plan(tiles, False, choice("tables", tables, PARTITIONS))[0])


def toward(goal: str, solution: Solution) -> Solution:
    """A solution of the board that `read_board` returned, as moves on the board that it was given."""
    if goal == BLANK_FIRST:
        return replace(solution, moves=solution.moves.translate(_OPPOSITE_MOVES))
    return solution


def plan(board: Array, tap: bool, tables: str = "small") -> tuple[list[int], int]:
    """The cell that the blank goes to at each move or tap, and the nodes generated."""
    if board.size <= MAX_CELLS and not tap:
        path, nodes = _plan_optimally(board, tables, max_nodes=None)
        assert path is not None
        return path, nodes
    peeler = Peeler(board, tap)
    peeler.peel_down_to(MAX_CELLS)
    path, nodes = (None, 0) if tap else _plan_optimally(peeler.remainder(), tables, MAX_CORNER_NODES)
    if path is None:
        peeler.finish()
    else:
        peeler.follow(peeler.corner.ravel()[path].tolist())
    return peeler.path, peeler.nodes + nodes


def blank_moves(board: Array, path: list[int]) -> list[int]:
    """A path as single moves of the blank, numbered as the environment's actions."""
    columns, blank, actions = board.shape[1], int(board.argmin()), []
    for cell in path:
        down, right = cell // columns - blank // columns, cell % columns - blank % columns
        cells = abs(down + right)
        actions += [DIRECTIONS.index((down // cells, right // cells))] * cells
        blank = cell
    return actions


@cache
def _get_ready(rows: int, columns: int, tap: bool, tables: str) -> None:
    """Solves the goal itself, so that loading tables and kernels does not count as search."""
    plan(np.roll(np.arange(rows * columns, dtype=np.int16), -1).reshape(rows, columns), tap, tables)


def _plan_optimally(board: Array, tables: str, max_nodes: int | None) -> tuple[list[int] | None, int]:
    rows, columns = board.shape
    if columns <= rows:
        search = Deepening(load_tables((rows, columns), tables, board.size - 1), board.reshape(1, -1))
        while not search.advance():
            if max_nodes is not None and search.nodes > max_nodes:
                return None, search.nodes
        return search.path, search.nodes
    cells = np.arange(board.size).reshape(rows, columns).T.ravel()
    reflected_tiles = np.append(0, cells.argsort() + 1).astype(np.int16)
    path, nodes = _plan_optimally(reflected_tiles[board.T], tables, max_nodes)
    return None if path is None else cells[path].tolist(), nodes
