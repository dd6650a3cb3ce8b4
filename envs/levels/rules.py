"""A move, a deal and an episode."""

from typing import NamedTuple

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step
from pocket_arcade.envs.jit.intrinsics import prefetch
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    CELLS,
    COLOR,
    COLOR_BOMB,
    COLORS,
    COUNTERS,
    GOAL_TOTAL,
    LAYERS,
    MOVES_LEFT,
    PIECE,
    PLAIN,
    SIDE,
    beside,
    copy_position,
    first_cell,
    goals_left,
    planes_of,
    tiles_in,
)
from pocket_arcade.envs.levels.clearing import NO_SWAP, clear_wave
from pocket_arcade.envs.levels.generator import generate
from pocket_arcade.envs.levels.gravity import settle
from pocket_arcade.envs.levels.swaps import mark_swaps as mark_swaps

MAX_WAVES = 100  # of one move: in three colours, special tiles can keep a large board going without end
MAX_DEALS = 100
CACHE_LINE = 64


class Rules(NamedTuple):
    boards: Array  # of the levels that episodes are drawn from, with no colours yet; none means the generator
    counters: Array
    moves: int  # in place of each level's own limit, unless it is 0
    max_steps: int


class LevelState(NamedTuple):
    episodes: Episodes
    observation: Array
    mask: Array
    board: Array
    counters: Array

    @property
    def moves_left(self) -> Array:
        return self.counters[:, MOVES_LEFT]


@kernel
def cascade(board: Array, counters: Array, action: int, color_count: int, rng: Array, world: int) -> int:
    """Makes a legal swap, and clears and refills until the board is still. Returns the number of waves."""
    waves = 0
    while waves < MAX_WAVES and clear_wave(board, counters, NO_SWAP if waves else action):
        settle(board, color_count, rng, world)
        waves += 1
    return waves


@kernel
def deal(board: Array, mask: Array, color_count: int, rng: Array, world: int) -> None:
    """Gives the tiles new colours, with no run and a legal swap, and marks the swaps. Each keeps its kind."""
    pieces, colors = board[PIECE], board[COLOR]
    for _ in range(MAX_DEALS):
        for cell in range(CELLS):
            if PLAIN <= pieces[cell] < COLOR_BOMB:
                in_row = colors[cell - 1] if cell % SIDE > 1 and colors[cell - 1] == colors[cell - 2] else 0
                above = colors[cell - SIDE] if cell >= 2 * SIDE else 0
                in_column = above if above and above == colors[cell - 2 * SIDE] else 0
                color = in_row
                while color == in_row or color == in_column:  # noqa: SIM109 (a tuple would be a loop)
                    color = 1 + random_below(rng, world, color_count)
                colors[cell] = color
        if mark_swaps(board, mask):
            return
    # Every accepted level has two tiles side by side, and a colour bomb swaps with any tile.
    tiles = tiles_in(planes_of(pieces))
    cell = first_cell(tiles & beside(tiles))
    pieces[cell], colors[cell] = COLOR_BOMB, 0
    mark_swaps(board, mask)


@kernel
def play_move(board: Array, counters: Array, mask: Array, action: int, rng: Array, world: int) -> None:
    """Plays a legal swap to its end, and marks the next legal ones."""
    waves = cascade(board, counters, action, counters[COLORS], rng, world)
    counters[MOVES_LEFT] -= 1
    if waves == MAX_WAVES or not mark_swaps(board, mask):
        deal(board, mask, counters[COLORS], rng, world)


@kernel(inline=True)
def _observe(board: Array, counters: Array, observation: Array) -> None:
    for place in range(LAYERS * CELLS):
        observation[place] = board.flat[place]
    for counter in range(COUNTERS):
        observation[LAYERS * CELLS + counter] = counters[counter]


@kernel
def reset(rules: Rules, state: LevelState, which: Array) -> None:
    rng = state.episodes.rng
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        board, counters = state.board[world], state.counters[world]
        if len(rules.boards):
            level = random_below(rng, world, len(rules.boards))
            copy_position(rules.boards[level], rules.counters[level], board, counters)
        else:
            generate(board, counters, rng, world)
        counters[GOAL_TOTAL] = goals_left(counters)
        if rules.moves:
            counters[MOVES_LEFT] = rules.moves
        deal(board, state.mask[world], counters[COLORS], rng, world)
        _observe(board, counters, state.observation[world])


@kernel(inline=True)
def _fetch(state: LevelState, world: int, action: int) -> None:
    """Asks early for what a move reads, since a trainer pushes it out of the processor's cache."""
    prefetch(state.mask, world * ACTIONS + action)
    prefetch(state.counters, world * COUNTERS + COLORS)
    for place in range(0, LAYERS * CELLS, CACHE_LINE):
        prefetch(state.board, world * LAYERS * CELLS + place)


@kernel
def step(rules: Rules, state: LevelState, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        board, counters, mask = state.board[world], state.counters[world], state.mask[world]
        if world + 1 < len(active):
            _fetch(state, world + 1, actions[world + 1])
        before = goals_left(counters)
        if mask[actions[world]]:
            play_move(board, counters, mask, actions[world], state.episodes.rng, world)
            _observe(board, counters, state.observation[world])
        left = goals_left(counters)
        state.episodes.success[world] = left == 0
        game_over = left == 0 or counters[MOVES_LEFT] == 0
        finish_step(state.episodes, world, (before - left) / counters[GOAL_TOTAL], game_over, rules.max_steps)
