"""Shrinks a board by solving its top row or left column, again and again. It always succeeds."""

from math import perm

import numpy as np

from pocket_arcade.agents.puzzle import beam
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import make_rules

BEAM_WIDTH = 3000
LINES_AT_ONCE = 2
STEPS_PER_TILE = 3  # times the board's longer side: the beam's allowance, about twice what it uses


class Peeler:
    """A board part way to its goal. Tiles outside `corner` are home to stay."""

    def __init__(self, board: Array, tap: bool) -> None:
        self.corner: Array = np.arange(board.size).reshape(board.shape)  # the cells still in play
        self.nodes = 0
        self._longer_side = max(board.shape)
        self._tiles = board.astype(np.uint8).ravel()
        self._rules = make_rules(len(board), board.shape[1], tap, max_steps=1)
        self._trail = [int(board.argmin())]  # the blank's
        self._fixed = np.zeros(board.size, bool)
        # Squares make the beam move stragglers first, where plain distances would leave them for last.
        row, column = np.divmod(np.arange(board.size), board.shape[1])
        self._costs = np.roll((row[:, None] - row) ** 2 + (column[:, None] - column) ** 2, 1, axis=0)
        self._costs[0] = 0

    @property
    def path(self) -> list[int]:
        """The cells that the blank has gone to."""
        return self._trail[1:]

    def remainder(self) -> Array:
        """The corner as a board of its own."""
        tiles = self._tiles[self.corner].astype(np.int16)
        return np.where(tiles, np.searchsorted(self.corner.ravel(), tiles - 1) + 1, 0).astype(np.int16)

    def peel_down_to(self, cells: int) -> None:
        while self.corner.size > cells:
            lines = (self._next_line() for _ in range(LINES_AT_ONCE) if self.corner.size > cells)
            self._take([step for line in lines for step in line])

    def finish(self) -> None:
        """Solves the whole corner in one search."""
        steps = []
        while self.corner.shape != (2, 2):
            steps += self._next_line()
        self._take([*steps, self.corner.ravel()[:-1] + 1])

    def follow(self, path: list[int]) -> None:
        """Makes the moves, and shortens the path where one search's start undoes the last one's end."""
        trail = self._trail
        for cell in path:
            beam.tap(self._tiles, self._rules.columns, trail[-1], cell)
            if len(trail) > 1 and cell == trail[-2]:
                trail.pop()
            elif len(trail) > 1 and cell in self._rules.destination[trail[-2]]:  # two taps along one line
                trail[-1] = cell
            else:
                trail.append(cell)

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
        if self._bring_home(
            wanted, BEAM_WIDTH, BEAM_WIDTH * len(wanted) * STEPS_PER_TILE * self._longer_side
        ):
            return
        for step in steps:
            positions = perm(int((~self._fixed).sum()), len(step) + 1)
            solved = self._bring_home(step, positions, positions)
            assert solved

    def _bring_home(self, wanted: Array, width: int, capacity: int) -> bool:
        rules, cells = self._rules, np.arange(len(self._tiles), dtype=np.uint8)
        destination = np.where(self._fixed[rules.destination], cells[:, None], rules.destination)
        # Other tiles count too, so that the way taken leaves less to do. On a larger board more of them
        # crowd out the wanted ones, which then need more weight.
        costs = self._costs.copy()
        if len(wanted) < (~self._fixed).sum() - 1:
            costs[wanted] *= max(2, self._longer_side - 3)
        path, nodes = beam.bring_home(self._tiles, rules.columns, destination, wanted, costs, width, capacity)
        self.nodes += nodes
        if path is not None:
            self.follow(path)
            self._fixed[wanted - 1] = True
        return path is not None
