"""Shrinks a board by solving its top row or left column, again and again. It always succeeds."""

from collections.abc import Callable
from math import perm

import numpy as np

from pocket_arcade.agents.puzzle.approximate import beam
from pocket_arcade.agents.puzzle.moves import Shape, destinations, slide_line
from pocket_arcade.envs.core.state import Array

MAX_FINISHED_CELLS = 16
LINES_AT_ONCE = 2
STEPS_PER_TILE = 3  # times the board's longer side: the beam's allowance, about twice what it uses


def is_small(shape: Shape) -> bool:
    return shape[0] * shape[1] <= MAX_FINISHED_CELLS


class Peeler:
    """A board part way to its goal. Tiles outside `corner` are home to stay."""

    def __init__(self, board: Array, tap: bool, width: int) -> None:
        self.corner: Array = np.arange(board.size).reshape(board.shape)  # the cells still in play
        self.nodes = 0
        self._longer_side = max(board.shape)
        self._tiles = board.astype(np.uint8).ravel()
        self.path: list[int] = []  # the cells that the blank has gone to
        self._columns, self._width = board.shape[1], width
        self._ends = destinations(board.shape, tap).astype(np.uint8)
        self._fixed = np.zeros(board.size, bool)
        # Squares make the beam move stragglers first, where plain distances would leave them for last.
        row, column = np.divmod(np.arange(board.size), board.shape[1])
        self._costs = np.roll((row[:, None] - row) ** 2 + (column[:, None] - column) ** 2, 1, axis=0)
        self._costs[0] = 0

    def remainder(self) -> Array:
        """The corner as a board of its own."""
        tiles = self._tiles[self.corner].astype(np.int16)
        return np.where(tiles, np.searchsorted(self.corner.ravel(), tiles - 1) + 1, 0).astype(np.int16)

    def peel(self, is_enough: Callable[[Shape], bool]) -> None:
        """Solves a few lines in one search, or fewer if the corner's shape is then as wanted."""
        lines = (self._next_line() for _ in range(LINES_AT_ONCE) if not is_enough(self.corner.shape))
        self._take([step for line in lines for step in line])

    def finish(self) -> None:
        """Solves all the rest, the last cells in one search."""
        while not is_small(self.corner.shape):
            self.peel(is_small)
        steps = []
        while self.corner.shape != (2, 2):
            steps += self._next_line()
        self._take([*steps, self.corner.ravel()[:-1] + 1])

    def follow(self, path: list[int]) -> None:
        for cell in path:
            slide_line(self._tiles, self._columns, int(self._tiles.argmin()), cell)
        self.path += path

    def _next_line(self) -> list[Array]:
        """Takes a line off the corner. Gives its tiles as steps, none of which disturbs the ones before."""
        if self.corner.shape[0] >= self.corner.shape[1]:
            tiles, self.corner = self.corner[0] + 1, self.corner[1:]
        else:
            tiles, self.corner = self.corner[:, 0] + 1, self.corner[:, 1:]
        return [*tiles[:-2, None], tiles[-2:]]

    def _take(self, steps: list[Array]) -> None:
        """All the steps at once if the beam can; else one by one, each by a search of every position."""
        wanted = np.concatenate(steps)
        capacity = self._width * len(wanted) * STEPS_PER_TILE * self._longer_side
        if self._bring_home(wanted, self._width, capacity):
            return
        for step in steps:
            positions = perm(int((~self._fixed).sum()), len(step) + 1)
            solved = self._bring_home(step, positions, positions)
            assert solved

    def _bring_home(self, wanted: Array, width: int, capacity: int) -> bool:
        cells = np.arange(len(self._tiles), dtype=np.uint8)
        destination = np.where(self._fixed[self._ends], cells[:, None], self._ends)
        # Other tiles count too, so that the way taken leaves less to do. On a larger board more of them
        # crowd out the wanted ones, which then need more weight.
        costs = self._costs.copy()
        if len(wanted) < (~self._fixed).sum() - 1:
            costs[wanted] *= max(2, self._longer_side - 3)
        path, nodes = beam.bring_home(self._tiles, self._columns, destination, wanted, costs, width, capacity)
        self.nodes += nodes
        if path is not None:
            self.follow(path)
            self._fixed[wanted - 1] = True
        return path is not None
