"""One wave: runs clear, special tiles go off, obstacles break, and new special tiles are left behind.

All of it is worked out from the board as the wave finds it, so the order of the blasts never matters.
"""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import Bitboards, Planes, any_set, as_int, count
from pocket_arcade.envs.jit.intrinsics import stack_words
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    BOMB,
    CELLS,
    COLOR,
    COLOR_BOMB,
    COLUMN_CLEARER,
    CRATE_GOAL,
    CROSS,
    EMPTY,
    HOLE,
    ICE,
    ICE_GOAL,
    MAX_COLORS,
    ONE,
    ONE_CELL,
    PIECE,
    PLAIN,
    ROW_CLEARER,
    SIDE,
    WIDE_BOMB,
    WIDE_CROSS,
    ZERO,
    area_around,
    beside,
    crates_in,
    every_cell,
    first_cell,
    holding,
    planes_of,
    seen_at,
    specials_in,
    swapped_cells,
    tiles_in,
)
from pocket_arcade.envs.levels.swaps import mark_swaps

NO_SWAP = -ONE
_MASK_WORDS = ACTIONS // 8


@kernel(inline=True)
def _alike(colors: Planes, down: int, right: int) -> Bitboards:
    """The coloured tiles that have their own colour at this offset."""
    first, second, third, _ = colors
    differing = first ^ seen_at(first, down, right) | second ^ seen_at(second, down, right)
    return (first | second | third) & ~(differing | third ^ seen_at(third, down, right))


@kernel
def legal_swaps(board: Array) -> tuple[Bitboards, Bitboards]:
    """On a still board, the cells that may swap to the right, and those that may swap downward."""
    mask = stack_words(_MASK_WORDS).view(np.int8)
    mark_swaps(board, mask)
    return planes_of(mask[:CELLS])[0], planes_of(mask[CELLS:])[0]


@kernel(inline=True)
def _swap(board: Array, first: int, second: int) -> Bitboards:
    """Returns what the pair hits by itself. Special tiles that it uses up turn plain."""
    pieces, colors = board[PIECE], board[COLOR]
    pieces[first], pieces[second] = pieces[second], pieces[first]
    colors[first], colors[second] = colors[second], colors[first]
    weak, strong = (first, second) if pieces[first] <= pieces[second] else (second, first)
    weaker, stronger = pieces[weak], pieces[strong]
    if stronger < COLOR_BOMB and weaker == PLAIN:
        return every_cell() & 0
    pieces[strong] = PLAIN
    if stronger < COLOR_BOMB or weaker == COLOR_BOMB:
        pieces[weak] = PLAIN
        area = WIDE_BOMB if weaker == BOMB else WIDE_CROSS if stronger == BOMB else CROSS
        return every_cell() if weaker == COLOR_BOMB else area_around(area, second)
    hit = area_around(ONE_CELL, strong)
    for cell in range(CELLS if colors[weak] else 0):
        if colors[cell] == colors[weak]:
            hit |= area_around(ONE_CELL, cell)
            if pieces[cell] == PLAIN and weaker != PLAIN:
                pieces[cell] = BOMB if weaker == BOMB else ROW_CLEARER + (cell // SIDE + cell % SIDE) % 2
    return hit


@kernel
def _commonest_color(colors: Planes) -> Bitboards:
    """Its tiles. Of colours that tie, the first wins."""
    best = colors[0] & 0
    for color in range(1, MAX_COLORS + 1):
        own = holding(colors, color)
        if as_int(count(own)) > as_int(count(best)):
            best = own
    return best


@kernel(inline=True)
def _set_off(board: Array, specials: Bitboards, colors: Planes, hit: Bitboards) -> Bitboards:
    """Adds the blast of every special tile that is hit, until no more are."""
    while any_set(hit & specials):
        cell = first_cell(hit & specials)
        specials ^= area_around(ONE_CELL, cell)
        piece = np.int64(board[PIECE, cell])
        hit |= _commonest_color(colors) if piece == COLOR_BOMB else area_around(piece, cell)
    return hit


@kernel(inline=True)
def _strike(board: Array, counters: Array, cells: Bitboards) -> None:
    """Each cell loses a layer of its crate, or else its tile and a layer of its ice."""
    while any_set(cells):
        cell = np.uint64(first_cell(cells))
        cells &= cells - 1
        piece, color = board[PIECE, cell], board[COLOR, cell]
        if piece > HOLE:
            board[PIECE, cell] = EMPTY if piece == HOLE + 1 else piece - 1
            counters[CRATE_GOAL] -= counters[CRATE_GOAL] > 0
            continue
        goal, has_ice = np.uint64(max(color - 1, 0)), board[ICE, cell] > 0
        counters[goal] -= (color > 0) & (counters[goal] > 0)
        counters[ICE_GOAL] -= has_ice & (counters[ICE_GOAL] > 0)
        board[PIECE, cell] = board[COLOR, cell] = EMPTY
        board[ICE, cell] -= has_ice


@kernel
def _leave_specials(
    board: Array, colors: Planes, across: Bitboards, down: Bitboards, swapped: Bitboards
) -> None:
    """`across` and `down` hold the first cell of every three alike. Runs that share a tile are one group."""
    right_links, down_links = across | across << 1, down | down << SIDE
    crossings = (right_links | right_links << 1) & (down_links | down_links << SIDE)
    fours = across & across >> 1 | down & down >> SIDE
    fives = across & across >> 2 | down & down >> 2 * SIDE
    seeds = crossings | fours
    while any_set(seeds):
        group, grown = seeds & 0, area_around(ONE_CELL, first_cell(seeds))
        while any_set(grown ^ group):
            group = grown
            grown |= (group & right_links) << 1 | group >> 1 & right_links
            grown |= (group & down_links) << SIDE | group >> SIDE & down_links
        seeds &= ~group
        places = group & swapped
        if not any_set(places):
            places = group & crossings if any_set(group & crossings) else group & group - 1
        cell = first_cell(places)
        if any_set(group & fives):
            board[PIECE, cell] = COLOR_BOMB
            continue
        line = ROW_CLEARER if any_set(group & across) else COLUMN_CLEARER
        board[PIECE, cell] = BOMB if any_set(group & crossings) else line
        board[COLOR, cell] = any_set(group & colors[0]) + 2 * any_set(group & colors[1])
        board[COLOR, cell] += 4 * any_set(group & colors[2])


@kernel
def clear_wave(board: Array, counters: Array, action: int) -> int:
    """Makes a legal swap, unless `action` is NO_SWAP, and clears one wave. Returns how many tiles it hit."""
    hit = swapped = every_cell() & 0
    if action != NO_SWAP:
        first, second = swapped_cells(action)
        hit = _swap(board, first, second)
        swapped = area_around(ONE_CELL, first) | area_around(ONE_CELL, second)
    colors = planes_of(board[COLOR])
    across, down = _alike(colors, ZERO, ONE), _alike(colors, ONE, ZERO)
    across, down = across & across >> 1, down & down >> SIDE
    runs = across | across << 1 | across << 2 | down | down << SIDE | down << 2 * SIDE
    if not any_set(hit | runs):
        return 0
    pieces = planes_of(board[PIECE])
    hit = _set_off(board, specials_in(pieces), colors, hit | runs)
    _strike(board, counters, hit & ~holding(pieces, HOLE) | beside(runs) & crates_in(pieces))
    if as_int(count(runs)) > 3:
        _leave_specials(board, colors, across, down, swapped)
    return as_int(count(hit & tiles_in(pieces)))
