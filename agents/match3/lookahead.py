"""Estimates what drags and swaps would earn, over refills that the expert draws for itself.

The refills are a table of random boards: each wave takes the tiles for its gaps from the next one. Every
choice meets the same boards in its nth sample, so that luck favours none of them. The lanes of a `Bitboards`
hold consecutive samples.
"""

import numpy as np

from pocket_arcade.agents.match3.beam import load_planes
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import Bitboards, Planes, any_set, count, load, store_numbers
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import (
    Layout,
    collapse,
    count_combos,
    exchange,
    find_runs,
    occupied,
    to_code_planes,
)
from pocket_arcade.envs.match3.swaps import SWAP_DIRECTIONS, legal_swaps

REFILL_BOARDS = 4096
# How far on in the table the next wave and the next turn read. They keep a choice's samples unrelated.
WAVE_STRIDE, TURN_STRIDE = 1553, 601
NO_REFILLS = np.int64(-1)


def draw_refills(cells: int, colors: int, word_bits: int) -> Array:
    """The table. Its extra boards are for lanes that start near its end."""
    draws = np.random.PCG64(0).random_raw((REFILL_BOARDS + 16, cells)) >> np.uint64(32)
    return to_code_planes((draws % np.uint64(colors)).astype(np.int8), colors, word_bits)


@kernel
def _settle(
    layout: Layout, by_combos: bool, planes: Planes, refills: Array, place: int | np.int64
) -> tuple[Bitboards, Planes]:
    """A cascade's reward, and the boards that it leaves. `place` is in the table, or `NO_REFILLS`."""
    reward = planes[0] & 0
    while True:
        runs, down, right = find_runs(layout, planes)
        if not any_set(runs):
            return reward, planes
        reward += count_combos(layout, runs, down, right) if by_combos else count(runs)
        planes = collapse(layout, planes, runs)
        if place != NO_REFILLS:
            place = (place + WAVE_STRIDE) % REFILL_BOARDS
            new, gaps = load_planes(refills, int(place), layout.width), ~occupied(planes)
            ones, twos, fours, eights = planes
            planes = ones | new[0] & gaps, twos | new[1] & gaps, fours | new[2] & gaps, eights | new[3] & gaps


@kernel(inline=True)
def _in_every_lane(layout: Layout, boards: Array, board: int, refills: Array) -> Planes:
    lanes, room = load_planes(refills, int(np.int64(0)), layout.width)[0] & 0, boards.shape[1]
    return (
        lanes | load(boards, board, layout.width),
        lanes | load(boards, room + board, layout.width),
        lanes | load(boards, 2 * room + board, layout.width),
        lanes | load(boards, 3 * room + board, layout.width),
    )


@kernel
def sample_drags(
    layout: Layout, by_combos: bool, refills: Array, boards: Array, first: int, stop: int, totals: Array
) -> None:
    """Sums the rewards of releasing each board, over a range of samples, into `totals[board, lane]`."""
    lanes = totals.shape[1]
    for board in range(len(totals)):
        planes = _in_every_lane(layout, boards, board, refills)
        total = planes[0] & 0
        for sample in range(first, stop, lanes):
            total += _settle(layout, by_combos, planes, refills, sample)[0]
        store_numbers(totals, board * lanes, total)


@kernel(inline=True)
def _greedy_swap(
    layout: Layout, by_combos: bool, colors: int, directions: int, planes: Planes, refills: Array
) -> Bitboards:
    """The pair of cells whose swap clears most. It counts no refills, since it must not foresee them."""
    legal = legal_swaps(layout, planes, colors)
    best = most = planes[0] & 0
    for direction in range(directions):
        (down, right), cells = SWAP_DIRECTIONS[direction], legal[direction]
        while any_set(cells):
            cell = cells & ~(cells - 1)
            cells ^= cell
            pair = cell | cell << down * layout.columns + right
            sure = _settle(layout, by_combos, exchange(planes, pair), refills, NO_REFILLS)[0]
            as_good = ~(most > sure) & (cell != 0)  # later swaps lie lower, and stir up more of the board
            best, most = pair & as_good | best & ~as_good, max(most, sure)
    return best


@kernel
def sample_swaps(
    colors: int,
    directions: int,
    turns: int,
    refill: bool,
    layout: Layout,
    by_combos: bool,
    refills: Array,
    boards: Array,
    first: int,
    stop: int,
    totals: Array,
) -> None:
    """Like `sample_drags`, for boards just swapped, with greedy play for the rest of `turns`."""
    lanes = totals.shape[1]
    for board in range(len(totals)):
        swapped = _in_every_lane(layout, boards, board, refills)
        total = swapped[0] & 0
        for sample in range(first, stop, lanes):
            planes = swapped
            for turn in range(turns):
                if turn:
                    planes = exchange(
                        planes, _greedy_swap(layout, by_combos, colors, directions, planes, refills)
                    )
                place = sample + turn * TURN_STRIDE if refill else NO_REFILLS
                reward, planes = _settle(layout, by_combos, planes, refills, place)
                total += reward
        store_numbers(totals, board * lanes, total)
