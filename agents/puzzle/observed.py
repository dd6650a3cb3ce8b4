"""The puzzle's observation is its board, so its experts can answer for any observation."""

import numpy as np

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles


class PuzzlePlayer(Expert[Puzzle, Puzzles]):
    """The base of the puzzle's expert and heuristic."""

    def state_from(self, observations: Array) -> Puzzles:
        state, one = self.game.new_state(len(observations)), np.ones(1, np.bool_)
        solved = (np.roll(observations, 1, axis=1) == np.arange(observations.shape[1])).all(axis=1)
        state.observation[:] = observations
        state.episodes.terminated[:] = solved
        for world in np.flatnonzero(~solved).tolist():
            start = self.game.read_start({"board": observations[world]})
            self.game.reset(world_range(state, world, world + 1), one, start)
        return state
