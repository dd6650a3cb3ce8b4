"""Breadth-first search, A* and IDA* as a textbook gives them, and the usual heuristics.

A board is a tuple of its tiles, row by row, with 0 for the blank. A search returns the boards from the start
to the goal. Its path is a shortest one if the heuristic is admissible: if it never overestimates.
"""

import heapq
import math
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator, Sized
from typing import TypeAlias

Board: TypeAlias = tuple[int, ...]
Heuristic: TypeAlias = Callable[[Board], float]
Parents: TypeAlias = dict[Board, Board | None]

MAX_STORED = 1_000_000  # boards: about 400 MB on the 15-puzzle


class Problem:
    """Counts the nodes that a search generates, and calls `report` with the count now and then."""

    def __init__(self, start: Board, goal: Board, columns: int, report: Callable[[int], None]) -> None:
        self.start, self.goal, self.nodes, self._report = start, goal, 0, report
        self._places = [divmod(cell, columns) for cell in range(len(goal))]
        self._homes = dict(zip(goal, self._places, strict=True))
        self._beside = [
            [cell for cell, other in enumerate(self._places) if math.dist(place, other) == 1]
            for place in self._places
        ]

    def successors(self, board: Board, parent: Board | None) -> Iterator[Board]:
        """Every board one move away, but for the one that it came from."""
        blank = board.index(0)
        for cell in self._beside[blank]:
            if parent is None or parent[cell] != 0:
                tiles = list(board)
                tiles[blank], tiles[cell] = tiles[cell], 0
                self.nodes += 1
                if self.nodes % 1000 == 0:
                    self._report(self.nodes)
                yield tuple(tiles)

    def misplaced(self, board: Board) -> int:
        """Each tile that is not at home must move at least once."""
        return sum(tile not in (0, wanted) for tile, wanted in zip(board, self.goal, strict=True))

    def manhattan(self, board: Board) -> int:
        """Each tile must cross the rows and the columns between it and its home."""
        return sum(
            abs(row - self._homes[tile][0]) + abs(column - self._homes[tile][1])
            for tile, (row, column) in zip(board, self._places, strict=True)
            if tile
        )

    def linear_conflict(self, board: Board) -> int:
        """Tiles in their home row or column cannot pass each other there. Some must step out and back."""
        lines: dict[tuple[int, int], list[int]] = {}
        for tile, place in zip(board, self._places, strict=True):
            for axis in (0, 1):
                if tile and self._homes[tile][axis] == place[axis]:
                    lines.setdefault((axis, place[axis]), []).append(self._homes[tile][1 - axis])
        stepping_out = sum(len(line) - _longest_increasing(line) for line in lines.values())
        return self.manhattan(board) + 2 * stepping_out


def breadth_first(problem: Problem, heuristic: Heuristic) -> list[Board]:
    """Visits all the boards one move away, then all those two moves away, and so on. It uses no heuristic."""
    parents: Parents = {problem.start: None}
    frontier = deque([problem.start])
    while problem.goal not in parents:
        board = frontier.popleft()
        for child in problem.successors(board, parents[board]):
            if child not in parents:
                parents[child] = board
                frontier.append(child)
        _check_memory(parents, problem)
    return _path_to(problem.goal, parents)


def a_star(problem: Problem, heuristic: Heuristic) -> list[Board]:
    """Always expands the board with the least f = g + h: the moves made, plus the estimate of those left."""
    parents: Parents = {problem.start: None}
    costs = {problem.start: 0}
    frontier = [(heuristic(problem.start), 0, problem.start)]
    while True:
        _, minus_g, board = heapq.heappop(frontier)  # of equal f, the greatest g comes first
        if board == problem.goal:
            return _path_to(board, parents)
        if -minus_g > costs[board]:  # a shorter way to this board has been found since
            continue
        g = costs[board] + 1
        for child in problem.successors(board, parents[board]):
            if g < costs.get(child, math.inf):
                parents[child], costs[child] = board, g
                heapq.heappush(frontier, (g + heuristic(child), -g, child))
        _check_memory(parents, problem)


def ida_star(problem: Problem, heuristic: Heuristic) -> list[Board]:
    """Searches depth first while f is within a bound, and then again with the least f that was beyond it."""
    path = [problem.start]

    def search(bound: float) -> float | None:
        """None if `path` now ends at the goal. Otherwise, the least f beyond the bound."""
        f = len(path) - 1 + heuristic(path[-1])
        if f > bound:
            return f
        if path[-1] == problem.goal:
            return None
        least = math.inf
        for child in problem.successors(path[-1], path[-2] if len(path) > 1 else None):
            path.append(child)
            if (beyond := search(bound)) is None:
                return None
            least = min(least, beyond)
            path.pop()
        return least

    bound: float | None = heuristic(problem.start)
    while bound is not None:
        bound = search(bound)
    return path


ALGORITHMS = {"ida-star": ida_star, "a-star": a_star, "bfs": breadth_first}


def _path_to(board: Board, parents: Parents) -> list[Board]:
    path = [board]
    while (parent := parents[path[-1]]) is not None:
        path.append(parent)
    return path[::-1]


def _check_memory(stored: Sized, problem: Problem) -> None:
    if len(stored) > MAX_STORED:
        raise ValueError(
            f"the search stopped at its cap on memory, {MAX_STORED:,} stored boards, after {problem.nodes:,} "
            "nodes; a stronger heuristic stores fewer, and ida-star stores only one path"
        )


def _longest_increasing(values: list[int]) -> int:
    ends: list[int] = []  # [n]: the least value that ends an increasing subsequence of n + 1
    for value in values:
        place = bisect(ends, value)
        ends[place : place + 1] = [value]
    return len(ends)
