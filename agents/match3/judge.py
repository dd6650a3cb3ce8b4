"""Plays out cascades on bit planes, with no refills, and rates how promising each board is.

A comparison of bitboards gives all ones where it holds, so `condition & weight` adds a weight there alone.
"""

import numpy as np

from pocket_arcade.agents.match3.weights import Weights
from pocket_arcade.envs.jit.bitboards import Bitboards, Planes, any_set, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import (
    EVERY_CELL,
    HAS_LEFT,
    HAS_RIGHT,
    Layout,
    cell_set,
    collapse,
    count_combos,
    find_runs,
    matching,
    occupied,
    tiles_of,
)


@kernel(inline=True)
def every_third_bit(layout: Layout) -> Bitboards:
    thirds = cell_set(layout, EVERY_CELL) & 1
    for _ in range(layout.rows * layout.columns // 3):
        thirds |= thirds << 3
    return thirds


@kernel(inline=True)
def _rate_standing(
    layout: Layout, weights: Weights, planes: Planes, held: Bitboards, came_from: Bitboards
) -> Bitboards:
    row, board = layout.columns, cell_set(layout, EVERY_CELL)
    has_left, has_right = cell_set(layout, HAS_LEFT), cell_set(layout, HAS_RIGHT)
    sides, top, bottom = board ^ has_left & has_right, board & ~(board << row), board ^ board >> row
    runs, down, right = find_runs(layout, planes)
    loose = occupied(planes) & ~runs
    beside, stacked = loose & loose >> 1 & has_right, loose & loose >> row
    near_held = (
        loose & ~came_from & (held << row | held >> row | held << 1 & has_left | held >> 1 & has_right)
    )
    return (
        ((held & runs != 0) & weights.held_in_run)
        + ((held & (sides | top | bottom) != 0) & weights.held_on_edge)
        + ((near_held == 0) & weights.held_shut_in)
        + count(loose) * weights.loose
        + count(near_held) * weights.loose_near_held
        + count(loose & sides) * weights.loose_on_side
        + count(loose & top) * weights.loose_on_top
        + count(loose & bottom) * weights.loose_on_bottom
        + count(loose & sides & (top | bottom)) * weights.loose_in_corner
        + count(stacked) * weights.loose_stacked
        + count(beside & beside >> row) * weights.loose_square
        + count(beside & right) * weights.loose_pair_in_row
        + count(stacked & down) * weights.loose_pair_in_column
        + count(down & (runs ^ runs >> row) | right & (runs ^ runs >> 1)) * weights.loose_touching_run
    )


@kernel(inline=True)
def _span(layout: Layout, own: Bitboards, spare: Bitboards, thirds: Bitboards) -> tuple[Bitboards, Bitboards]:
    """The least sum of the widths of a colour's triples, and its thin ends. Falling joins a column's tiles.

    Triples are best taken from left to right. So none crosses the line between two columns if the tiles
    before it are a multiple of three, plus the spare ones passed so far. `free_...` count such lines.
    """
    tiles, part = count(own), cell_set(layout, EVERY_CELL) ^ cell_set(layout, HAS_LEFT)
    past_one, past_two = (spare > 0) & thirds << 1, (spare > 1) & thirds << 2
    free = free_past_one = free_past_two = thin_ends = own & 0
    for _ in range(layout.columns - 1):
        before = count(own & part)
        part |= part << 1
        free += thirds >> before & 1
        free_past_one = max(free, free_past_one + (past_one >> before & 1))
        free_past_two = max(free_past_one, free_past_two + (past_two >> before & 1))
        thin_ends -= (before > 0) & (tiles > before) & ~((before > 2) & (tiles > before + 2))
    return ~free_past_two + layout.columns, thin_ends


@kernel(inline=True)
def _rate_color(
    weights: Weights, triples: Bitboards, spare: Bitboards, span: Bitboards, is_held: Bitboards
) -> Bitboards:
    return (
        triples * weights.triple
        + weights.color
        + spare * weights.spare
        + span * weights.span
        + ((span > 0) & weights.any_span)
        + max(span - triples * 2, 0) * weights.wide_span
        + (is_held & span * weights.held_span + weights.held_color + ((spare > 0) & weights.held_has_spare))
    )


@kernel(inline=True)
def _rate_unfinished(
    layout: Layout, weights: Weights, planes: Planes, unfinished: Bitboards, held: Bitboards
) -> Bitboards:
    row, board = layout.columns, cell_set(layout, EVERY_CELL)
    has_left, has_right = cell_set(layout, HAS_LEFT), cell_set(layout, HAS_RIGHT)
    leftwards, reach = unfinished, row
    while reach < layout.rows * row:  # fills the columns, twice as far each time
        leftwards |= leftwards << reach | leftwards >> reach
        reach *= 2
    rightwards = leftwards
    for _ in range(row - 1):
        leftwards |= leftwards >> 1 & has_right
        rightwards |= rightwards << 1 & has_left
    spread = leftwards & rightwards
    right, down = matching(planes, np.int64(1)) & has_right, matching(planes, row)
    down_right, down_left = matching(planes, row + 1) & has_right, matching(planes, row - 1) & has_left
    diagonal = down_right | down_left | down_right << row + 1 | down_left << row - 1
    return (
        count(spread & (board ^ board >> row)) * weights.spread
        + ((held & spread != 0) & weights.held_in_spread)
        + count(unfinished & (right | right << 1 | down | down << row)) * weights.paired
        + count(unfinished & down) * weights.pair_in_column
        + count(unfinished & matching(planes, np.int64(2)) & has_right & has_right >> 1) * weights.gap_in_row
        + count(unfinished & diagonal) * weights.diagonal
    )


@kernel(inline=True)
def judge(
    layout: Layout,
    weights: Weights,
    colors: int,
    by_combos: bool,
    thirds: Bitboards,
    planes: Planes,
    held: Bitboards,
    came_from: Bitboards,
) -> tuple[Bitboards, Bitboards]:
    """What a release would clear, and the promise. `thirds` is from `every_third_bit`."""
    promise = _rate_standing(layout, weights, planes, held, came_from)
    runs, down, right = find_runs(layout, planes)
    left, combo_weight = planes, weights.combo + weights.first_wave_combo
    combos = tiles = unfinished = runs & 0
    while any_set(runs):
        # Crowded boards make combos slow to count, so a search for tiles counts each wave as one.
        wave_combos = count_combos(layout, runs, down, right) if by_combos else (runs != 0) & 1
        combos, tiles = combos + wave_combos, tiles + count(runs)
        promise += wave_combos * combo_weight
        left, combo_weight = collapse(layout, left, runs), weights.combo
        runs, down, right = find_runs(layout, left)
    for color in range(colors):
        own = tiles_of(left, color ^ colors)
        triples = count(own) * 171 >> 9  # a third, for any count up to 256
        if any_set(triples):
            spare, is_held = count(own) - triples * 3, tiles_of(planes, color ^ colors) & held != 0
            span, thin_ends = _span(layout, own, spare, thirds)
            rating = _rate_color(weights, triples, spare, span, is_held) + thin_ends * weights.thin_end
            promise += rating & (triples != 0)
            unfinished |= own & (triples != 0)
    promise += tiles * weights.tile + _rate_unfinished(layout, weights, left, unfinished, held)
    return combos if by_combos else tiles, promise
