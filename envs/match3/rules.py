"""Match-3. A turn is one drag or one swap, and ends with a cascade. Cells count row by row from the top."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.match3.bits import stack_words
from pocket_arcade.envs.match3.cascade import MAX_SIDE, MAX_WAVES, cascade, pack, unpack
from pocket_arcade.envs.match3.swaps import deal_still, mark_swaps

POINTS_A_TILE = 100
# Of a drag, as (rows, columns): up, right, down, left, then the diagonals clockwise from up-right.
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))
# The observation's entries after the board, from its end. The swap game has only the last.
HELD, MOVES_LEFT, TURNS_LEFT = -3, -2, -1


class Rules(NamedTuple):
    rows: int
    columns: int
    colors: int
    moves: int  # in a drag; 0 in the swap game
    turns: int
    refill: bool
    rewards_combos: bool
    max_steps: int
    neighbours: Array  # [cell, direction]: the cell that way, or the same cell at an edge
    swaps: Array  # from `list_swaps`; it has no rows in the drag game


class Boards(NamedTuple):
    episodes: Episodes
    observation: Array  # the tiles, then HELD (the number of cells if none is), MOVES_LEFT and TURNS_LEFT
    mask: Array
    route: Array  # the cells of the latest drag, the picked one first
    score: Array  # this and the next two are the episode's totals
    tiles: Array
    combos: Array


def list_neighbours(rows: int, columns: int, diagonals: bool) -> Array:
    cells = np.arange(rows * columns)[:, None]
    down, right = np.transpose(DIRECTIONS[: 8 if diagonals else 4])
    row, column = cells // columns + down, cells % columns + right
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.ascontiguousarray(np.where(inside, row * columns + column, cells), np.uint8)


def action_count(rules: Rules) -> int:
    """The swaps; or a pick for each cell, a move for each direction, and the release."""
    return len(rules.swaps) or sum(rules.neighbours.shape) + 1


def new_state(rules: Rules, worlds: int) -> Boards:
    return Boards(
        new_episodes(worlds),
        observation=np.zeros((worlds, rules.rows * rules.columns + (3 if rules.moves else 1)), np.int16),
        mask=np.zeros((worlds, action_count(rules)), np.int8),
        route=np.zeros((worlds, rules.moves + 1), np.uint8),
        score=np.zeros(worlds, np.int64),
        tiles=np.zeros(worlds, np.int64),
        combos=np.zeros(worlds, np.int64),
    )


@kernel(inline=True)
def _exchange(tiles: Array, cell: int, other: int) -> None:
    tiles[cell], tiles[other] = tiles[other], tiles[cell]


@kernel
def _offer_picks(rules: Rules, state: Boards, world: int) -> bool:
    tiles, mask = state.observation[world], state.mask[world]
    cells = len(rules.neighbours)
    tiles[HELD], tiles[MOVES_LEFT] = cells, rules.moves
    any_tile = False
    for cell in range(cells):
        mask[cell] = tiles[cell] != rules.colors
        any_tile |= tiles[cell] != rules.colors
    for action in range(cells, len(mask)):
        mask[np.uint64(action)] = 0
    return any_tile


@kernel
def _offer_swaps(rules: Rules, state: Boards, world: int) -> bool:
    board = stack_words(MAX_SIDE)[: rules.columns]
    pack(state.observation[world], rules.rows, rules.colors, board)
    return mark_swaps(board, rules.swaps, state.mask[world]) > 0


@kernel
def _deal_for_swaps(rules: Rules, state: Boards, world: int) -> None:
    """A board with no run and at least one swap. If chance gives none, a second deal has one planted."""
    tiles, rng = state.observation[world], state.episodes.rng
    for plant in (False, True):
        deal_still(tiles, rules.rows, rules.columns, rules.colors, plant, rng, world)
        if _offer_swaps(rules, state, world):
            break


@kernel(inline=True)
def _begin_turn(rules: Rules, state: Boards, world: int) -> bool:
    """Sets the mask, and says whether any action is legal."""
    if rules.moves:
        return _offer_picks(rules, state, world)
    if _offer_swaps(rules, state, world):
        return True
    if rules.refill:
        _deal_for_swaps(rules, state, world)
    return rules.refill


@kernel
def _end_turn(rules: Rules, state: Boards, world: int) -> None:
    tiles, rng = state.observation[world], state.episodes.rng
    board = stack_words(MAX_SIDE)[: rules.columns]
    pack(tiles, rules.rows, rules.colors, board)
    cleared, combos, waves = cascade(board, rules.rows, rules.colors * rules.refill, rng, world)
    if waves == MAX_WAVES:
        deal_still(tiles, rules.rows, rules.columns, rules.colors, False, rng, world)
    elif waves:
        unpack(board, rules.rows, rules.colors, tiles)
    state.tiles[world] += cleared
    state.combos[world] += combos
    state.score[world] += POINTS_A_TILE * cleared
    tiles[TURNS_LEFT] -= 1
    can_go_on = _begin_turn(rules, state, world)
    reward = float(combos if rules.rewards_combos else cleared)
    finish_step(state.episodes, world, reward, tiles[TURNS_LEFT] == 0 or not can_go_on, rules.max_steps)


@kernel(inline=True)
def _hold(rules: Rules, state: Boards, world: int, cell: int, directions: int) -> None:
    tiles, moves = state.observation[world], state.mask[world, len(rules.neighbours) :]
    tiles[HELD] = cell
    state.route[world, np.uint64(rules.moves - tiles[MOVES_LEFT])] = cell
    for direction in range(directions):
        other = rules.neighbours[np.uint64(cell), direction]
        moves[direction] = (other != cell) & (tiles[other] != rules.colors)


@kernel(inline=True)
def _drag(rules: Rules, state: Boards, world: int, action: int) -> bool:
    """Takes a legal action, and says whether it lets go of the tile."""
    tiles, mask = state.observation[world], state.mask[world]
    cells, directions = rules.neighbours.shape
    if action == cells + directions:
        return True
    if action < cells:
        for pick in range(cells):
            mask[pick] = 0
        mask[-1] = 1
        cell = action
    else:
        cell = int(np.int64(rules.neighbours[np.uint64(tiles[HELD]), np.uint64(action - cells)]))
        _exchange(tiles, tiles[HELD], cell)
        tiles[MOVES_LEFT] -= 1
    _hold(rules, state, world, cell, directions)
    return bool(tiles[MOVES_LEFT] == 0)


@kernel
def reset(rules: Rules, state: Boards, which: Array, start: Array) -> None:
    """Starts from the tiles of `start` unless it is empty. A drag game's deal is uniform, runs and all."""
    cells = len(rules.neighbours)
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        state.score[world] = state.tiles[world] = state.combos[world] = 0
        state.route[world, :] = 0
        tiles = state.observation[world]
        tiles[TURNS_LEFT] = rules.turns
        if len(start):
            for cell in range(cells):
                tiles[cell] = start[cell]
        elif rules.moves:
            for cell in range(cells):
                tiles[cell] = random_below(state.episodes.rng, world, rules.colors)
        else:
            _deal_for_swaps(rules, state, world)
        _begin_turn(rules, state, world)


@kernel
def step(rules: Rules, state: Boards, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        action = actions[world]
        if not state.mask[world, np.uint64(action)]:
            turn_is_over = False
        elif rules.moves:
            turn_is_over = _drag(rules, state, world, action)
        else:
            _exchange(state.observation[world], rules.swaps[action, 0], rules.swaps[action, 1])
            turn_is_over = True
        if turn_is_over:
            _end_turn(rules, state, world)
        else:
            finish_step(state.episodes, world, 0.0, False, rules.max_steps)
