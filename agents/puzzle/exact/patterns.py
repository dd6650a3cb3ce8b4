"""Pattern databases: how many moves a group of tiles needs to get home, when other tiles move for free.

A group's position is a layout and an order. The layout is the set of cells that it occupies, together with
the region of the other cells that holds the blank. The order is that of its tiles, read row by row.
A move of one of its tiles changes the distance by exactly one, so a table keeps a single bit a position,
the distance's twos digit: that tells one more from one less.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, permutations
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.moves import destinations
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.intrinsics import count_bits, lowest_bit
from pocket_arcade.envs.jit.kernel import kernel

MAX_DIRECT_CELLS = 16  # up to here, a set of cells is small enough to be its own index
MAX_CELLS = 25
MAX_GROUP = 8
WORD = 64  # bits
_HALF = 13  # bits: on larger boards, each half of a set of cells gives a part of its rank
_CELL_SETS_PER_CALL = 512  # short calls let Ctrl-C through


class Indexing(NamedTuple):
    """Numbers the positions of any group on one shape of board. Sets of cells are bit masks.

    Beyond 16 cells, it serves groups of one size only.
    """

    neighbours: Array  # [cell]: the set of cells beside it
    dark_cells: int  # a chessboard's: each move changes by one how many of them a group occupies
    layouts: Array  # [_place_of(occupied, blank)]: numbered among the layouts of as many tiles
    ranks: Array  # [half, its bits]
    layout_counts: Array  # [tiles]
    reorder: Array  # [shift, order]: the order once a tile has passed over others; see `slide`


@cache
def make_indexing(rows: int, columns: int, largest_group: int) -> Indexing:
    cells = np.arange(rows * columns)
    ends = destinations((rows, columns))
    neighbours = np.where(ends == cells[:, None], 0, 1 << ends).sum(axis=1)
    dark_cells = int(((cells // columns + cells % columns) % 2 << cells).sum())
    if len(cells) <= MAX_DIRECT_CELLS:
        cell_sets, ranks = np.arange(1 << len(cells)), np.zeros((2, 0), np.int32)
        layouts: Array = np.zeros(len(cell_sets) * MAX_DIRECT_CELLS, np.uint16)
    else:
        cell_sets, ranks = _cell_sets(len(cells), largest_group), _ranks(largest_group)
        layouts = np.zeros(len(cell_sets) * MAX_CELLS, np.uint32)
    counts = np.zeros(MAX_CELLS + 1, np.int64)
    indexing = Indexing(neighbours, dark_cells, layouts, ranks, counts, _reorderings(largest_group))
    _number_layouts(indexing, cell_sets)
    return indexing


@cache
def _cell_sets(cells: int, tiles: int) -> Array:
    return np.sort([sum(bits) for bits in combinations([1 << cell for cell in range(cells)], tiles)])


def _ranks(tiles: int) -> Array:
    """A set's rank among those of its size is the sum of comb(cell, n) over its cells, the nth of them."""
    bits = np.arange(1 << _HALF)[:, None] >> np.arange(_HALF) & 1
    choose = np.array([[comb(cell, n) for n in range(_HALF + 1)] for cell in range(2 * _HALF)])
    low = bits.cumsum(axis=1)
    high = (low + tiles - low[:, -1:]).clip(0)
    cells = np.arange(_HALF)
    ranks: Array = (bits * [choose[cells, low], choose[cells + _HALF, high]]).sum(axis=2)
    return ranks.astype(np.int32)


def words_per_layout(tiles: int) -> int:
    return -(-factorial(tiles) // WORD)


def table_words(indexing: Indexing, tiles: int) -> int:
    return int(indexing.layout_counts[tiles]) * words_per_layout(tiles)


def build_table(
    indexing: Indexing, tiles: Sequence[int], blank: int, table: Array, report: Callable[[int], object]
) -> None:
    """Fills a zeroed table by breadth-first search from the goal, which has its blank in the cell `blank`.

    It reports the number of positions that it reaches, a batch at a time.
    """
    cells, words = len(indexing.neighbours), words_per_layout(len(tiles))
    home = sum(1 << (tile - 1) for tile in tiles)
    cell_sets = _cell_sets(cells, len(tiles))
    parities = np.bitwise_count((cell_sets ^ home) & indexing.dark_cells) % 2
    # Layouts at odd and at even distances never coincide, so one array holds this level and the next.
    frontier, seen = np.zeros((2, len(table) // words, words), np.int64)
    frontier[layout_of(indexing, home, blank), 0] = 1
    by_layout, orders = table.reshape(-1, words), np.zeros(words * WORD, np.uint16)
    distance, reached = 0, 1
    while reached:
        level, reached = cell_sets[parities == distance % 2], 0
        for first in range(0, len(level), _CELL_SETS_PER_CALL):
            batch = level[first : first + _CELL_SETS_PER_CALL]
            found = _expand_level(indexing, batch, distance, frontier, seen, by_layout, orders)
            report(found)
            reached += found
        distance += 1


def _reorderings(tiles: int) -> Array:
    """Orders are ranked so that those of fewer tiles come first, and one table serves all smaller groups."""
    orders = tiles - 1 - np.array(list(permutations(range(tiles))), np.int32)[:, ::-1]
    digits = MAX_GROUP ** np.arange(tiles, dtype=np.int32)
    keys = -orders @ digits  # ascending
    reorder = np.zeros((MAX_GROUP, MAX_GROUP, len(orders)), np.uint16)
    reorder[range(tiles), range(tiles)] = np.arange(len(orders))
    for place in range(1, tiles):
        change = (orders[:, place] - orders[:, place - 1]) * (digits[place] - digits[place - 1])
        swapped = np.searchsorted(keys, keys + change)
        for origin in range(place):
            reorder[origin, place] = swapped[reorder[origin, place - 1]]
            reorder[place, origin] = reorder[place - 1, origin][swapped]
    return reorder.reshape(MAX_GROUP * MAX_GROUP, -1)


@kernel
def _number_layouts(indexing: Indexing, cell_sets: Array) -> None:
    neighbours, counts = indexing.neighbours, indexing.layout_counts
    every_cell = (1 << len(neighbours)) - 1
    for occupied in cell_sets:
        tiles, unvisited = count_bits(occupied), every_cell ^ occupied
        while unvisited:
            flooding = unvisited & -unvisited
            while flooding:
                cell = lowest_bit(flooding)
                indexing.layouts[_place_of(indexing, occupied, cell)] = counts[tiles]
                unvisited ^= 1 << cell
                flooding = (flooding | neighbours[cell]) & unvisited
            counts[tiles] += 1


@kernel(inline=True)
def _place_of(indexing: Indexing, occupied: int, blank: int) -> int:
    if len(indexing.neighbours) <= MAX_DIRECT_CELLS:
        return occupied * MAX_DIRECT_CELLS + blank
    low, high = np.uint64(occupied & ((1 << _HALF) - 1)), np.uint64(occupied >> _HALF)
    return int(indexing.ranks[0, low] + indexing.ranks[1, high]) * MAX_CELLS + blank


@kernel(inline=True)
def layout_of(indexing: Indexing, occupied: int, blank: int) -> int:
    return int(np.int64(indexing.layouts[np.uint64(_place_of(indexing, occupied, blank))]))


@kernel(inline=True)
def slide(occupied: int, cell: int, blank: int) -> tuple[int, int]:
    """Moves the tile in `cell`. Gives the cells then occupied, and its shift: from which place to which."""
    after = occupied ^ (1 << cell) ^ (1 << blank)
    return after, count_bits(occupied & ((1 << cell) - 1)) * MAX_GROUP + count_bits(
        after & ((1 << blank) - 1)
    )


@kernel(inline=True)
def bit_at(table: Array, position: int) -> int:
    return int(table[np.uint64(position) // np.uint64(WORD)] >> (position & (WORD - 1))) & 1


@kernel
def _expand_level(
    indexing: Indexing,
    cell_sets: Array,
    distance: int,
    frontier: Array,
    seen: Array,
    table: Array,
    orders: Array,
) -> int:
    """Takes a layout at a time, since all its moves then read and write a few kilobytes."""
    reached = 0
    for occupied in cell_sets:
        done = -1
        for blank in range(len(indexing.neighbours)):
            layout = layout_of(indexing, occupied, blank)
            if layout <= done or occupied >> blank & 1:
                continue
            done = layout
            count = _settle(frontier[layout], seen[layout], table[layout], distance, orders)
            if count:
                _spread(indexing, occupied, layout, orders[:count], frontier)
            frontier[layout] = 0
            reached += count
    return reached


@kernel
def _settle(arrivals: Array, seen: Array, table: Array, distance: int, orders: Array) -> int:
    """Records one layout's new positions, and lists their orders."""
    count = 0
    for word in range(len(arrivals)):
        new = arrivals[word] & ~seen[word]
        arrivals[word] = new
        seen[word] |= new
        if distance & 2:
            table[word] |= new
        while new:
            orders[count] = word * WORD + lowest_bit(new)
            count += 1
            new &= new - 1
    return count


@kernel
def _spread(indexing: Indexing, occupied: int, layout: int, orders: Array, frontier: Array) -> None:
    for blank in range(len(indexing.neighbours)):
        if occupied >> blank & 1 or layout_of(indexing, occupied, blank) != layout:
            continue
        movable = indexing.neighbours[blank] & occupied
        while movable:
            cell = lowest_bit(movable)
            movable &= movable - 1
            after, shift = slide(occupied, cell, blank)
            target = frontier[layout_of(indexing, after, cell)]
            if shift // MAX_GROUP == shift % MAX_GROUP:  # it passes no other tile: 64 positions at once
                for word in range(len(target)):
                    target[word] |= frontier[layout, word]
                continue
            reorder = indexing.reorder[shift]
            for order in orders:
                moved = np.uint64(reorder[order])
                target[moved // np.uint64(WORD)] |= 1 << np.int64(moved % np.uint64(WORD))


@kernel
def group_distance(
    indexing: Indexing, table: Array, stride: int, home: int, occupied: int, order: int, blank: int
) -> int:
    """A position's whole distance, found by walking downhill until no move leads lower."""
    layout = layout_of(indexing, occupied, blank)
    parity = count_bits((occupied ^ home) & indexing.dark_cells) & 1
    start = 2 * bit_at(table, layout * stride + order) + parity  # the distance, modulo 4
    distance, blank = 0, 0
    while blank < len(indexing.neighbours):
        in_reach = not occupied >> blank & 1 and layout_of(indexing, occupied, blank) == layout
        movable = indexing.neighbours[blank] & occupied if in_reach else 0
        while movable:
            cell = lowest_bit(movable)
            movable &= movable - 1
            after, shift = slide(occupied, cell, blank)
            next_layout, next_order = layout_of(indexing, after, cell), indexing.reorder[shift, order]
            if bit_at(table, next_layout * stride + next_order) == (start - distance - 1) >> 1 & 1:
                occupied, layout, order = after, next_layout, next_order
                distance, blank = distance + 1, -1
                break
        blank += 1
    return distance
