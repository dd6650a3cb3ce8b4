"""The networks for "planes". Their first layer is a convolution that the colours share.

It is worked out at each tile in that tile's own colour alone. Arrays have the channel first, for speed.
"""

from itertools import pairwise

import numpy as np

from pocket_arcade.agents.networks.layers import (
    Head,
    Linear,
    Network,
    Sequential,
    Values,
    as_array,
    join,
    like,
    mlp,
    relu,
)
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import DIRECTIONS

REACH = 3  # the filter covers the cells within this many steps of its centre
_SPAN = range(-REACH, REACH + 1)
FILTER = [(down, right) for down in _SPAN for right in _SPAN if 0 < abs(down) + abs(right) <= REACH]
CONTEXTS = 2  # channels of the swap game's second convolution
FALLOFF = 5.0  # its filter starts as a blur, which fades over this many half cells


def _cells_at(offsets: list[tuple[int, int]], rows: int, columns: int) -> Array:
    """[offset, cell]: the cell that lies there, or the number of cells where it is off the board."""
    down, right = np.array(offsets).T[:, :, None]
    row, column = np.divmod(np.arange(rows * columns), columns)
    row, column = row + down, column + right
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.where(inside, row * columns + column, rows * columns)


@kernel
def _read_patches(planes: Array, colors: int, around: Array, tiles: Array, out: Array) -> None:
    """`out[offset, world, cell]`: whether the tile at that offset from a cell has the cell's colour."""
    cells = planes.shape[2]
    for world in range(len(planes)):
        for cell in range(cells):
            tiles[cell] = 0.0
        for color in range(colors):
            for cell in range(cells):
                tiles[cell] += np.float32(color + 1) * planes[world, color, cell]
        for offset in range(len(around)):
            others, alike = around[offset], out[offset, world]
            for cell in range(cells):
                alike[cell] = tiles[others[cell]] == tiles[cell]


def _apply(layer: Linear, channels: Values) -> Values:
    outputs = layer.weight @ channels
    outputs += layer.bias[:, None]
    return outputs


class TileReader(Network):
    """Gives each tile `outputs` numbers, as [output, world, cell]."""

    def __init__(self, game: Match3, layers: list[int], outputs: int) -> None:
        self._cells, self._colors = game.cells, game.colors
        self._around = _cells_at(FILTER, game.rows, game.columns).astype(np.uint32)
        row, column = np.divmod(np.arange(game.cells), game.columns)
        self._places = np.stack([2 * row / game.rows - 1, abs((2 * column + 1) / game.columns - 1)])
        self._layers = [Linear(*sizes) for sizes in pairwise([len(FILTER) + len(self._places), *layers])]
        self.layers, self.head = Sequential(*self._layers), Head(layers[-1], outputs)

    def __call__(self, inputs: Values) -> Values:
        worlds, cells = len(inputs), self._cells
        patches = np.empty((len(FILTER) + len(self._places), worlds, cells), np.float32)
        planes, tiles = as_array(inputs).reshape(worlds, -1, cells), np.full(cells + 1, -1, np.float32)
        _read_patches(planes, self._colors, self._around, tiles, patches)
        patches[len(FILTER) :] = self._places[:, None]
        channels = like(inputs, patches.reshape(len(patches), -1))
        for layer in self._layers:
            channels = relu(_apply(layer, channels))
        return _apply(self.head, channels).reshape(-1, worlds, cells)


class DragPlanesNetwork(Network):
    """Each tile has a score for each move that displaces it, and one for being picked up."""

    def __init__(self, game: Match3, layers: list[int]) -> None:
        directions = list(DIRECTIONS[: game.rules.neighbours.shape[1]])
        self._cells, self._held_plane = game.cells, game.colors
        # A move off the board is masked, so any cell will do for it.
        self._neighbours = _cells_at(directions, game.rows, game.columns) % game.cells
        self.tiles = TileReader(game, layers, len(directions) + 2)
        self.release_and_value = mlp(4, layers[-1:], 2)

    def __call__(self, inputs: Values) -> Values:
        planes = as_array(inputs).reshape(len(inputs), -1, self._cells)
        held, counters = planes[:, self._held_plane], planes[:, -2:, 0]
        scores = self.tiles(inputs)
        displaced = self._neighbours[:, held.argmax(axis=1)]
        moves = scores[np.arange(len(displaced))[:, None], np.arange(len(inputs)), displaced]
        picks, worth = scores[-2:]
        overall = like(inputs, np.column_stack([held.max(axis=1), counters]))
        return join(picks, moves.T, self.release_and_value(join(worth.sum(axis=1)[:, None], overall)))


class SwapPlanesNetwork(Network):
    """A swap has the scores of its two tiles, plus a gated convolution over what the other tiles put out.

    That convolution covers the whole board. Its filter is a row filter times a column filter.
    """

    def __init__(self, game: Match3, layers: list[int]) -> None:
        directions = list(DIRECTIONS[: game.rules.neighbours.shape[1]])
        first, second = game.rules.swaps[:, :2].T.astype(np.int64)
        places = np.array(np.divmod(np.arange(game.cells), game.columns))
        self._tiles_of_swaps = np.zeros((len(directions), game.cells, len(first)), np.float32)
        for source, target in ((first, second), (second, first)):
            ways = [
                directions.index(tuple(step)) for step in (places[:, target] - places[:, source]).T.tolist()
            ]
            self._tiles_of_swaps[ways, source, np.arange(len(first))] = 1
        # [axis, cell, swap]: from the swap's middle to the cell, in half cells.
        offsets = 2 * places[:, :, None] - (places[:, first] + places[:, second])[:, None]
        self._offsets, self._falloff = offsets - offsets.min(), np.exp(-abs(offsets) / FALLOFF)
        self.tiles = TileReader(game, layers, (1 + CONTEXTS) * len(directions) + CONTEXTS)
        self.filters = Head(int(self._offsets.max()) + 1, 2 * CONTEXTS)
        self.value = mlp(CONTEXTS + 1, layers[-1:], 1)

    def __call__(self, inputs: Values) -> Values:
        outputs = self.tiles(inputs)
        moves, signals = outputs[:-CONTEXTS], outputs[-CONTEXTS:]
        moves = (
            moves.reshape(1 + CONTEXTS, -1, *moves.shape[1:])
            .swapaxes(1, 2)
            .reshape(1 + CONTEXTS, len(inputs), -1)
        )
        scores, *gates = moves @ like(inputs, self._tiles_of_swaps.reshape(moves.shape[-1], -1))
        for context, (gate, signal) in enumerate(zip(gates, signals, strict=True)):
            rows, columns = (
                like(inputs, self._falloff[axis])
                + self.filters.weight[2 * context + axis][self._offsets[axis]]
                for axis in range(2)
            )
            scores = scores + (1 + gate) * (signal @ (rows * columns))
        turns_left = inputs[:, -1:]
        return join(scores, self.value(join(signals.mean(axis=2).T, turns_left)))
