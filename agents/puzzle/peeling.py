"""Shrinks a board by solving its top row or left column, again and again. It always succeeds."""

from math import perm

import numpy as np

from pocket_arcade.agents.puzzle import beam
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import make_rules

WIDTH = 1000
WANTED_WEIGHT = 3  # a wanted tile's distance from home counts this many times another's
STEPS_A_TILE = 4  # times the longer side: the beam's allowance, about thrice what it uses


class Peeler:
    """A board part way to its goal. Tiles outside the bottom right `rows` by `columns` are home to stay."""

    def __init__(self, board: Array, tap: bool) -> None:
        self.rows, self.columns = board.shape
        self.path: list[int] = []  # the cells that the blank has gone to
        self.nodes = 0
        self._tiles = board.astype(np.uint8).ravel()
        self._cells = np.arange(board.size).reshape(board.shape)
        self._rules = make_rules(self.rows, self.columns, tap, max_steps=1)
        self._fixed = np.zeros(board.size, bool)

    @property
    def corner(self) -> Array:
        """The cells still in play."""
        return self._cells[-self.rows :, -self.columns :]

    def remainder(self) -> Array:
        """The corner as a board of its own."""
        tiles, cells = self._tiles[self.corner].astype(np.int16), self.corner.ravel()
        return np.where(tiles, np.searchsorted(cells, tiles - 1) + 1, 0).astype(np.int16)

    def peel(self, lines: int, width: int = WIDTH) -> None:
        """Solves some lines together. Past the last line come the three tiles of the 2x2 corner."""
        steps = [step for _ in range(lines) for step in self._next_line()]
        wanted = np.concatenate(steps)
        if self._bring_home(wanted, width, width * len(wanted) * STEPS_A_TILE * max(self._cells.shape)):
            return
        for step in steps:  # few enough tiles to search every position
            positions = perm(int((~self._fixed).sum()), len(step) + 1)
            if not self._bring_home(step, positions, positions):
                raise AssertionError("a solvable board has no solution")

    def _next_line(self) -> list[Array]:
        """Its tiles, as steps that can each be taken without disturbing the ones before."""
        tiles = self.corner + 1
        if tiles.shape == (2, 2):
            return [tiles.ravel()[:3]]
        if self.rows >= self.columns:
            line, self.rows = tiles[0], self.rows - 1
        else:
            line, self.columns = tiles[:, 0], self.columns - 1
        return [*line[:-2, None], line[-2:]]

    def _bring_home(self, wanted: Array, width: int, capacity: int) -> bool:
        rules, cells = self._rules, self._cells.reshape(-1, 1)
        destination = np.where(self._fixed[rules.destination], cells, rules.destination).astype(np.uint8)
        costs = rules.from_home.astype(np.int64)
        costs[wanted] *= WANTED_WEIGHT
        path, nodes = beam.bring_home(self._tiles, rules.columns, destination, wanted, costs, width, capacity)
        self.nodes += nodes
        if path is None:
            return False
        for cell in path.tolist():
            beam.tap(self._tiles, rules.columns, int(self._tiles.argmin()), cell)
            self.path.append(cell)
        self._fixed[wanted - 1] = True
        return True
