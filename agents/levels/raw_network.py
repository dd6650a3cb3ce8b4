"""The network for "planes". Its first layer is a convolution that the colours and the four directions share.

It is worked out only at the tiles of legal swaps, since all other scores would be masked.
"""

import numpy as np

from pocket_arcade.agents.networks.layers import Linear, Network, Values, as_array, join, like, mlp, relu
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    CELLS,
    COLOR,
    COUNTERS,
    HOLE,
    ICE_GOAL,
    LAYERS,
    MAX_COLORS,
    PIECE,
    PLAIN,
    ROW_CLEARER,
    SIDE,
    swapped_cells,
)
from pocket_arcade.envs.levels.observations import BOARD_PLANES, CRATE_PLANE, ICE_PLANE, SPECIAL_PLANES
from pocket_arcade.envs.levels.rules import mark_swaps

# Steps forward and to the side, from the cell that a tile moves into.
_FILTER = np.array([(ahead, aside) for ahead in range(-2, 3) for aside in range(-2, 3)])
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
_PER_OFFSET, _SPECIALS = 4, CRATE_PLANE - SPECIAL_PLANES
# After the filter: the tile's own special planes, its direction, its colour's goal, three counters, its row.
_OWN = len(_FILTER) * _PER_OFFSET
_DIRECTION, _GOALS = _OWN + _SPECIALS, _OWN + _SPECIALS + len(_DIRECTIONS)
_INPUTS = _GOALS + 5


@kernel
def _read_boards(planes: Array, boards: Array, masks: Array) -> None:
    """Colours and special tiles, for the masks. Any cell with no tile counts as a hole."""
    for world in range(len(planes)):
        pieces, colors = boards[world, PIECE], boards[world, COLOR]
        for color in range(MAX_COLORS):
            for cell in range(CELLS):
                colors[cell] += (color + 1) * (planes[world, color, cell] > 0)
        for cell in range(CELLS):
            pieces[cell] = PLAIN if colors[cell] else HOLE
        for special in range(_SPECIALS):
            for cell in range(CELLS):
                if planes[world, SPECIAL_PLANES + special, cell] > 0:
                    pieces[cell] = ROW_CLEARER + special
        mark_swaps(boards[world], masks[world])


@kernel
def _read_patch(planes: Array, board: Array, source: int, direction: int, out: Array) -> None:
    down, right, color = _DIRECTIONS[direction, 0], _DIRECTIONS[direction, 1], board[COLOR, source]
    for offset in range(len(_FILTER)):
        ahead, aside = _FILTER[offset, 0] + 1, _FILTER[offset, 1]
        row, column = (
            source // SIDE + ahead * down + aside * right,
            source % SIDE + ahead * right + aside * down,
        )
        if 0 <= row < SIDE and 0 <= column < SIDE:
            cell, first = row * SIDE + column, offset * _PER_OFFSET
            out[first], out[first + 1] = (
                color > 0 and board[COLOR, cell] == color,
                PLAIN < board[PIECE, cell] < HOLE,
            )
            out[first + 2], out[first + 3] = planes[CRATE_PLANE, cell], planes[ICE_PLANE, cell]
    for special in range(_SPECIALS):
        out[_OWN + special] = planes[SPECIAL_PLANES + special, source]
    out[_DIRECTION + direction], out[_GOALS] = 1, planes[BOARD_PLANES + color - 1, 0] if color else 0
    for counter in range(3):
        out[_GOALS + 1 + counter] = planes[BOARD_PLANES + ICE_GOAL + counter, 0]
    out[_GOALS + 4] = source // SIDE / 4 - 1


@kernel
def _read_patches(planes: Array, boards: Array, legal: Array, out: Array) -> None:
    for swap in range(len(legal)):
        world, action = divmod(legal[swap], ACTIONS)
        cells = swapped_cells(action)
        for tile in range(2):
            _read_patch(
                planes[world], boards[world], cells[tile], 2 * (action >= CELLS) + tile, out[tile, swap]
            )


class PlanesNetwork(Network):
    """A swap's score comes from the sum of what the convolution says of its two tiles."""

    def __init__(self, layers: list[int]) -> None:
        self.convolution, self.score = Linear(_INPUTS, layers[0]), mlp(layers[0], layers[1:], 1)
        self.value = mlp(_SPECIALS + COUNTERS, layers, 1)

    def __call__(self, inputs: Values) -> Values:
        worlds, planes = len(inputs), as_array(inputs).reshape(len(inputs), -1, CELLS)
        boards, masks = np.zeros((worlds, LAYERS, CELLS), np.int8), np.zeros((worlds, ACTIONS), np.int8)
        _read_boards(planes, boards, masks)
        legal = np.flatnonzero(masks.view(np.bool_))
        patches = np.zeros((2, len(legal), _INPUTS), np.float32)
        _read_patches(planes, boards, legal, patches)
        scores = like(inputs, np.zeros(worlds * ACTIONS, np.float32))
        scores[legal] = self.score(relu(self.convolution(like(inputs, patches))).sum(axis=0))[:, 0]
        overall = join(planes[:, SPECIAL_PLANES:CRATE_PLANE].sum(axis=2) / 2, planes[:, BOARD_PLANES:, 0])
        return join(scores.reshape(worlds, ACTIONS), self.value(like(inputs, overall)))
