"""Every position of a board of up to 9 cells, with its distance in moves or in taps."""

from functools import cache

import numpy as np

from pocket_arcade.agents.puzzle.goals import standard_goal
from pocket_arcade.agents.puzzle.moves import Shape, children
from pocket_arcade.envs.core.state import Array

MAX_ENUMERATED_CELLS = 9
_TILE_BITS = 4


class DistanceTable:
    """A breadth-first search from the standard goal whose blank is in the cell `blank`."""

    def __init__(self, shape: Shape, blank: int, tap: bool) -> None:
        self._shape, self._tap = shape, tap
        level = standard_goal(shape, blank).reshape(1, -1)
        self.levels: list[Array] = []  # [distance]: its flat boards
        keys = [np.zeros(0, np.int64), _keys(level)]
        while len(level):
            self.levels.append(level)
            after = children(level, shape, tap)[0]
            found, firsts = np.unique(_keys(after), return_index=True)
            new = ~np.isin(found, np.concatenate(keys[-2:]), assume_unique=True)
            level = after[firsts[new]]
            keys.append(found[new])
        every_key = np.concatenate(keys)
        order = every_key.argsort()
        self._keys = every_key[order]
        self._distances = np.repeat(np.arange(len(self.levels)), list(map(len, self.levels)))[order]

    def distances(self, boards: Array) -> Array:
        found: Array = self._distances[self._keys.searchsorted(_keys(boards))]
        return found

    def shortest_path(self, tiles: Array) -> tuple[list[int], int]:
        """The blank's cells, and the nodes generated."""
        path, nodes = [], 0
        for _ in range(self.distances(tiles[None])[0]):
            after = children(tiles[None], self._shape, self._tap)[0]
            tiles, nodes = after[self.distances(after).argmin()], nodes + len(after)
            path.append(int(tiles.argmin()))
        return path, nodes


distance_table_of = cache(DistanceTable)


def _keys(boards: Array) -> Array:
    keys: Array = boards @ (1 << _TILE_BITS * np.arange(boards.shape[1]))
    return keys
