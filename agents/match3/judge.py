"""Plays out cascades on bitboards, with no refills, and rates how promising each board is.

Bits count up each column from its bottom, the left column first. A board is four planes, which together
spell each cell's colour counted from 1, or 0 if it is empty. A fifth plane marks the held cell.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pocket_arcade.agents.match3.bitboards import (
    MAX_LANES,
    WORD_BITS,
    Bitboards,
    Width,
    any_set,
    count,
    lanes_for,
    load,
    store,
)
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array

COLOR_PLANES = 4
HELD_PLANE = COLOR_PLANES
WIDEST_WINDOW = 5  # columns; tiles further apart than this are all equally stranded

Planes: TypeAlias = tuple[Bitboards, Bitboards, Bitboards, Bitboards]


class Layout(NamedTuple):
    """A board's shape. The arrays are sets of cells, repeated to fill a `Bitboards`."""

    rows: int
    columns: int
    width: Width
    bottom: Array
    top: Array
    below_top: Array
    sides: Array


class Weights(NamedTuple):
    """What each feature adds to a board's promise. They were fitted by evolution on random boards."""

    combo: int
    tile: int
    # Of the board as it stands, where a loose tile is one in no run:
    held_in_run: int  # the next move is likely to break that run
    loose_on_edge: int  # edges and corners are the hardest places to come back to
    loose_in_corner: int
    loose_border: int  # loose tiles that lie together can be sorted without breaking runs
    loose_near_held: int
    # Of the tiles that the cascade leaves, in colours that still have three:
    triple: int
    unfinished_tile: int
    pair_in_row: int
    stranded_tile: int  # see `_stranded`
    stranded_color: int
    spread: int  # the columns from the first such tile to the last


FOR_COMBOS = Weights(
    combo=200,
    tile=8,
    held_in_run=-36,
    loose_on_edge=-13,
    loose_in_corner=-27,
    loose_border=-2,
    loose_near_held=16,
    triple=100,
    unfinished_tile=13,
    pair_in_row=19,
    stranded_tile=-6,
    stranded_color=-17,
    spread=-10,
)
FOR_TILES = Weights(
    combo=0,
    tile=60,
    held_in_run=-20,
    loose_on_edge=-10,
    loose_in_corner=-10,
    loose_border=0,
    loose_near_held=19,
    triple=14,
    unfinished_tile=25,
    pair_in_row=20,
    stranded_tile=-4,
    stranded_color=-8,
    spread=-13,
)


def as_words(cells: Array) -> Array:
    """Flags for each cell, as a (rows, columns) array, turned into a bitboard's words."""
    word_bits = WORD_BITS // 2 if cells.size <= WORD_BITS // 2 else WORD_BITS
    bits = np.zeros(-(-cells.size // word_bits) * word_bits, np.bool_)
    bits[: cells.size] = cells[::-1].T.ravel()
    return np.packbits(bits, bitorder="little").view(f"<u{word_bits // 8}")


def make_layout(rows: int, columns: int) -> Layout:
    row, column = np.indices((rows, columns))
    sets = [as_words(cells) for cells in (row == rows - 1, row == 0, row > 0, column % (columns - 1) == 0)]
    words = len(sets[0])
    return Layout(rows, columns, (0,) * words, *(np.tile(cells, lanes_for(words)) for cells in sets))


@kernel(inline=True)
def _matching(planes: Planes, shift: int) -> Bitboards:
    """The tiles that have the colour of the one `shift` bits further on."""
    occupied = differing = planes[0] & 0
    for plane in planes:
        occupied |= plane
        differing |= plane ^ plane >> shift
    return occupied & ~differing


@kernel(inline=True)
def _count_groups(cells: Bitboards, up: Bitboards, right: Bitboards, rows: int) -> Bitboards:
    """The connected groups of cells, given which are linked to the one above and which to the right."""
    may_loop = (up & right != 0) & (up << 1 & right << rows != 0)  # a loop has two opposite corners
    if not any_set(may_loop):
        return count(cells) - count(up) - count(right)
    groups = cells & 0
    while any_set(cells):
        groups += (cells != 0) & 1
        added = cells & ~(cells - 1)
        while any_set(added):
            cells &= ~added
            added = (
                (added & up) << 1 | added >> 1 & up | (added & right) << rows | added >> rows & right
            ) & cells
    return groups


@kernel(inline=True)
def _find_runs(planes: Planes, top: Bitboards, rows: int, by_combos: bool) -> tuple[Bitboards, Bitboards]:
    """The cells in runs and, if they are wanted, the combos that those make."""
    up, right = _matching(planes, 1) & ~top, _matching(planes, rows)
    upright, across = up & up >> 1, right & right >> rows
    runs = upright | upright << 1 | upright << 2 | across | across << rows | across << 2 * rows
    if not by_combos:
        return runs, runs & 0
    return runs, _count_groups(runs, up & runs & runs >> 1, right & runs & runs >> rows, rows)


@kernel(inline=True)
def _collapse(planes: Planes, cleared: Bitboards, bottom: Bitboards, top: Bitboards) -> Planes:
    """Each pass closes the lowest gap of every column."""
    while any_set(cleared):
        stops = cleared | top  # the subtraction borrows up each column as far as its first stop
        staying = (stops ^ stops - bottom) & ~cleared
        falling = ~(staying | top)
        planes = (
            planes[0] & staying | planes[0] >> 1 & falling,
            planes[1] & staying | planes[1] >> 1 & falling,
            planes[2] & staying | planes[2] >> 1 & falling,
            planes[3] & staying | planes[3] >> 1 & falling,
        )
        cleared = cleared >> 1 & falling
    return planes


@kernel(inline=True)
def _columns_with(cells: Bitboards, below_top: Bitboards) -> Bitboards:
    """The top cell of each column that holds any of the cells."""
    return ((cells & below_top) + below_top | cells) & ~below_top


@kernel(inline=True)
def _stranded(layout: Layout, weights: Weights, own: Bitboards, spare: Bitboards) -> Bitboards:
    """Rates how far apart a colour's tiles lie. Falling can join tiles of one column, so only columns count.

    For each width of window, a tile is stranded if no window around it holds three of its colour.
    """
    rows, width = layout.rows, layout.width
    bottom, top = load(layout.bottom, 0, width), load(layout.top, 0, width)
    below_top = load(layout.below_top, 0, width)
    past_first = own & (own | top) - bottom
    past_second = past_first & (past_first | top) - bottom
    # The columns that hold at least one, two and three; and likewise the windows, by their left column.
    one = window_one = _columns_with(own, below_top)
    two = window_two = _columns_with(past_first, below_top)
    three = window_three = _columns_with(past_second, below_top)
    rating = own & 0
    for further in range(min(layout.columns - 1, WIDEST_WINDOW)):
        covered = window_three
        for _ in range(further):
            covered |= covered << rows
        stranded = count(own & ~(covered | covered - (covered >> rows - 1))) - spare
        rating += (stranded * weights.stranded_tile + weights.stranded_color) & (stranded > 0)
        window_three = window_three >> rows | window_two >> rows & one | window_one >> rows & two | three
        window_two = window_two >> rows | window_one >> rows & one | two
        window_one = window_one >> rows | one
    return rating


@kernel(inline=True)
def _rate_leftovers(
    layout: Layout, weights: Weights, planes: Planes, colors: int, by_combos: bool
) -> Bitboards:
    rating = unfinished = planes[0] & 0
    for color in range(1, colors + 1):
        own = planes[0] | -1
        for bit in range(COLOR_PLANES):
            own &= planes[bit] ^ (color >> bit & 1) - 1
        triples = count(own) * 171 >> 9  # a third, for any count up to 256
        spare = count(own) - triples * 3 & -by_combos
        own &= triples != 0
        unfinished |= own
        rating += triples * weights.triple + count(own & own >> layout.rows) * weights.pair_in_row
        rating += _stranded(layout, weights, own, spare)
    leftwards = rightwards = _columns_with(unfinished, load(layout.below_top, 0, layout.width))
    for _ in range(layout.columns - 1):
        leftwards |= leftwards >> layout.rows
        rightwards |= rightwards << layout.rows
    return (
        rating + count(unfinished) * weights.unfinished_tile + count(leftwards & rightwards) * weights.spread
    )


@kernel(inline=True)
def _rate_loose(layout: Layout, weights: Weights, loose: Bitboards, held: Bitboards) -> Bitboards:
    rows, width = layout.rows, layout.width
    below_top, sides = load(layout.below_top, 0, width), load(layout.sides, 0, width)
    ends = load(layout.bottom, 0, width) | load(layout.top, 0, width)
    near_held = held | (held & below_top) << 1 | held >> 1 & below_top | held << rows | held >> rows
    border = count((loose ^ loose >> 1) & below_top) + count(
        (loose ^ loose >> rows) & (below_top | ends) >> rows
    )
    return (
        count(held & ~loose) * weights.held_in_run
        + count(loose & (sides | ends)) * weights.loose_on_edge
        + count(loose & sides & ends) * weights.loose_in_corner
        + border * weights.loose_border
        + count(loose & near_held) * weights.loose_near_held
    )


@kernel
def judge(
    layout: Layout, weights: Weights, colors: int, by_combos: bool, nodes: Array, size: int, verdicts: Array
) -> None:
    """Fills the two rows of `verdicts`: what each node would clear if released now, and its promise.

    Both arrays need room for `MAX_LANES` nodes past `size`.
    """
    rows, width = layout.rows, layout.width
    bottom, top = load(layout.bottom, 0, width), load(layout.top, 0, width)
    for node in range(0, size, MAX_LANES if len(width) == 1 else 1):
        start = node * len(width)
        planes = (
            load(nodes[0], start, width),
            load(nodes[1], start, width),
            load(nodes[2], start, width),
            load(nodes[3], start, width),
        )
        runs, combos = _find_runs(planes, top, rows, by_combos)
        tiles = count(runs)
        loose = (planes[0] | planes[1] | planes[2] | planes[3]) & ~runs
        promise = _rate_loose(layout, weights, loose, load(nodes[HELD_PLANE], start, width))
        while any_set(runs):
            planes = _collapse(planes, runs, bottom, top)
            runs, more_combos = _find_runs(planes, top, rows, by_combos)
            combos += more_combos
            tiles += count(runs)
        promise += _rate_leftovers(layout, weights, planes, colors, by_combos)
        store(verdicts[0], node, combos if by_combos else tiles)
        store(verdicts[1], node, promise + combos * weights.combo + tiles * weights.tile)
