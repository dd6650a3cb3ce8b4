"""The curriculum of command input: a window for the counter that narrows as the agent succeeds."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.curriculum import Curriculum
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.rules import LANDED, LATEST_IMPACT, Fights
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array

ATTACKS_PER_CHECK = 300
NARROWING = 0.85
DEADLINE = 0.8  # by this share of the run, the window has narrowed to the id's own, whatever the success


class CommandCurriculum(Curriculum[Command, Fights]):
    changes_starts = False

    def __init__(
        self,
        game: Command,
        worlds: int,
        first_window: Annotated[
            int, Option("The first window, in frames. 1 turns the curriculum off.", 1, LATEST_IMPACT)
        ] = LATEST_IMPACT,
        pass_rate: Annotated[
            float, Option("The share of countered attacks at which the window narrows.", 0, 1)
        ] = 0.95,
    ) -> None:
        super().__init__(game, worlds)
        self._own_window, self._pass_rate = game.window, pass_rate
        self.levels = {"window": max(first_window, game.window)}
        self._landed = np.zeros(worlds, np.int16)
        self._attacks = self._counters = 0

    def update(self, progress: float) -> None:
        if self._attacks >= ATTACKS_PER_CHECK:
            if self._counters >= self._pass_rate * self._attacks:
                self.levels["window"] = max(self.levels["window"] * NARROWING, self._own_window)
            self._attacks = self._counters = 0
        widest = LATEST_IMPACT * (self._own_window / LATEST_IMPACT) ** min(progress / DEADLINE, 1)
        self.levels["window"] = max(min(self.levels["window"], widest), self._own_window)
        self.game.window = int(self.levels["window"])

    def record(self, state: Fights, ended: Array) -> None:
        landed = state.observation[:, LANDED]
        self._attacks += int(np.count_nonzero(landed != self._landed))
        self._counters += int(np.count_nonzero(state.episodes.reward > 0))
        self._landed = np.where(ended, 0, landed)
