"""The drag game. Its actions are a pick for each cell, a move for each direction, and last the release."""

import numpy as np

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, finish_step
from pocket_arcade.envs.jit.bitboards import Planes, any_set, from_planes
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import occupied, pack
from pocket_arcade.envs.match3.rules import (
    DIRECTIONS,
    HELD,
    MOVES_LEFT,
    DragState,
    Rules,
    begin_game,
    end_turn,
    observe,
)


@kernel(inline=True)
def _offer_picks(rules: Rules, state: DragState, world: int, planes: Planes) -> bool:
    """Begins a turn, and says whether any tile is left."""
    board, mask = state.board[world], state.mask[world]
    state.held[world], state.moves_left[world] = len(board), rules.moves
    observe(
        board,
        (np.int16(len(board)), np.int16(rules.moves), state.turns_left[world]),
        state.observation[world],
    )
    tiles = occupied(planes)
    if rules.refill:  # no cell is empty, and a plain fill is quicker
        for pick in range(len(board)):
            mask[pick] = 1
    else:
        from_planes((tiles, tiles & 0, tiles & 0, tiles & 0), mask)
    for action in range(len(board), len(mask)):
        mask[np.uint64(action)] = 0
    return any_set(tiles)


@kernel(inline=True)
def _drag(rules: Rules, state: DragState, world: int, action: int) -> bool:
    """Takes a legal action, and says whether it lets go of the tile.

    Most steps are moves, so it mends the few entries of the observation that change.
    """
    board, mask, observation = state.board[world], state.mask[world], state.observation[world]
    cells, directions = rules.neighbours.shape
    if action == cells + directions:
        return True
    if action < cells:
        cell = np.uint64(action)
        for pick in range(cells):
            mask[pick] = 0
        mask[-1] = 1
    else:
        held = np.uint64(state.held[world])
        cell = np.uint64(rules.neighbours[held, np.uint64(action - cells)])
        board[held], board[cell] = board[cell], board[held]
        observation[held], observation[cell] = board[held], board[cell]
        observation[MOVES_LEFT] = state.moves_left[world] = state.moves_left[world] - 1
    observation[HELD] = state.held[world] = cell
    state.route[world, np.uint64(rules.moves - state.moves_left[world])] = cell
    moves, others = mask[cells:], rules.neighbours[cell]
    for direction in range(len(DIRECTIONS)):  # a constant bound lets the compiler unroll the loop
        if direction < directions:
            moves[direction] = others[direction] != cell
    if not rules.refill:
        for direction in range(directions):
            moves[direction] &= board[others[direction]] != rules.colors
    return bool(state.moves_left[world] == 0)


@kernel
def reset(rules: Rules, state: DragState, which: Array, start: Array) -> None:
    """Starts from the tiles of `start` or, if it is empty, from a uniform deal, runs and all."""
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_game(rules, state, world, start)
        board = state.board[world]
        if not len(start):
            for cell in range(len(board)):
                board[cell] = random_below(state.episodes.rng, world, rules.colors)
        for move in range(rules.moves + 1):
            state.route[world, move] = 0
        _offer_picks(rules, state, world, pack(rules.layout, board, rules.colors))


@kernel
def step(rules: Rules, state: DragState, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        reward, game_over, action = 0.0, False, actions[world]
        if state.mask[world, np.uint64(action)] and _drag(rules, state, world, action):
            reward, planes = end_turn(rules, state, world)
            game_over = not _offer_picks(rules, state, world, planes) or state.turns_left[world] == 0
        finish_step(state.episodes, world, reward, game_over, rules.max_steps)
