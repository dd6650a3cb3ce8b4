"""Runs the searches of `textbook.py` for `solve`, with a named heuristic or the user's own."""

import math
import reprlib
import time
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from pocket_arcade.agents.puzzle.exact.bounds import lower_bound
from pocket_arcade.agents.puzzle.exact.ida_star import table_estimate
from pocket_arcade.agents.puzzle.exact.labels import Measure
from pocket_arcade.agents.puzzle.exact.tables import MAX_EXACT_CELLS, has_tables, load_tables
from pocket_arcade.agents.puzzle.exact.textbook import ALGORITHMS, Board, Heuristic, Problem
from pocket_arcade.agents.puzzle.goals import Goal
from pocket_arcade.agents.puzzle.progress import Progress
from pocket_arcade.agents.puzzle.solution import Solution, solution_of
from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array

HEURISTICS = ("none", "misplaced", "manhattan", "linear-conflict", "patterns")


def read_method(algorithm: Any, heuristic: Any) -> tuple[str, Any]:
    """Checks both, and gives the one that is None its default."""
    algorithm = "ida-star" if algorithm is None else choice("algorithm", algorithm, ALGORITHMS)
    if heuristic is None:
        heuristic = "none" if algorithm == "bfs" else "manhattan"
    if not callable(heuristic):
        choice("heuristic, if it is not a function,", heuristic, HEURISTICS)
    if algorithm == "bfs" and heuristic != "none":
        raise ValueError("bfs uses no heuristic; choose a-star or ida-star")
    return algorithm, heuristic


def solve_by_the_book(
    board: Array, goal: Goal, algorithm: str, heuristic: Any, tables: str, shown: bool
) -> Solution:
    start, end = (tuple(tiles.ravel().tolist()) for tiles in (board, goal.tiles))
    problem = Problem(start, end, board.shape[1], lambda nodes: progress.report(f"{nodes:,} nodes"))
    estimate = _checked(heuristic, board) if callable(heuristic) else _named(heuristic, problem, goal, tables)
    progress, started = Progress(shown), time.perf_counter()
    try:
        boards = ALGORITHMS[algorithm](problem, estimate)
    except RecursionError as error:
        raise ValueError("ida-star went too deep: the heuristic's values are far too great") from error
    seconds, path = time.perf_counter() - started, [tiles.index(0) for tiles in boards[1:]]
    if not callable(heuristic):
        bound = len(path)
    elif board.size <= MAX_EXACT_CELLS:  # the user's heuristic may overestimate, so it proves nothing
        bound = int(Measure(goal, False, tables, 1, shown).distances(board.reshape(1, -1))[0])
    else:
        bound = lower_bound(board, goal.tiles, tap=False)
    return solution_of(board, path, bound, problem.nodes, seconds)


def _named(name: str, problem: Problem, goal: Goal, tables: str) -> Heuristic:
    if name != "patterns":
        return {
            "none": lambda board: 0,
            "misplaced": problem.misplaced,
            "manhattan": problem.manhattan,
            "linear-conflict": problem.linear_conflict,
        }[name]
    if not has_tables(goal.standard_shape):
        raise ValueError(f"there are pattern databases only for up to {MAX_EXACT_CELLS} cells, and for 5x5")
    look_up = table_estimate(load_tables(goal.standard_shape, tables, goal.blank))
    look_up(goal.standard(goal.tiles.ravel()))  # so that compiling does not count as search
    return lambda board: look_up(goal.standard(np.array(board)))


def _checked(function: Callable[[Array], Any], like: Array) -> Heuristic:
    def estimate(board: Board) -> float:
        value = function(np.array(board).reshape(like.shape))
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise ValueError(
                f"the heuristic must give a finite number, not {reprlib.repr(value)}, for {board}"
            )
        return float(value)

    return estimate
