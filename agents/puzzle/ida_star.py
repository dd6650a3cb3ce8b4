"""IDA* on the pattern databases, for boards of up to 16 cells.

A plain depth-first search waits for memory at each look-up and mispredicts each cut-off. This one goes
deeper a batch of nodes at a time: it asks for all their table entries before it reads any, and sieves the
children without branching.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.patterns import MAX_CELLS, WORD, bit_at, group_distance, layout_of, slide
from pocket_arcade.agents.puzzle.tables import GROUPS, VIEWS, Tables
from pocket_arcade.envs.core.intrinsics import count_bits, prefetch
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import make_rules

MAX_LENGTH = 140  # the 2x8 puzzle's hardest boards; every other shape's are shorter
BATCH = 64
NODES_PER_CALL = 5_000_000  # Python gets a turn this often, to notice Ctrl-C
_CHILDREN = 4 * BATCH

# A node is one word for each group in each view, then its last move and its parent's place a level up.
_MOVE, _PARENT, _NODE_WORDS = VIEWS * GROUPS, VIEWS * GROUPS + 1, VIEWS * GROUPS + 2
# A group's word packs its cells, order and distance, with room to add up words for the total distance.
_FIELD, _ORDER_SHIFT, _DISTANCE_SHIFT = 0xFFFF, 16, 40
_DEPTH, _BOUND, _GENERATED = range(3)


class Search(NamedTuple):
    nodes: Array  # [depth, place, word]: the children of the batch last taken from the level above
    waiting: Array  # [depth]: how many of them are still to expand
    progress: Array  # depth, bound and nodes generated
    # The children of the batch in hand:
    parents: Array
    moves: Array
    alive: Array  # those that no view has cut off
    positions: Array  # in the tables
    groups: Array  # [view, child]: the word of the node that its move changes
    words: Array  # [view, child]: and what it becomes


def shortest_path(
    tables: Tables, tiles: Array, columns: int, max_nodes: int | None
) -> tuple[list[int] | None, int]:
    """The cells of the blank on a shortest way, or None past `max_nodes`; and the nodes generated."""
    scratch = np.empty((4 + 2 * VIEWS, _CHILDREN), np.uint64)
    search = Search(
        np.empty((MAX_LENGTH + 1, _CHILDREN, _NODE_WORDS), np.int64),
        np.zeros(MAX_LENGTH + 1, np.int64),
        np.zeros(3, np.int64),
        *(scratch[0], scratch[1], scratch[2], scratch[3].view(np.int64)),
        *(scratch[4 : 4 + VIEWS], scratch[4 + VIEWS :].view(np.int64)),
    )
    path = np.empty(MAX_LENGTH, np.uint8)
    _plant_root(tables, search, tiles)
    while not _deepen(tables, _next_moves(len(tiles) // columns, columns), search, path):
        if max_nodes is not None and search.progress[_GENERATED] > max_nodes:
            return None, int(search.progress[_GENERATED])
    return path[: search.progress[_BOUND]].tolist(), int(search.progress[_GENERATED])


@cache
def _next_moves(rows: int, columns: int) -> Array:
    """[move, direction]: the move that may follow, or 0. A move is origin * MAX_CELLS + destination."""
    destination = make_rules(rows, columns, tap=False, max_steps=1).destination.astype(np.int64)
    origin, blank = np.divmod(np.arange(MAX_CELLS * MAX_CELLS)[:, None], MAX_CELLS)
    onward = destination[blank[:, 0] % (rows * columns)]
    return np.where((onward == origin) | (onward == blank), 0, blank * MAX_CELLS + onward).astype(np.uint8)


@kernel
def _plant_root(tables: Tables, search: Search, tiles: Array) -> None:
    root, blank = search.nodes[0, 0], 0
    while tiles[blank]:
        blank += 1
    for view in range(VIEWS):
        total = 0
        for group in range(GROUPS):
            word = _describe_group(tables, view, group, tiles, blank) if tables.homes[view, group] else 0
            root[view * GROUPS + group] = word
            total += word >> _DISTANCE_SHIFT
        search.progress[_BOUND] = max(search.progress[_BOUND], total)
    root[_MOVE] = blank * MAX_CELLS + blank
    search.waiting[0] = 1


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
def _deepen(tables: Tables, next_moves: Array, search: Search, path: Array) -> bool:
    """Searches on from where it stopped. Returns whether `path` now holds a solution."""
    depth, bound, generated = search.progress[_DEPTH], search.progress[_BOUND], 0
    # A node is kept only if its estimate fits within the bound, so one at the bound's depth is the goal.
    while depth < bound and generated < NODES_PER_CALL:
        level, last = search.nodes[depth], search.waiting[depth]
        first = max(last - BATCH, 0)
        search.waiting[depth] = first
        count = _list_children(next_moves, search, level, first, last)
        generated += count
        for view in range(VIEWS):
            _look_ahead(tables, search, level, view, count)
            count = _sieve(tables, search, level, view, count, bound - depth - 1)
        depth += 1
        _keep_children(search, level, search.nodes[depth], count)
        search.waiting[depth] = count
        while depth > 0 and search.waiting[depth] == 0:
            depth -= 1
        if search.waiting[depth] == 0:
            bound += 2  # all of a board's solutions have one parity
            search.waiting[0] = 1
    search.progress[_DEPTH], search.progress[_BOUND] = depth, bound
    search.progress[_GENERATED] += generated
    if depth < bound:
        return False
    place = 0
    for step in range(bound, 0, -1):
        path[step - 1] = search.nodes[step, place, _MOVE] % MAX_CELLS
        place = search.nodes[step, place, _PARENT]
    return True


@kernel(inline=True)
def _list_children(next_moves: Array, search: Search, level: Array, first: int, last: int) -> int:
    count = np.uint64(0)
    for parent in range(np.uint64(first), np.uint64(last)):
        last_move = np.uint64(level[parent, _MOVE])
        for direction in range(4):
            move = next_moves[last_move, direction]
            search.parents[count], search.moves[count], search.alive[count] = parent, move, count
            count += np.uint64(move != 0)
    return int(np.int64(count))


@kernel(inline=True)
def _look_ahead(tables: Tables, search: Search, level: Array, view: int, count: int) -> None:
    """Moves each child's tile within its group, and sends for the table's entry."""
    for child in search.alive[:count]:
        node, move = level[search.parents[child]], search.moves[child]
        blank = tables.cell_in_view[view, move // np.uint64(MAX_CELLS)]
        cell = tables.cell_in_view[view, move % np.uint64(MAX_CELLS)]
        first = view * GROUPS
        group = np.uint64((node[first + 1] >> cell & 1) + 2 * (node[first + 2] >> cell & 1))
        word = node[np.uint64(first) + group]
        occupied, shift = slide(word & _FIELD, cell, blank)
        order = tables.indexing.reorder[np.uint64(shift), np.uint64(word >> _ORDER_SHIFT & _FIELD)]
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
        node, word, first = level[search.parents[child]], search.words[view, child], view * GROUPS
        digit_if_further = ((word >> _DISTANCE_SHIFT) + 1) >> 1 & 1
        change = 1 - 2 * (bit_at(tables.bits, search.positions[child]) ^ digit_if_further)
        search.words[view, child] = word + (change << _DISTANCE_SHIFT)
        estimate = ((node[first] + node[first + 1] + node[first + 2]) >> _DISTANCE_SHIFT) + change
        search.alive[kept] = child
        kept += np.uint64(estimate <= moves_left)
    return int(np.int64(kept))


@kernel(inline=True)
def _keep_children(search: Search, level: Array, next_level: Array, count: int) -> None:
    for place in range(np.uint64(count)):
        child, node = search.alive[place], next_level[place]
        parent = search.parents[child]
        for word in range(VIEWS * GROUPS):
            node[word] = level[parent, word]
        for view in range(VIEWS):
            node[search.groups[view, child]] = search.words[view, child]
        node[_MOVE], node[_PARENT] = search.moves[child], parent
