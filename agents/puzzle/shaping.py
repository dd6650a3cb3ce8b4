"""The puzzle's shaped reward: a bonus for tiles that move toward their goal cells."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles


class PuzzleShaping(Shaping[Puzzle, Puzzles]):
    def __init__(
        self,
        game: Puzzle,
        worlds: int,
        manhattan_bonus: Annotated[
            float, Option("The bonus for each cell by which the Manhattan distance falls.", 0, 1000)
        ] = 1.0,
    ) -> None:
        super().__init__(game, worlds)
        self._manhattan_bonus = manhattan_bonus
        self._manhattan = np.zeros(worlds, np.int32)

    def begin(self, state: Puzzles, which: Array) -> None:
        self._manhattan[which] = state.manhattan[which]

    def bonus(self, state: Puzzles) -> Array:
        bonus: Array = self._manhattan_bonus * (self._manhattan - state.manhattan)
        self._manhattan[:] = state.manhattan
        return bonus
