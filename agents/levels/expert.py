"""The expert plays each legal swap out a few moves, over refills that it makes up itself."""

import zlib

import numpy as np

from pocket_arcade.agents.levels.heuristic import greedy_swap
from pocket_arcade.agents.levels.observed import LevelsPlayer
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import as_int, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    BOMB,
    CELLS,
    COLOR_BOMB,
    CRATE_GOAL,
    HOLE,
    ICE_GOAL,
    MAX_COLORS,
    MOVES_LEFT,
    PIECE,
    ZERO,
    copy_position,
    goals_left,
    holding,
    planes_of,
    specials_in,
)
from pocket_arcade.envs.levels.rules import LevelState, play_move

ROLLOUTS_PER_ROUND = 48
DEPTH = 3  # moves in a rollout: the swap, and then the heuristic's
# What things are worth, in moves.
TILE_COST, ICE_COST, CRATE_COST, BLOCKING_COST = 0.35, 0.3, 0.4, 0.1
SPECIAL_WORTH, BOMB_EXTRA, COLOR_BOMB_EXTRA = 0.7, 0.0, 1.2
UNFINISHED_COST = 1.5


@kernel
def _worth(board: Array, counters: Array) -> float:
    """The moves left, less a rough guess at those that the goals still need."""
    if not goals_left(counters):
        return float(counters[MOVES_LEFT])
    squares = (ICE_COST * counters[ICE_GOAL]) ** 2 + (CRATE_COST * counters[CRATE_GOAL]) ** 2
    for color in range(MAX_COLORS):
        squares += (TILE_COST * counters[color]) ** 2  # goals advance together, so the largest counts most
    crates = 0
    for cell in range(CELLS):
        crates += max(board[PIECE, cell] - HOLE, 0)
    needed: float = UNFINISHED_COST + squares**0.5
    if not counters[MOVES_LEFT]:
        return -2 * UNFINISHED_COST - needed
    pieces = planes_of(board[PIECE])
    held = SPECIAL_WORTH * as_int(count(specials_in(pieces))) + BOMB_EXTRA * as_int(
        count(holding(pieces, BOMB))
    )
    held += COLOR_BOMB_EXTRA * as_int(count(holding(pieces, COLOR_BOMB)))
    return float(counters[MOVES_LEFT] - needed - BLOCKING_COST * crates + min(held, 0.7 * needed))


@kernel
def _roll_out(
    start: Array, start_counters: Array, swaps: Array, seeds: Array, scratch: LevelState, totals: Array
) -> None:
    """Adds each swap's worth over the same seeds, so that luck cancels where it can."""
    board, counters, mask, rng = scratch.board[0], scratch.counters[0], scratch.mask[0], scratch.episodes.rng
    for index in range(len(swaps)):
        for seed in seeds:
            copy_position(start, start_counters, board, counters)
            rng[0], action = mix(seed), swaps[index]
            for move in range(DEPTH):
                if move:
                    action = greedy_swap(board, counters, mask, scratch.board[1], scratch.counters[1])
                play_move(board, counters, mask, action, rng, ZERO)
                if not (counters[MOVES_LEFT] and goals_left(counters)):
                    break
            totals[index] += _worth(board, counters)


class LevelsExpert(LevelsPlayer):
    """Successive halving: a round shares its rollouts among the swaps left, and drops the worse half."""

    def actions(self, state: LevelState) -> Array:
        actions, scratch = np.zeros(len(state.board), np.int64), self.game.new_state(2)
        for world in np.flatnonzero(~(state.episodes.terminated | state.episodes.truncated)).tolist():
            board, swaps = state.board[world], np.flatnonzero(state.mask[world])
            totals, seed = np.zeros(len(swaps)), zlib.crc32(board)  # so a position always gets one answer
            while len(swaps) > 1:
                seeds = np.arange(
                    seed, seed := seed + max(2, ROLLOUTS_PER_ROUND // len(swaps)), dtype=np.uint64
                )
                _roll_out(board, state.counters[world], swaps, seeds, scratch, totals)
                kept = np.argsort(-totals, kind="stable")[: (len(swaps) + 1) // 2]
                swaps, totals = swaps[kept], totals[kept]
            actions[world] = swaps[0]
        return actions
