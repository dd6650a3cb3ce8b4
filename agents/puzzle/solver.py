"""Chooses the searches that fit a board."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.approximate import anytime
from pocket_arcade.agents.puzzle.exact.bounds import lower_bound
from pocket_arcade.agents.puzzle.exact.distance_table import MAX_ENUMERATED_CELLS, distance_table_of
from pocket_arcade.agents.puzzle.exact.ida_star import Deepening
from pocket_arcade.agents.puzzle.exact.labels import MAX_JOBS, require_exact
from pocket_arcade.agents.puzzle.exact.proof import prove
from pocket_arcade.agents.puzzle.exact.tables import (
    MAX_EXACT_CELLS,
    PARTITIONS,
    Tables,
    has_tables,
    load_tables,
)
from pocket_arcade.agents.puzzle.exact.textbook_solver import read_method, solve_by_the_book
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, CornerGoal, Goal, read_problem, standard_goal
from pocket_arcade.agents.puzzle.incumbent import Incumbent
from pocket_arcade.agents.puzzle.moves import Shape, children, path_of, shortened
from pocket_arcade.agents.puzzle.solution import Solution, solution_of
from pocket_arcade.envs.core.options import choice, flag, real_number, whole_number
from pocket_arcade.envs.core.state import Array

MAX_SECONDS = 1_000_000
FIRST_SHARE = 0.6  # of `seconds`, for the first of the two searches that share them: a proof and a beam
NODES_PER_WIDTH = 500  # a beam this much narrower than a bound's nodes costs a tenth of the next bound


class Settings(NamedTuple):
    tap: bool = False
    tables: str = "small"
    seconds: float | None = None
    optimal: bool = False
    jobs: int = 1
    progress: bool = False

    def uses_tables(self, shape: Shape) -> bool:
        is_asked = shape[0] * shape[1] <= MAX_EXACT_CELLS or self.optimal or self.tables == "large"
        return is_asked and not self.tap and has_tables(shape)


def solve(
    board: Any,
    *,
    goal: Any = BLANK_LAST,
    shape: Shape | None = None,
    tables: str = "small",
    tap: bool = False,
    seconds: float | None = None,
    optimal: bool = False,
    jobs: int = 1,
    algorithm: str | None = None,
    heuristic: str | Callable[[Array], float] | None = None,
    progress: bool = True,
) -> Solution:
    """Solves a board given as text, lists or an array: optimally up to 16 cells, and nearly so beyond.

    A flat board, such as an observation, is square unless `shape` is (rows, columns). `goal` is
    "blank-last", "blank-first", "snail" or a board. With `tap`, a run of one letter is a single tap, and
    `length` counts those. `seconds` searches for that long, and gives the best solution found. `optimal`
    proves a shortest solution of a 5x5 board too, on `jobs` threads. `tables="large"` makes proofs faster,
    after a longer first build. A search that passes a second writes its `progress` to standard error.

    `algorithm` ("ida-star", "a-star" or "bfs") and `heuristic` choose a plain textbook search instead.
    The heuristic is "none", "misplaced", "manhattan", "linear-conflict", "patterns", or a function of the
    board as a (rows, columns) array.
    """
    tiles, target = read_problem(board, goal, shape)
    solver = make_solver(tables, tap, seconds, optimal, jobs, algorithm, heuristic, progress)
    return solver(tiles, target)


def distance(
    board: Any,
    *,
    goal: Any = BLANK_LAST,
    shape: Shape | None = None,
    tables: str = "small",
    tap: bool = False,
    progress: bool = True,
) -> int:
    """The fewest moves that solve a board of up to 16 cells; or taps, up to 9 cells. See `solve`."""
    tiles, target = read_problem(board, goal, shape)
    require_exact(tiles.size, flag("tap", tap))
    return make_solver(tables, tap, progress=progress)(tiles, target).length


def make_solver(
    tables: str,
    tap: bool,
    seconds: float | None = None,
    optimal: bool = False,
    jobs: int = 1,
    algorithm: str | None = None,
    heuristic: Any = None,
    progress: bool = True,
) -> Callable[[Array, Goal], Solution]:
    """Checks `solve`'s settings. The solver takes a (rows, columns) board and a goal that it can reach."""
    settings = Settings(
        flag("tap", tap),
        choice("tables", tables, PARTITIONS),
        None if seconds is None else real_number("seconds", seconds, 0, MAX_SECONDS),
        flag("optimal", optimal),
        whole_number("jobs", jobs, 1, MAX_JOBS),
        flag("progress", progress),
    )
    if algorithm is None and heuristic is None:
        return lambda board, goal: _solve(board, goal, settings)
    if tap or optimal or seconds is not None:
        name = "tap" if tap else "optimal" if optimal else "seconds"
        raise ValueError(f"{name} is for the tuned solver, and cannot go with an algorithm or a heuristic")
    method = read_method(algorithm, heuristic)
    return lambda board, goal: solve_by_the_book(board, goal, *method, tables, progress)


def toward_any_goal(solver: Callable[[Array], Solution]) -> Callable[[Array, Goal], Solution]:
    """Extends a solver that knows only the blank-last goal, and adds a lower bound to its answers."""

    def solve_toward(board: Array, goal: Goal) -> Solution:
        corner = CornerGoal(goal.tiles)
        turned = corner.board(board)
        found = solver(turned)
        path = shortened(board, corner.path(path_of(turned, found.moves, False), False), False)
        return solution_of(board, path, lower_bound(board, goal.tiles, False), found.nodes, found.seconds)

    return solve_toward


def plan(board: Array, goal: Goal, settings: Settings) -> tuple[list[int], Incumbent]:
    """The cell that the blank goes to at each move or tap, and what the search knows."""
    best = _search(goal.standard(board.ravel()).reshape(goal.standard_shape), goal.blank, settings)
    assert best.path is not None
    return goal.cells[best.path].tolist(), best


def _search(board: Array, blank: int, settings: Settings) -> Incumbent:
    """From a standard board, toward the goal that has its blank in the cell `blank`."""
    shape, goal = board.shape, standard_goal(board.shape, blank)
    best = Incumbent(board, goal, settings.tap, settings.seconds, settings.progress)
    if settings.tap and board.size <= MAX_ENUMERATED_CELLS:
        best.path, best.nodes = distance_table_of(shape, blank, True).shortest_path(board.ravel())
        best.lower_bound = len(best.path)
    elif settings.uses_tables(shape):
        _search_with_tables(best, load_tables(shape, settings.tables, blank), settings)
    else:
        best.lower_bound = lower_bound(board, goal, settings.tap)
        _search_without_proof(best, settings.seconds)
    return best


def _solve(board: Array, goal: Goal, settings: Settings) -> Solution:
    if (
        settings.optimal
        and board.size > MAX_ENUMERATED_CELLS
        and not settings.uses_tables(goal.standard_shape)
    ):
        raise ValueError(
            f"a shortest solution can be proved only up to {MAX_EXACT_CELLS} cells and on 5x5, and in taps "
            f"up to {MAX_ENUMERATED_CELLS} cells; "
            f"for this {len(board)}x{board.shape[1]} board, give it seconds"
        )
    quick = Settings(settings.tap, settings.tables, None if settings.seconds is None else 0, settings.optimal)
    _get_ready(goal.standard_shape, goal.blank, quick)
    path, best = plan(board, goal, settings)
    return solution_of(board, path, best.lower_bound, best.nodes, best.elapsed)


@cache
def _get_ready(shape: Shape, blank: int, settings: Settings) -> None:
    """Solves a board one move from the goal, so that loading tables and kernels does not count as search."""
    goal = standard_goal(shape, blank)
    board = children(goal.reshape(1, -1), shape)[0][0].reshape(shape)
    _search(board, blank, settings)
    if settings.seconds is not None or goal.size > MAX_EXACT_CELLS:
        anytime.get_ready(Incumbent(board, goal, settings.tap, None, False))


def _search_without_proof(best: Incumbent, seconds: float | None) -> None:
    if np.array_equal(best.board, best.goal):
        best.offer([])
    elif seconds is None:
        anytime.search(best, anytime.DEFAULT_WIDTH)
    else:
        anytime.shorten(best, seconds)


def _search_with_tables(best: Incumbent, tables: Tables, settings: Settings) -> None:
    search, is_small = Deepening(tables, best.board.reshape(1, -1)), best.board.size <= MAX_EXACT_CELLS
    runs_to_the_end = is_small and settings.seconds is None and settings.jobs == 1
    while not (solved := search.advance()) and runs_to_the_end:
        best.lower_bound = search.bound
        best.report(search.nodes)
    best.lower_bound, best.nodes = search.bound, search.nodes
    if solved:
        best.offer(search.path)
        return
    width = anytime.DEFAULT_WIDTH

    def widen(nodes: int) -> None:
        nonlocal width
        wider = min(nodes // NODES_PER_WIDTH, anytime.MAX_WIDTH)
        if best.path is not None and settings.seconds is None and wider >= 2 * width:
            anytime.search(best, width := wider)

    if is_small:  # its proof usually ends long before the time does, so that goes first
        prove(best, tables, settings.jobs, widen, reserve=(1 - FIRST_SHARE) * (settings.seconds or 0))
        if not best.proved:
            anytime.shorten(best, best.time_left)
    elif settings.seconds is not None:
        anytime.shorten(best, FIRST_SHARE * best.time_left)
        prove(best, tables, settings.jobs, widen)
    else:
        anytime.search(best, width)
        if settings.optimal:
            prove(best, tables, settings.jobs, widen)
