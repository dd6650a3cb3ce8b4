"""For the puzzle: a scramble that deepens as the agent succeeds, and a bonus for tiles moved toward home."""

from dataclasses import dataclass

import numpy as np

from pocket_arcade.agents.shaping import Aids
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import MAX_SCRAMBLE, Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles
from pocket_arcade.train.runs.settings import setting

EPISODES_PER_CHECK = 200
DEEPENING = 1.15
SPARE_STEPS = 10


@dataclass(frozen=True)
class Settings:
    first_scramble: int = setting(4, 0, MAX_SCRAMBLE)  # 0 turns the curriculum off
    last_scramble: int = setting(80, 1, MAX_SCRAMBLE)  # past it come the id's own starts
    pass_rate: float = setting(0.7)  # the share of solved episodes at which the scramble deepens
    patience: float = setting(3.0, 1, 1000)  # a scrambled episode is cut after this many steps a move
    manhattan_bonus: float = setting(1.0, 0, 1000)  # for each cell that a tile comes nearer home


class PuzzleAids(Aids[Puzzle, Puzzles]):
    settings_class = Settings
    settings: Settings

    def __init__(self, game: Puzzle, settings: Settings, worlds: int) -> None:
        super().__init__(game, settings, worlds)
        self._own_scramble = game.scramble
        self._last = min(settings.last_scramble, game.scramble or MAX_SCRAMBLE)
        self.curriculum = {"scramble": settings.first_scramble or self._last + 1}
        self._manhattan = np.zeros(worlds, np.int32)
        self._ended = self._solved = 0

    def before_round(self, progress: float) -> None:
        if self._ended >= EPISODES_PER_CHECK:
            if self._solved >= self.settings.pass_rate * self._ended and not self._graduated():
                self.curriculum["scramble"] *= DEEPENING
            self._ended = self._solved = 0
        self.game.scramble = self._own_scramble if self._graduated() else int(self.curriculum["scramble"])

    def _graduated(self) -> bool:
        return self.curriculum["scramble"] > self._last

    def after_reset(self, state: Puzzles, which: Array) -> None:
        self._manhattan[:] = state.manhattan

    def after_step(self, state: Puzzles, actions: Array) -> None:
        episodes = state.episodes
        episodes.reward[:] += self.settings.manhattan_bonus * (self._manhattan - state.manhattan)
        self._manhattan[:] = state.manhattan
        if not self._graduated():
            episodes.truncated[:] |= (
                episodes.steps >= self.settings.patience * self.curriculum["scramble"] + SPARE_STEPS
            )
        self._ended += int(np.count_nonzero(episodes.terminated | episodes.truncated))
        self._solved += int(np.count_nonzero(episodes.success))
