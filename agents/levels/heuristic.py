"""A greedy rule that looks at a swap's first wave alone, as a person does at a glance."""

import numpy as np

from pocket_arcade.agents.levels.observed import LevelsPlayer
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import as_int, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    CELLS,
    PIECE,
    copy_position,
    goals_left,
    planes_of,
    specials_in,
)
from pocket_arcade.envs.levels.clearing import clear_wave
from pocket_arcade.envs.levels.rules import LevelState

SPECIAL_WORTH = 2.0  # in units of a goal
TILE_WORTH = 0.1
WIN_WORTH = 1000.0


@kernel
def first_wave_score(
    board: Array, counters: Array, action: int, trial: Array, trial_counters: Array
) -> float:
    """Counts progress, special tiles kept and tiles cleared. Lower swaps win ties. `trial` is scratch."""
    copy_position(board, counters, trial, trial_counters)
    tiles, left = clear_wave(trial, trial_counters, action), goals_left(trial_counters)
    specials = as_int(count(specials_in(planes_of(trial[PIECE]))))
    score = (
        goals_left(counters) - left + SPECIAL_WORTH * specials + TILE_WORTH * (tiles + action % CELLS / CELLS)
    )
    return score + WIN_WORTH * (left == 0)


@kernel
def greedy_swap(board: Array, counters: Array, mask: Array, trial: Array, trial_counters: Array) -> int:
    best, best_score = 0, -1.0
    for action in range(ACTIONS):
        if mask[action]:
            score = first_wave_score(board, counters, action, trial, trial_counters)
            if score > best_score:
                best, best_score = action, score
    return best


@kernel
def _choose(state: LevelState, trial: Array, trial_counters: Array, actions: Array) -> None:
    for world in range(len(actions)):
        if not state.episodes.terminated[world]:
            board, counters = state.board[world], state.counters[world]
            actions[world] = greedy_swap(board, counters, state.mask[world], trial, trial_counters)


class LevelsHeuristic(LevelsPlayer):
    """Takes the swap whose first wave scores best."""

    def actions(self, state: LevelState) -> Array:
        actions, scratch = np.zeros(len(state.board), np.int64), self.game.new_state(1)
        _choose(state, scratch.board[0], scratch.counters[0], actions)
        return actions
