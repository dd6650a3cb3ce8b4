"""Convolutions that a board's colours share: they see which cells have one colour, and not which it is."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.networks.boards import CURSORS, PackedBoards
from pocket_arcade.agents.networks.layers import Network, Values, as_array, join, like
from pocket_arcade.agents.networks.sparse import Bags, empty_bags, put
from pocket_arcade.agents.networks.sparse_mlp import SparseMlp
from pocket_arcade.envs.core.grid import AT_CURSOR
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.intrinsics import lowest_bit
from pocket_arcade.envs.jit.kernel import kernel

SIDE, MARGIN = 8, 3  # a window is one word of bits, with the action's cell this far from its top and left
MAX_COLUMNS = 64 - SIDE  # a row of the board is one word too
NEAR = 2  # it reads the other planes this many steps from the action's two cells
# Links say whether a tile has the colour of the one so far from it, which tells what a fall may line up.
LINKS = [(0, 1), *((down, right) for down in (-1, -2, -3) for right in (-1, 0, 1))]
PATTERN = [
    (down, right) for down in range(-2, 3) for right in range(-2, 3) if 0 < abs(down) + abs(right) <= 2
]
VALUE_LAYERS = [64, 32]
SPREAD = 0.03
_ONE, _ROW = np.uint64(1), np.uint64(2**SIDE - 1)


class Filters(NamedTuple):
    """Actions of one type have the same offset between their two cells, and so share one filter."""

    anchors: Array  # [action]: its cell
    types: Array  # [action]
    offsets: Array  # [type]: from that cell to the other
    seen: Array  # [type, channel]: the bits of the window that count. See `_read_windows` for the channels.
    links: Array  # [cell, link]: the other cell
    rows: int
    columns: int
    colors: int
    own_constants: int  # those that belong to a colour
    first_constant: int
    first_action: int
    inputs: int  # of one filter


def _within(reach: int, offset: tuple[int, int]) -> int:
    down, right = np.subtract(np.divmod(np.arange(SIDE * SIDE), SIDE), MARGIN)
    steps = np.minimum(abs(down) + abs(right), abs(down - offset[0]) + abs(right - offset[1]))
    return sum(1 << int(bit) for bit in np.flatnonzero(steps <= reach))


def _filters(boards: PackedBoards) -> Filters:
    grid = boards.grid
    if boards.columns > MAX_COLUMNS:
        raise ValueError(f"a grid that places its actions has at most {MAX_COLUMNS} columns")
    if not all(AT_CURSOR <= cell < boards.cells for cell, _, _ in grid.actions):
        raise ValueError("the grid places an action off the board")
    forms = [(cell == AT_CURSOR, (down, right)) for cell, down, right in grid.actions]
    distinct = list(dict.fromkeys(forms))
    # A cursor makes many moves for one reward, so its filter sees further and does without links, for speed.
    own_reach, links = (NEAR, len(LINKS)) if grid.cursor is None else (MARGIN, 0)
    reaches = [own_reach] * 2 + [MARGIN + 1] * links + [NEAR] * len(boards.others)
    return Filters(
        anchors=np.array([cell for cell, _, _ in grid.actions]),
        types=np.array([distinct.index(form) for form in forms]),
        offsets=np.array([down * boards.columns + right for _, (down, right) in distinct]),
        seen=np.array([[_within(reach, offset) for reach in reaches] for _, offset in distinct], np.uint64),
        links=boards.cells_at(LINKS)[:, :links].copy(),
        rows=boards.rows,
        columns=boards.columns,
        colors=grid.kinds,
        own_constants=grid.kinds * grid.constant_per_kind,
        first_constant=boards.first_constant,
        first_action=boards.first_action,
        inputs=len(reaches) * SIDE * SIDE + boards.rows + boards.columns + 3 + grid.constants,
    )


@kernel(inline=True)
def _mark_planes(board: Array, filters: Filters, planes: int, colors: Array, marks: Array) -> None:
    """`marks[plane, row]` gets a bit for each cell: no colour, each colour, each link, each other plane."""
    cells, links = len(colors) - 1, filters.links
    for cell in range(cells):
        colors[cell] = int(board[cell])
    marks[:] = 0
    for row in range(filters.rows):
        for column in range(filters.columns):
            at, shift = np.uint64(row * filters.columns + column), np.uint64(MARGIN + column)
            color, place = colors[at], np.uint64(MARGIN + row)
            if color:
                marks[color, place] |= _ONE << shift
                for link in range(links.shape[1]):
                    same = np.uint64(colors[links[at, link]] == color)
                    marks[np.uint64(filters.colors + 1 + link), place] |= same << shift
        for plane in range(planes):
            bits, amounts = np.uint64(0), board[(plane + 1) * cells + CURSORS + row * filters.columns :]
            for column in range(filters.columns):
                bits |= np.uint64(amounts[column] != 0) << np.uint64(MARGIN + column)
            marks[len(marks) - planes + plane, MARGIN + row] = bits


@kernel
def _read_windows(
    boards: Array, legal: Array, filters: Filters, colors: Array, marks: Array, bags: Bags
) -> None:
    """The channels are the colour of each of the action's two tiles, the links, and the other planes."""
    cells, filled, marked = len(colors) - 1, 0, -1
    first_plane, channels = 2 + filters.links.shape[1], filters.seen.shape[1]
    for bag in range(len(legal)):
        world, action = divmod(legal[bag], len(filters.types))
        board, anchor, kind = boards[world], filters.anchors[action], filters.types[action]
        if world != marked:
            _mark_planes(board, filters, channels - first_plane, colors, marks)
            marked = world
        anchor = min(int(board[cells]) if anchor == AT_CURSOR else anchor, cells - 1)
        other = min(max(anchor + filters.offsets[kind], 0), cells - 1)
        own = colors[anchor], colors[other]
        (row, column), first = divmod(anchor, filters.columns), kind * filters.inputs
        for channel in range(channels):
            rows, bits = marks[own[channel] if channel < 2 else filters.colors - 1 + channel], np.uint64(0)
            for down in range(SIDE):
                bits |= (rows[np.uint64(row + down)] >> np.uint64(column) & _ROW) << np.uint64(SIDE * down)
            bits &= filters.seen[kind, channel]
            corner = (channel - first_plane + 1) * cells + CURSORS + anchor - MARGIN * (filters.columns + 1)
            while bits:
                bit, amount = lowest_bit(bits), np.float32(1)
                if channel >= first_plane:
                    amount = board[corner + bit // SIDE * filters.columns + bit % SIDE]
                filled = put(bags, filled, first + bit, amount)
                bits &= bits - _ONE
            first += SIDE * SIDE
        filled = put(bags, filled, first + row, np.float32(1))
        filled = put(bags, filled, first + filters.rows + column, np.float32(1))
        first += filters.rows + filters.columns
        filled = put(bags, filled, first, np.float32(other == board[cells + 1]))
        first += 1
        constants = board[filters.first_constant : filters.first_action]
        for tile in range(2):
            if 0 < own[tile] <= filters.own_constants:
                filled = put(bags, filled, first + tile, constants[own[tile] - 1])
        for constant in range(filters.own_constants, len(constants)):
            filled = put(bags, filled, first + 2 + constant, constants[constant])
        bags.starts[bag + 1] = filled


@kernel
def _read_patterns(
    boards: Array, around: Array, planes: int, constants: int, colors: Array, bags: Bags
) -> None:
    """A tile's pattern has a bit for each cell around it. The planes' sums, constants and cursor follow."""
    cells, filled, patterns = len(around) - 1, 0, 1 << around.shape[1]
    weight = np.float32(cells**-0.5)
    for world in range(len(boards)):
        board = boards[world]
        for cell in range(cells):
            colors[cell] = int(board[cell])
        for cell in range(cells):
            pattern = 0
            for other in around[cell]:
                pattern += pattern + (colors[other] == colors[cell])
            filled = put(bags, filled, pattern, weight * np.float32(colors[cell] > 0))
        for plane in range(planes):
            total = board[(plane + 1) * cells + CURSORS : (plane + 2) * cells + CURSORS].sum()
            filled = put(bags, filled, patterns + plane, total / (total + np.float32(4)))
        for constant in range(constants):
            filled = put(
                bags,
                filled,
                patterns + planes + constant,
                4 * board[(planes + 1) * cells + CURSORS + constant],
            )
        filled = put(bags, filled, patterns + planes + constants + int(board[cells]), np.float32(1))
        bags.starts[world + 1] = filled


class ColorConvolution(Network):
    """An action's score comes from the window around it. Only legal actions are worked out.

    The value comes from the sum over all tiles of a smaller convolution, which is stored as a table.
    """

    def __init__(self, boards: PackedBoards, layers: list[int]) -> None:
        self._boards, self._filters, self._around = boards, _filters(boards), boards.cells_at(PATTERN)
        self._sums = len(boards.others) + boards.grid.constants
        self.score = SparseMlp(len(self._filters.offsets) * self._filters.inputs, layers, 1, SPREAD)
        self.value = SparseMlp(2 ** len(PATTERN) + self._sums + boards.cells + 1, VALUE_LAYERS, 1, SPREAD)

    def __call__(self, inputs: Values) -> Values:
        rows, boards, filters = as_array(inputs), self._boards, self._filters
        legal, colors = (
            np.flatnonzero(rows[:, boards.first_action :] > 0),
            np.zeros(boards.cells + 1, np.uint16),
        )
        windows, patterns = (
            empty_bags(len(legal), filters.inputs),
            empty_bags(len(rows), boards.cells + self._sums + 1),
        )
        marks = np.empty((filters.colors - 1 + filters.seen.shape[1], boards.rows + SIDE), np.uint64)
        _read_windows(rows, legal, filters, colors, marks, windows)
        _read_patterns(rows, self._around, len(boards.others), boards.grid.constants, colors, patterns)
        scores = like(inputs, np.zeros(len(rows) * len(filters.types), np.float32))
        scores[legal] = self.score(windows)[:, 0]
        return join(scores.reshape(len(rows), -1), self.value(patterns))
