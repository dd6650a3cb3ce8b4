"""The network for "planes": a convolution that the colours share, read at each tile in that tile's colour."""

import numpy as np

from pocket_arcade.agents.networks import (
    Head,
    Network,
    Sequential,
    Values,
    as_array,
    hidden_layers,
    join,
    like,
    mlp,
)
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import DIRECTIONS

REACH = 3  # the filter covers the cells within this many steps of its centre
_SPAN = range(-REACH, REACH + 1)
FILTER = [(down, right) for down in _SPAN for right in _SPAN if 0 < abs(down) + abs(right) <= REACH]
FILTER_CELLS = len(FILTER)
PLACE_INPUTS = 2  # a tile's row, and its distance from the middle column


def _cells_at(offsets: list[tuple[int, int]], rows: int, columns: int) -> Array:
    """[cell, offset]: the cell that lies there, or the number of cells where it is off the board."""
    down, right = np.array(offsets).T[:, :, None]
    row, column = np.divmod(np.arange(rows * columns), columns)
    row, column = row + down, column + right
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.where(inside, row * columns + column, rows * columns).T.copy()


@kernel
def _read_patches(planes: Array, colors: int, around: Array, places: Array, tiles: Array, out: Array) -> None:
    """For each tile, its colour's plane under the filter, and then its place."""
    cells = len(around)
    for world in range(len(out)):
        for cell in range(cells):
            tiles[cell] = 0.0
        for color in range(colors):
            for cell in range(cells):
                tiles[cell] += np.float32(color + 1) * planes[world, color, cell]
        for cell in range(cells):
            patch, own = out[world, cell], tiles[cell]
            for index in range(FILTER_CELLS):
                patch[index] = tiles[around[cell, index]] == own
            for index in range(PLACE_INPUTS):
                patch[FILTER_CELLS + index] = places[cell, index]


class TileNetwork(Network):
    """Each tile gets a score for moving in each direction. A swap's score is the sum of its two tiles'."""

    def __init__(self, game: Match3, layers: list[int]) -> None:
        self._cells, self._colors, self._swap = game.cells, game.colors, game.swap
        directions = list(DIRECTIONS[: game.rules.neighbours.shape[1]])
        self._around = _cells_at(FILTER, game.rows, game.columns).astype(np.uint32)
        row, column = np.divmod(np.arange(game.cells), game.columns)
        self._places = np.stack([2 * row / game.rows - 1, abs((2 * column + 1) / game.columns - 1)], axis=1)
        if game.swap:
            first, second = game.rules.swaps[:, :2].T.astype(np.int64)
            steps = np.stack([row[second] - row[first], column[second] - column[first]], axis=1)
            self._forth, self._back = (
                cell * len(directions) + [directions.index(tuple(step)) for step in way.tolist()]
                for cell, way in ((first, steps), (second, -steps))
            )
        else:  # a move of the held tile brings the tile in that direction back
            self._neighbours = _cells_at(directions, game.rows, game.columns)
            self._opposites = np.array([directions.index((-down, -right)) for down, right in directions])
        self.each_tile = Sequential(*hidden_layers(FILTER_CELLS + PLACE_INPUTS, layers))
        self.scores = Head(layers[-1], len(directions) + (not game.swap))  # the last is for picking it up
        self._counters = 1 if game.swap else 2
        self.overall = mlp(layers[-1] + self._counters, layers[-1:], 1 if game.swap else 2)

    def __call__(self, inputs: Values) -> Values:
        worlds, cells = len(inputs), self._cells
        planes = as_array(inputs).reshape(worlds, -1, cells)
        patches = np.empty((worlds, cells, FILTER_CELLS + PLACE_INPUTS), np.float32)
        _read_patches(
            planes, self._colors, self._around, self._places, np.full(cells + 1, -1, np.float32), patches
        )
        tiles = self.each_tile(like(inputs, patches).reshape(worlds * cells, -1))
        scores = self.scores(tiles).reshape(worlds, cells, -1)
        pooled = tiles.reshape(worlds, cells, -1).sum(axis=1) / cells
        overall = self.overall(join(pooled, like(inputs, planes[:, -self._counters :, 0])))
        if self._swap:
            scores = scores.reshape(worlds, -1)
            return join(scores[:, self._forth] + scores[:, self._back], overall)
        # Off the board the move is masked, so any cell will do.
        pulled = self._neighbours[planes[:, self._colors].argmax(axis=1)] % cells
        moves = scores[np.arange(worlds)[:, None], pulled, self._opposites]
        return join(scores[..., -1], moves, overall)
