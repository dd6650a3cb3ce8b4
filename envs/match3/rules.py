"""Match-3. A turn is one drag or one swap, and ends with a cascade. Cells count row by row from the top."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.intrinsics import stack_words
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.match3.cascade import MAX_SIDE, cascade, pack, unpack
from pocket_arcade.envs.match3.swaps import deal_still, mark_swaps

POINTS_PER_TILE = 100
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
def _begin(rules: Rules, state: Boards, world: int, start: Array) -> None:
    begin_episode(state.episodes, world)
    state.score[world] = state.tiles[world] = state.combos[world] = 0
    state.observation[world, TURNS_LEFT] = rules.turns
    for cell in range(len(start)):
        state.observation[world, cell] = start[cell]


@kernel
def _end_turn(rules: Rules, state: Boards, world: int) -> int:
    """Plays the cascade, and returns its reward."""
    tiles, rng = state.observation[world], state.episodes.rng
    board = stack_words(MAX_SIDE)[: rules.columns]
    pack(tiles, rules.rows, rules.colors, board)
    cleared, combos = cascade(board, rules.rows, rules.colors * rules.refill, rng, world)
    if cleared:
        unpack(board, rules.rows, rules.colors, tiles)
    state.tiles[world] += cleared
    state.combos[world] += combos
    state.score[world] += POINTS_PER_TILE * cleared
    tiles[TURNS_LEFT] -= 1
    return combos if rules.rewards_combos else cleared


@kernel(inline=True)
def _offer_picks(rules: Rules, tiles: Array, mask: Array) -> bool:
    """Begins a turn of the drag game, and says whether any tile is left."""
    cells = len(rules.neighbours)
    tiles[HELD], tiles[MOVES_LEFT] = cells, rules.moves
    any_tile = False
    for cell in range(cells):
        mask[cell] = tiles[cell] != rules.colors
        any_tile |= tiles[cell] != rules.colors
    mask[cells:] = 0
    return any_tile


@kernel(inline=True)
def _drag(rules: Rules, tiles: Array, mask: Array, route: Array, action: int) -> bool:
    """Takes a legal action, and says whether it lets go of the tile."""
    cells, directions = rules.neighbours.shape
    if action == cells + directions:
        return True
    if action < cells:
        cell = np.uint64(action)
        mask[:cells], mask[-1] = 0, 1
    else:
        held = np.uint64(tiles[HELD])
        cell = np.uint64(rules.neighbours[held, action - cells])
        tiles[held], tiles[cell] = tiles[cell], tiles[held]
        tiles[MOVES_LEFT] -= 1
    tiles[HELD] = route[rules.moves - tiles[MOVES_LEFT]] = cell
    moves = mask[cells:]
    for direction in range(directions):
        other = rules.neighbours[cell, direction]
        moves[direction] = (other != cell) & (tiles[other] != rules.colors)
    return bool(tiles[MOVES_LEFT] == 0)


@kernel
def reset_drags(rules: Rules, state: Boards, which: Array, start: Array) -> None:
    """Starts from the tiles of `start` or, if it is empty, from a uniform deal, runs and all."""
    for world in range(len(which)):
        if not which[world]:
            continue
        _begin(rules, state, world, start)
        for cell in range(len(start), len(rules.neighbours)):
            state.observation[world, cell] = random_below(state.episodes.rng, world, rules.colors)
        state.route[world, :] = 0
        _offer_picks(rules, state.observation[world], state.mask[world])


@kernel
def step_drags(rules: Rules, state: Boards, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        tiles, mask, action = state.observation[world], state.mask[world], actions[world]
        reward, game_over = 0.0, False
        if mask[action] and _drag(rules, tiles, mask, state.route[world], action):
            reward = _end_turn(rules, state, world)
            game_over = not _offer_picks(rules, tiles, mask) or tiles[TURNS_LEFT] == 0
        finish_step(state.episodes, world, reward, game_over, rules.max_steps)


@kernel
def _offer_swaps(rules: Rules, tiles: Array, mask: Array, may_deal: bool, rng: Array, world: int) -> bool:
    """Begins a turn of the swap game, and says whether any swap is legal.

    A board with none is dealt afresh. If chance gives none again, a second deal has one planted.
    """
    board = stack_words(MAX_SIDE)[: rules.columns]
    for deals in range(3 if may_deal else 1):
        if deals:
            deal_still(tiles, rules.rows, rules.columns, rules.colors, deals == 2, rng, world)
        pack(tiles, rules.rows, rules.colors, board)
        if mark_swaps(board, rules.swaps, mask):
            return True
    return False


@kernel
def reset_swaps(rules: Rules, state: Boards, which: Array, start: Array) -> None:
    """Starts from the tiles of `start`, which must be still and have a swap, or else from a deal."""
    for world in range(len(which)):
        if not which[world]:
            continue
        state.observation[world, :] = rules.colors  # an empty board has no swap, so it is dealt afresh
        _begin(rules, state, world, start)
        tiles, mask = state.observation[world], state.mask[world]
        _offer_swaps(rules, tiles, mask, len(start) == 0, state.episodes.rng, world)


@kernel
def step_swaps(rules: Rules, state: Boards, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        tiles, mask, action = state.observation[world], state.mask[world], actions[world]
        reward, game_over = 0.0, False
        if mask[action]:
            cell, other = rules.swaps[action, 0], rules.swaps[action, 1]
            tiles[cell], tiles[other] = tiles[other], tiles[cell]
            reward = _end_turn(rules, state, world)
            can_go_on = _offer_swaps(rules, tiles, mask, rules.refill, state.episodes.rng, world)
            game_over = not can_go_on or tiles[TURNS_LEFT] == 0
        finish_step(state.episodes, world, reward, game_over, rules.max_steps)
