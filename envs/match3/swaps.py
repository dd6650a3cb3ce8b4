"""The swap game. An action exchanges two neighbours, and is legal if that makes a run."""

import numpy as np

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, finish_step
from pocket_arcade.envs.jit.bitboards import Bitboards, Planes, any_set, as_int, first_bit
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import (
    HAS_LEFT,
    HAS_RIGHT,
    Layout,
    cell_set,
    occupied,
    pack,
    tiles_of,
)
from pocket_arcade.envs.match3.rules import Rules, SwapState, begin_game, end_turn, observe

SWAP_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # from a swap's first cell, as (rows, columns)


def list_swaps(rows: int, columns: int, diagonals: bool) -> tuple[Array, Array]:
    """The `swaps` and `swap_actions` of the rules."""
    directions, swaps = SWAP_DIRECTIONS[: 4 if diagonals else 2], list[tuple[int, int]]()
    actions = np.zeros((len(directions), rows * columns), np.uint16)
    for direction, (down, right) in enumerate(directions):
        for row in range(rows - down):
            for column in range(max(0, -right), columns - max(0, right)):
                cell = row * columns + column
                actions[direction, cell] = len(swaps)
                swaps.append((cell, cell + down * columns + right))
    return np.array(swaps, np.uint8), actions


@kernel(inline=True)
def legal_swaps(layout: Layout, planes: Planes, colors: int) -> tuple[Bitboards, ...]:
    """For each of `SWAP_DIRECTIONS`, the first cell of every swap that makes a run on a still board."""
    row, has_left, has_right = layout.columns, cell_set(layout, HAS_LEFT), cell_set(layout, HAS_RIGHT)
    right = down = down_right = down_left = planes[0] & 0
    for color in range(colors):
        own = tiles_of(planes, color ^ colors)
        # The cells that have this colour next to them on one side, and those that have it twice.
        west, east, north, south = own << 1 & has_left, own >> 1 & has_right, own << row, own >> row
        two_west, two_east = west & west << 1, east & east >> 1
        two_north, two_south = north & north << row, south & south >> row
        # Where one more would make a run. The cell that a tile leaves cannot be part of its run.
        in_row, in_column = two_west | west & east | two_east, two_north | north & south | two_south
        right |= east & (two_west | in_column) | own & (two_east | in_column) >> 1
        down |= south & (two_north | in_row) | own & (two_south | in_row) >> row
        in_either = in_row | in_column
        down_right |= own >> row + 1 & in_either | own & in_either >> row + 1
        down_left |= own >> row - 1 & in_either | own & in_either >> row - 1
    tiles = occupied(planes)
    return (
        right & tiles & tiles >> 1 & has_right,
        down & tiles & tiles >> row,
        down_right & tiles & tiles >> row + 1 & has_right,
        down_left & tiles & tiles >> row - 1 & has_left,
    )


@kernel
def mark_swaps(layout: Layout, swap_actions: Array, planes: Planes, colors: int, mask: Array) -> bool:
    """Sets `mask` to 1 for each swap that makes a run on a still board, and says whether any does."""
    for action in range(len(mask)):
        mask[action] = 0
    legal, any_legal = legal_swaps(layout, planes, colors), False
    for direction in range(len(swap_actions)):
        cells = legal[direction]
        while any_set(cells):
            mask[swap_actions[direction, np.uint64(as_int(first_bit(cells)))]] = any_legal = True
            cells &= cells - 1
    return any_legal


@kernel
def _deal(board: Array, columns: int, colors: int, plant: bool, rng: Array, world: int) -> None:
    """Deals row by row, never the colour that would end a run. That rules out two colours at most.

    With `plant`, the first tile's colour comes again two cells on and below the gap, so a swap makes a run.
    """
    column = 0
    for cell in range(len(board)):
        in_row = in_column = colors  # the colours that are ruled out, if any
        if column >= 2 and board[cell - 1] == board[cell - 2]:
            in_row = board[cell - 1]
        if cell >= 2 * columns and board[cell - columns] == board[cell - 2 * columns]:
            in_column = board[cell - columns]
        if plant and cell == 1:
            in_row = board[0]
        low, high = min(in_row, in_column), colors if in_row == in_column else max(in_row, in_column)
        color = random_below(rng, world, colors - (low < colors) - (high < colors))
        color += color >= low
        color += color >= high
        board[cell] = board[0] if plant and (cell == 2 or cell == columns + 1) else color
        column = 0 if column + 1 == columns else column + 1


@kernel
def _deal_until_playable(rules: Rules, board: Array, mask: Array, rng: Array, world: int) -> None:
    """If chance gives a board with no swap, a second deal has one planted."""
    for attempt in range(2):
        _deal(board, rules.columns, rules.colors, attempt == 1, rng, world)
        planes = pack(rules.layout, board, rules.colors)
        if mark_swaps(rules.layout, rules.swap_actions, planes, rules.colors, mask):
            return


@kernel
def reset(rules: Rules, state: SwapState, which: Array, start: Array) -> None:
    """Starts from the tiles of `start`, which must be still, or else from a deal."""
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_game(rules, state, world, start)
        board, mask = state.board[world], state.mask[world]
        if len(start):
            planes = pack(rules.layout, board, rules.colors)
            mark_swaps(rules.layout, rules.swap_actions, planes, rules.colors, mask)
        else:
            _deal_until_playable(rules, board, mask, state.episodes.rng, world)
        observe(board, (state.turns_left[world],), state.observation[world])


@kernel
def step(rules: Rules, state: SwapState, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        board, mask, action = state.board[world], state.mask[world], actions[world]
        reward, game_over = 0.0, False
        if mask[action]:
            cell, other = rules.swaps[action, 0], rules.swaps[action, 1]
            board[cell], board[other] = board[other], board[cell]
            reward, planes = end_turn(rules, state, world)
            stuck = not mark_swaps(rules.layout, rules.swap_actions, planes, rules.colors, mask)
            if stuck and rules.refill:
                _deal_until_playable(rules, board, mask, state.episodes.rng, world)
            game_over = (stuck and not rules.refill) or state.turns_left[world] == 0
            observe(board, (state.turns_left[world],), state.observation[world])
        finish_step(state.episodes, world, reward, game_over, rules.max_steps)
