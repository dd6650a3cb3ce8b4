"""The puzzle's curriculum: a scramble that deepens as the agent succeeds."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.curriculum import Curriculum
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import MAX_SCRAMBLE, Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles

EPISODES_PER_CHECK = 200
DEEPENING = 1.15
FAILING = 0.25  # of the pass rate. Below it the scramble steps back, since unsolved boards teach nothing.
SPARE_STEPS = 10


class PuzzleCurriculum(Curriculum[Puzzle, Puzzles]):
    def __init__(
        self,
        game: Puzzle,
        worlds: int,
        first_scramble: Annotated[
            int, Option("The depth of the first scrambles. 0 turns the curriculum off.", 0, MAX_SCRAMBLE)
        ] = 2,
        last_scramble: Annotated[
            int, Option("The depth after which the id's own starts are used.", 1, MAX_SCRAMBLE)
        ] = 150,
        pass_rate: Annotated[
            float, Option("The share of solved episodes at which the scramble deepens.", 0, 1)
        ] = 0.4,
        patience: Annotated[
            float, Option("An episode is cut after this many steps per move of its scramble.", 1, 1000)
        ] = 4.0,
        timed: Annotated[
            bool, Option("The scramble deepens steadily over the whole run, whatever the success.")
        ] = False,
    ) -> None:
        super().__init__(game, worlds)
        self._own_scramble = game.scramble
        self._last = min(last_scramble, game.scramble or MAX_SCRAMBLE)
        self._pass_rate, self._patience = pass_rate, patience
        self.levels = {"scramble": first_scramble or self._last + 1}
        self._first, self._timed = self.levels["scramble"], timed
        self._ended = self._solved = 0

    @property
    def _finished(self) -> bool:
        return self.levels["scramble"] > self._last

    def update(self, progress: float) -> None:
        if self._timed and not self._finished:
            self.levels["scramble"] = self._first + (self._last - self._first) * min(progress, 1)
        elif self._ended >= EPISODES_PER_CHECK:
            if self._solved >= self._pass_rate * self._ended and not self._finished:
                self.levels["scramble"] *= DEEPENING
            elif self._solved < FAILING * self._pass_rate * self._ended:
                self.levels["scramble"] = max(self.levels["scramble"] / DEEPENING, self._first)
            self._ended = self._solved = 0
        self.game.scramble = self._own_scramble if self._finished else int(self.levels["scramble"])

    def truncates(self, state: Puzzles) -> Array | bool:
        limit = self._patience * self.levels["scramble"] + SPARE_STEPS
        return not self._finished and state.episodes.steps >= limit

    def record(self, state: Puzzles, ended: Array) -> None:
        self._ended += int(np.count_nonzero(ended))
        self._solved += int(np.count_nonzero(state.episodes.success))
