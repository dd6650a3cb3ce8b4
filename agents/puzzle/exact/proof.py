"""Proves a shortest solution by IDA*, with each bound's search split among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.exact.ida_star import NODES_PER_CALL, Deepening
from pocket_arcade.agents.puzzle.exact.pruning import CELL_MASK, STATE_SHIFT
from pocket_arcade.agents.puzzle.exact.tables import Tables
from pocket_arcade.agents.puzzle.incumbent import Incumbent
from pocket_arcade.agents.puzzle.moves import moved
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import POLL_SECONDS

SUBTREES = 4000
FEWEST_TASKS, MOST_TASKS = 16, 1000  # not set by the number of threads, which so cannot change the answer


class Frontier(NamedTuple):
    """Every board that the move machine allows at one depth."""

    boards: Array
    states: Array
    paths: Array


def prove(
    best: Incumbent, tables: Tables, jobs: int, between_bounds: Callable[[int], None], reserve: float = 0
) -> None:
    """Raises the lower bound until it meets a solution, or only `reserve` seconds are left.

    `between_bounds` is given the nodes of the last bound. If it finds a shortest solution by other means,
    the last and longest bound needs no search.
    """
    frontier, nodes = _frontier(best.board, tables.machine, best.lower_bound), 0
    while not best.proved and best.time_left > reserve:
        before, tasks = best.nodes, min(max(nodes // NODES_PER_CALL, FEWEST_TASKS), MOST_TASKS)
        _search_bound(best, tables, frontier, tasks, jobs, reserve)
        nodes = best.nodes - before
        if not best.proved:
            between_bounds(nodes)


def _frontier(board: Array, machine: Array, max_depth: int) -> Frontier:
    boards, states, paths = board.reshape(1, -1), np.array([board.argmin()]), np.zeros((1, 0), np.int64)
    while len(boards) < SUBTREES and paths.shape[1] < max_depth:
        parents, directions = np.nonzero(machine[states])
        moves = machine[states[parents], directions]
        boards, states = moved(boards[parents], board.shape, directions), moves >> STATE_SHIFT
        paths = np.column_stack([paths[parents], moves & CELL_MASK])
    return Frontier(boards, states, paths)


def _search_bound(
    best: Incumbent, tables: Tables, frontier: Frontier, tasks: int, jobs: int, reserve: float
) -> None:
    """Finds a solution as short as the lower bound, or raises that."""
    moves_left, stop, nodes = best.lower_bound - frontier.paths.shape[1], Event(), [0] * tasks

    def search_share(task: int) -> list[int] | None:
        boards, states, paths = (part[task::tasks] for part in frontier)
        search, ended = Deepening(tables, boards, np.full(len(boards), moves_left), states), False
        while not ended and not stop.is_set():
            ended, nodes[task] = search.advance(), search.nodes
            if len(solved := np.flatnonzero(search.lengths >= 0)):
                return [*paths[solved[-1]].tolist(), *search.path]
        return None

    pool, done = ThreadPoolExecutor(jobs), 0
    try:
        for done, future in enumerate([pool.submit(search_share, task) for task in range(tasks)]):
            while True:
                best.report(sum(nodes), f"; {done / tasks:.0%} of this bound is searched")
                if best.time_left <= reserve:
                    return
                if wait([future], min(POLL_SECONDS, best.time_left - reserve)).done:
                    break
            if (path := future.result()) is not None:
                best.offer(path)
                return
        best.lower_bound += 2
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        best.nodes += sum(nodes[: done + 1])
