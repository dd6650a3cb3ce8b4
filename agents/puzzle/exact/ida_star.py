"""IDA* on the pattern databases.

A plain depth-first search waits for memory at each look-up and mispredicts each cut-off. This one goes
deeper a batch of nodes at a time: it asks for all their table entries before it reads any, and sieves the
children without branching.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.exact.patterns import (
    MAX_CELLS,
    WORD,
    bit_at,
    group_distance,
    layout_of,
    slide,
)
from pocket_arcade.agents.puzzle.exact.pruning import CELL_BITS, CELL_MASK, STATE_SHIFT
from pocket_arcade.agents.puzzle.exact.tables import Tables
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.intrinsics import count_bits, prefetch
from pocket_arcade.envs.jit.kernel import kernel

MAX_LENGTH = 210  # no board of up to 5x5 needs more
BATCH = 64
NODES_PER_CALL = 500_000  # Python gets a turn this often, to notice Ctrl-C and the time
_CHILDREN = 4 * BATCH

# A node is one word for each group in each view, and a last one for its move and its parent's place.
_PARENT_SHIFT = 32
_MOVE = (1 << _PARENT_SHIFT) - 1
# A group's word packs its cells, order and distance, with room to add up words for the total distance.
_CELLS, _ORDER, _ORDER_SHIFT, _DISTANCE_SHIFT = (1 << MAX_CELLS) - 1, 0xFFFF, MAX_CELLS, 48
_BOARD, _DEPTH, _BOUND, _GENERATED, _LENGTH = range(5)
_UNKNOWN = -1
_AT_THE_START = np.array([0, _UNKNOWN, 0, 0, 0], np.int64)


class Boards(NamedTuple):
    tiles: Array
    states: Array  # of the move machine
    bounds: Array  # the only length to look for, or _UNKNOWN
    lengths: Array  # found, or _UNKNOWN
    path: Array  # of the board that was solved last


class Search(NamedTuple):
    nodes: Array  # [depth, place, word]: the children of the batch last taken from the level above
    waiting: Array  # [depth]: how many of them are still to expand
    progress: Array  # the board in hand, its depth and bound; the nodes generated; the path's length
    # The children of the batch in hand:
    parents: Array
    moves: Array
    alive: Array  # those that no view has cut off
    positions: Array  # in the tables
    groups: Array  # [view, child]: the word of the node that its move changes
    words: Array  # [view, child]: and what it becomes


class Deepening:
    """Searches standard flat boards in turn, a little at each call of `advance`.

    With `bounds`, it looks only for a solution of that length, and no board may have a shorter one.
    `states` says how the move machine reached each board.
    """

    def __init__(
        self, tables: Tables, tiles: Array, bounds: Array | None = None, states: Array | None = None
    ) -> None:
        self._tables, self._search = tables, _new_search(tables)
        self.lengths = np.empty(len(tiles), np.int64)
        self.lengths.fill(_UNKNOWN)
        self._boards = Boards(
            np.array(tiles, np.int16, order="C"),
            tiles.argmin(axis=1) if states is None else states.astype(np.int64),
            self.lengths.copy() if bounds is None else bounds.astype(np.int64),
            self.lengths,
            np.empty(MAX_LENGTH, np.uint8),
        )

    def advance(self, nodes: int = NODES_PER_CALL) -> bool:
        """Generates about so many more nodes. Returns whether every board is done."""
        _advance(self._tables, self._search, self._boards, nodes)
        return self.boards_done == len(self.lengths)

    @property
    def boards_done(self) -> int:
        return int(self._search.progress[_BOARD])

    @property
    def bound(self) -> int:
        """The board in hand has no shorter solution."""
        return int(self._search.progress[_BOUND])

    @property
    def nodes(self) -> int:
        return int(self._search.progress[_GENERATED])

    @property
    def path(self) -> list[int]:
        """The blank's cells, for the board that was solved last."""
        cells: list[int] = self._boards.path[: self._search.progress[_LENGTH]].tolist()
        return cells


def table_estimate(tables: Tables) -> Callable[[Array], int]:
    """A function that gives the tables' lower bound for a standard flat board."""
    search = _new_search(tables)
    return lambda tiles: _plant_root(tables, search, tiles, 0)


def _new_search(tables: Tables) -> Search:
    views = len(tables.views)
    return Search(
        np.empty((MAX_LENGTH + 1, _CHILDREN, views * len(tables.groups) + 1), np.int64),
        np.zeros(MAX_LENGTH + 1, np.int64),
        _AT_THE_START.copy(),
        np.empty(_CHILDREN, np.uint64),
        np.empty(_CHILDREN, np.uint64),
        np.empty(_CHILDREN, np.uint64),
        np.empty(_CHILDREN, np.int64),
        np.empty((views, _CHILDREN), np.uint64),
        np.empty((views, _CHILDREN), np.int64),
    )


@kernel
def _advance(tables: Tables, search: Search, boards: Boards, nodes: int) -> None:
    progress = search.progress
    limit = progress[_GENERATED] + nodes
    while progress[_BOARD] < len(boards.tiles):
        board = progress[_BOARD]
        only_bound = boards.bounds[board]
        if progress[_DEPTH] == _UNKNOWN:
            estimate = _plant_root(tables, search, boards.tiles[board], boards.states[board])
            progress[_DEPTH], progress[_BOUND] = 0, max(estimate, only_bound)
        if only_bound in (_UNKNOWN, progress[_BOUND]):
            if progress[_GENERATED] >= limit:
                return
            if not _deepen(tables, search, limit):
                continue
            boards.lengths[board] = progress[_LENGTH] = progress[_BOUND]
            place = 0
            for step in range(progress[_BOUND], 0, -1):
                link = search.nodes[step, place, _last_word(tables)]
                boards.path[step - 1], place = link & CELL_MASK, link >> _PARENT_SHIFT
        progress[_BOARD], progress[_DEPTH] = board + 1, _UNKNOWN


@kernel(inline=True)
def _last_word(tables: Tables) -> int:
    return len(tables.views) * len(tables.groups)


@kernel
def _plant_root(tables: Tables, search: Search, tiles: Array, state: int) -> int:
    """Returns its estimate."""
    root, blank, estimate = search.nodes[0, 0], 0, 0
    while tiles[blank]:
        blank += 1
    for view in range(len(tables.views)):
        total = 0
        for group in range(len(tables.groups)):
            word = _describe_group(tables, view, group, tiles, blank) if tables.homes[view, group] else 0
            root[view * len(tables.groups) + group] = word
            total += word >> _DISTANCE_SHIFT
        estimate = max(estimate, total)
    root[_last_word(tables)] = state << STATE_SHIFT
    search.waiting[0] = 1
    return estimate


@kernel
def _describe_group(tables: Tables, view: int, group: int, tiles: Array, blank: int) -> int:
    in_view, home = tables.cell_in_view[view], tables.homes[view, group]
    occupied, homes_met, order, place_value = 0, 0, 0, 1
    for cell in range(len(tiles)):
        tile = tiles[in_view[cell]]
        if tile and home >> in_view[tile - 1] & 1:
            order += place_value * count_bits(homes_met >> in_view[tile - 1])
            homes_met |= 1 << in_view[tile - 1]
            occupied |= 1 << cell
            place_value *= count_bits(occupied)
    table, stride = tables.bits[tables.starts[view, group] // WORD :], tables.strides[view, group]
    distance = group_distance(tables.indexing, table, stride, home, occupied, order, in_view[blank])
    return occupied | order << _ORDER_SHIFT | distance << _DISTANCE_SHIFT


@kernel
def _deepen(tables: Tables, search: Search, limit: int) -> bool:
    """Searches on, until the goal is found, the bound rises or `limit` nodes are generated in all."""
    depth, bound, generated = search.progress[_DEPTH], search.progress[_BOUND], search.progress[_GENERATED]
    # A node is kept only if its estimate fits within the bound, so one at the bound's depth is the goal.
    while depth < bound and generated < limit:
        level, last = search.nodes[depth], search.waiting[depth]
        first = max(last - BATCH, 0)
        search.waiting[depth] = first
        count = _list_children(tables, search, level, first, last)
        generated += count
        for view in range(len(tables.views)):
            _look_ahead(tables, search, level, view, count)
            count = _sieve(tables, search, level, view, count, bound - depth - 1)
        depth += 1
        _keep_children(tables, search, level, search.nodes[depth], count)
        search.waiting[depth] = count
        while depth > 0 and search.waiting[depth] == 0:
            depth -= 1
        if search.waiting[depth] == 0:
            search.progress[_BOUND] += 2  # all of a board's solutions have one parity
            search.waiting[0] = 1
            break
    search.progress[_DEPTH], search.progress[_GENERATED] = depth, generated
    return bool(depth == search.progress[_BOUND])


@kernel(inline=True)
def _list_children(tables: Tables, search: Search, level: Array, first: int, last: int) -> int:
    count = np.uint64(0)
    for parent in range(np.uint64(first), np.uint64(last)):
        state = np.uint64((level[parent, _last_word(tables)] & _MOVE) >> STATE_SHIFT)
        for direction in range(4):
            move = tables.machine[state, direction]
            search.parents[count], search.moves[count], search.alive[count] = parent, move, count
            count += np.uint64(move != 0)
    return int(np.int64(count))


@kernel(inline=True)
def _look_ahead(tables: Tables, search: Search, level: Array, view: int, count: int) -> None:
    """Moves each child's tile within its group, and sends for the table's entry."""
    for child in search.alive[:count]:
        node, move = level[search.parents[child]], search.moves[child]
        blank = tables.cell_in_view[view, move >> np.uint64(CELL_BITS) & np.uint64(CELL_MASK)]
        cell = tables.cell_in_view[view, move & np.uint64(CELL_MASK)]
        first, group = view * len(tables.groups), np.uint64(0)
        for other in range(1, len(tables.groups)):
            group += np.uint64(other * (node[first + other] >> cell & 1))
        word = node[np.uint64(first) + group]
        occupied, shift = slide(word & _CELLS, cell, blank)
        order = tables.indexing.reorder[np.uint64(shift), np.uint64(word >> _ORDER_SHIFT & _ORDER)]
        layout = layout_of(tables.indexing, occupied, cell)
        position = tables.starts[view, group] + layout * tables.strides[view, group] + order
        prefetch(tables.bits, position // WORD)
        search.positions[child], search.groups[view, child] = position, np.uint64(first) + group
        search.words[view, child] = (
            word >> _DISTANCE_SHIFT << _DISTANCE_SHIFT | order << _ORDER_SHIFT | occupied
        )


@kernel(inline=True)
def _sieve(tables: Tables, search: Search, level: Array, view: int, count: int, moves_left: int) -> int:
    """Keeps alive the children that this view says may reach the goal in the moves left."""
    kept = np.uint64(0)
    for child in search.alive[:count]:
        node, word, total = level[search.parents[child]], search.words[view, child], 0
        digit_if_further = ((word >> _DISTANCE_SHIFT) + 1) >> 1 & 1
        change = 1 - 2 * (bit_at(tables.bits, search.positions[child]) ^ digit_if_further)
        search.words[view, child] = word + (change << _DISTANCE_SHIFT)
        for group in range(len(tables.groups)):
            total += node[view * len(tables.groups) + group]
        estimate = (total >> _DISTANCE_SHIFT) + change
        search.alive[kept] = child
        kept += np.uint64(estimate <= moves_left)
    return int(np.int64(kept))


@kernel(inline=True)
def _keep_children(tables: Tables, search: Search, level: Array, next_level: Array, count: int) -> None:
    for place in range(np.uint64(count)):
        child, node = search.alive[place], next_level[place]
        parent = search.parents[child]
        for word in range(_last_word(tables)):
            node[word] = level[parent, word]
        for view in range(len(tables.views)):
            node[search.groups[view, child]] = search.words[view, child]
        node[_last_word(tables)] = parent << np.uint64(_PARENT_SHIFT) | search.moves[child]
