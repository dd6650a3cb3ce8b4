"""Exact answers for batches of boards: their distances, their best moves, and boards at a given distance."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any

import numpy as np

from pocket_arcade.agents.puzzle.exact.distance_table import MAX_ENUMERATED_CELLS, distance_table_of
from pocket_arcade.agents.puzzle.exact.ida_star import Deepening
from pocket_arcade.agents.puzzle.exact.tables import LONGEST, MAX_EXACT_CELLS, PARTITIONS, load_tables
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, Goal, read_goal, read_shape, shape_of_goal
from pocket_arcade.agents.puzzle.moves import Shape, children, destinations, moved
from pocket_arcade.agents.puzzle.progress import Progress
from pocket_arcade.envs.core.options import choice, flag, seed_number, whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import wait_for
from pocket_arcade.envs.puzzle.boards import read_tiles

MAX_JOBS = 256
MAX_DRAWN_BOARDS = 10_000_000
DRAWN_SHARE = 0.8  # of the longest distance: boards beyond it are too rare to come upon
_BOARDS_PER_TASK = 256


def distances(
    boards: Any,
    *,
    goal: Any = BLANK_LAST,
    shape: Shape | None = None,
    tables: str = "small",
    tap: bool = False,
    jobs: int = 1,
    progress: bool = True,
) -> Array:
    """The fewest moves that solve each board, for boards of up to 16 cells; or taps, up to 9 cells.

    `boards` is an array with one board per row, such as a batch of observations, or a list of anything that
    `solve` takes. Flat boards are square unless `shape` is (rows, columns). `jobs` threads share the work.
    """
    flat, target = _read_batch(boards, goal, shape)
    return Measure(target, tap, tables, jobs, progress).distances(flat)


def optimal_actions(
    boards: Any,
    *,
    goal: Any = BLANK_LAST,
    shape: Shape | None = None,
    tables: str = "small",
    tap: bool = False,
    jobs: int = 1,
    progress: bool = True,
) -> Array:
    """A boolean array [board, action], true for every action that begins a shortest solution.

    Actions are numbered as in the environment. A solved board has none. The arguments are `distances`'s.
    """
    flat, target = _read_batch(boards, goal, shape)
    measure, shape = Measure(target, tap, tables, jobs, progress), target.tiles.shape
    after, parents, actions = children(flat, shape, tap)
    left = measure.distances(flat)[parents] - 1
    best = np.zeros((len(flat), destinations(shape, tap).shape[1]), bool)
    best[parents, actions] = (left >= 0) & (measure.distances(after, np.maximum(left, 0)) == left)
    return best


def boards_at_distance(
    distance: int,
    count: int = 1,
    *,
    shape: Shape = (4, 4),
    goal: Any = BLANK_LAST,
    tap: bool = False,
    seed: int | None = None,
    jobs: int = 1,
    progress: bool = True,
) -> Array:
    """Random boards that need exactly `distance` moves, as an array [count, rows, columns].

    Up to 9 cells, every such board is equally likely. Up to 16 cells, they are the ends of random walks.
    Boards are drawn independently, so they may repeat.
    """
    target = read_goal(goal, read_shape(shape) or shape_of_goal(goal) or (4, 4))
    measure = Measure(target, tap, "small", jobs, progress)
    count = whole_number("count", count, 0, MAX_DRAWN_BOARDS)
    rng = np.random.default_rng(None if seed is None else seed_number(seed))
    if target.tiles.size <= MAX_ENUMERATED_CELLS:
        levels = distance_table_of(target.standard_shape, target.blank, tap).levels
        level = levels[whole_number("on this board, distance", distance, 0, len(levels) - 1)]
        boards = target.original(level[rng.integers(len(level), size=count)])
    else:
        furthest = int(DRAWN_SHARE * LONGEST[target.standard_shape])
        boards = _walk_out(
            measure, whole_number("on this board, distance", distance, 0, furthest), count, rng
        )
    return boards.reshape(count, *target.tiles.shape)


class Measure:
    """Measures flat boards that are known to reach the goal."""

    def __init__(self, goal: Goal, tap: bool, tables: str, jobs: int, progress: bool) -> None:
        self.goal, self._tap, self._tables = goal, flag("tap", tap), choice("tables", tables, PARTITIONS)
        self._jobs = whole_number("jobs", jobs, 1, MAX_JOBS)
        self._progress = Progress(flag("progress", progress))
        require_exact(goal.tiles.size, tap)

    def distances(self, boards: Array, suspected: Array | None = None) -> Array:
        """With `suspected` distances that are not too great, a board that needs more may get -1."""
        goal, boards = self.goal, self.goal.standard(boards)
        if goal.tiles.size <= MAX_ENUMERATED_CELLS:
            return distance_table_of(goal.standard_shape, goal.blank, self._tap).distances(boards)
        tables = load_tables(goal.standard_shape, self._tables, goal.blank)
        found, stop = np.zeros(len(boards), np.int64), Event()

        def measure(first: int) -> None:
            share = slice(first, first + _BOARDS_PER_TASK)
            search = Deepening(tables, boards[share], None if suspected is None else suspected[share])
            ended = False
            while not ended and not stop.is_set():
                ended = search.advance()
                self._progress.report(f"measured {first + search.boards_done:,} of {len(boards):,} boards")
            found[share] = search.lengths

        firsts = range(0, len(boards), _BOARDS_PER_TASK)
        if self._jobs == 1:
            for first in firsts:
                measure(first)
            return found
        pool = ThreadPoolExecutor(self._jobs)
        try:
            for task in [pool.submit(measure, first) for first in firsts]:
                wait_for(task)
                task.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return found


def most_exact_cells(tap: bool) -> int:
    return MAX_ENUMERATED_CELLS if tap else MAX_EXACT_CELLS


def require_exact(cells: int, tap: bool) -> None:
    if cells > most_exact_cells(tap):
        raise ValueError(
            f"the distance{' in taps' * tap} is known only up to {most_exact_cells(tap)} cells, and this "
            f"board has {cells}; solve(board) gives an upper and a lower bound"
        )


def _walk_out(measure: Measure, distance: int, count: int, rng: np.random.Generator) -> Array:
    """Each board takes random walks, and keeps those that end no nearer than before and not too far."""
    shape = measure.goal.tiles.shape
    ends = destinations(shape)
    boards, reached = np.tile(measure.goal.tiles.ravel(), (count, 1)), np.zeros(count, np.int64)
    failures = np.zeros(count, np.int64)
    while len(walkers := np.flatnonzero(reached < distance)):
        # Longer walks get a board away from a place where every move leads nearer the goal.
        steps = distance - reached[walkers] + 2 * rng.integers(failures[walkers] + 1)
        walked = boards[walkers]
        came_from = walked.argmin(axis=1, keepdims=True)
        for step in range(steps.max()):
            blanks = walked.argmin(axis=1, keepdims=True)
            onward = ends[blanks[:, 0]]
            actions = (rng.random(onward.shape) + ((onward != blanks) & (onward != came_from))).argmax(axis=1)
            walked, came_from = np.where(steps[:, None] > step, moved(walked, shape, actions), walked), blanks
        now = measure.distances(walked)
        kept = (reached[walkers] <= now) & (now <= distance)
        failures[walkers] = np.where(kept & (now > reached[walkers]), 0, failures[walkers] + 1)
        boards[walkers[kept]], reached[walkers[kept]] = walked[kept], now[kept]
    return boards


def _read_batch(boards: Any, goal: Any, shape: Any) -> tuple[Array, Goal]:
    """Flat boards of one shape, and a goal that they all reach."""
    shape = read_shape(shape) or shape_of_goal(goal)
    if isinstance(boards, str) or not hasattr(boards, "__len__") or getattr(boards, "ndim", 1) == 0:
        raise ValueError("boards must be a list or an array of boards; for one board, use [board]")
    boards = np.asarray(boards) if hasattr(boards, "__array__") else list(boards)
    if not len(boards):
        return _no_boards(boards, goal, shape)
    shape = _read_one(boards, 0, shape).shape
    cells = shape[0] * shape[1]
    if isinstance(boards, np.ndarray) and boards.dtype.kind in "iuf":  # only odd ones are read singly
        flat = boards.reshape(len(boards), cells)
        doubtful = np.flatnonzero((np.sort(flat) != np.arange(cells)).any(axis=1))
        flat = np.nan_to_num(flat).clip(0, cells).astype(np.int16)
    else:
        flat, doubtful = np.zeros((len(boards), cells), np.int16), np.arange(len(boards))
    for index in doubtful.tolist():
        flat[index] = _read_one(boards, index, shape).ravel()
    target = read_goal(goal, shape)
    for index in np.flatnonzero(~target.reaches(flat))[:1]:
        try:
            target.require_reachable(flat[index].reshape(shape))
        except ValueError as error:
            size = "read as {}x{}".format(*shape)
            raise ValueError(f"boards[{index}], {size}: {error}") from None
    return flat, target


def _no_boards(boards: Any, goal: Any, shape: Shape | None) -> tuple[Array, Goal]:
    with suppress(ValueError):  # an empty array still has a board's shape
        one = np.shape(boards)[1:]
        shape = read_tiles(np.arange(np.prod(one)).reshape(one), shape).shape
    target = read_goal(goal, shape or (3, 3))
    return np.zeros((0, target.tiles.size), np.int16), target


def _read_one(boards: Any, index: int, shape: Shape | None) -> Array:
    try:
        return read_tiles(boards[index], shape)
    except ValueError as error:
        advice = "; for one board, use [board]" if index == 0 else ""
        raise ValueError(f"boards[{index}]: {error}{advice}") from None
