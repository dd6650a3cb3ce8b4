"""For command input: a window that narrows with success, and a bonus for the part of the counter entered."""

from dataclasses import dataclass

import numpy as np

from pocket_arcade.agents.shaping import Aids
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.matcher import FIRST, FRAMES, LAST, MOVE, NO_MOVE, TIMER
from pocket_arcade.envs.command.rules import ATTACK, COUNTERED, LANDED, LATEST_IMPACT, SCENE, Fights
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.settings import setting

ATTACKS_PER_CHECK = 300
NARROWING = 0.85


@dataclass(frozen=True)
class Settings:
    first_window: int = setting(LATEST_IMPACT, 1, LATEST_IMPACT)  # 1 turns the curriculum off
    pass_rate: float = setting(0.7)  # the share of attacks countered at which the window narrows
    step_bonus: float = setting(0.1, 0, 1000)  # for each direction of the counter that is in
    charge_bonus: float = setting(1.0, 0, 1000)  # for a full charge
    miss_penalty: float = setting(0.1, 0, 1000)  # for a move that counters nothing


class CommandAids(Aids[Command, Fights]):
    settings_class = Settings
    settings: Settings

    def __init__(self, game: Command, settings: Settings, worlds: int) -> None:
        super().__init__(game, settings, worlds)
        self._own_window = game.window
        self.curriculum = {"window": max(settings.first_window, game.window)}
        matcher = game.rules.matcher
        self._timers = len(matcher.survives_button)
        # [attack, column of the memory]: the bonus for having got that far.
        self._worth = np.zeros((game.rules.kinds, matcher.pad), np.float32)
        for move, first, last in matcher.routes[:, [MOVE, FIRST, LAST]].tolist():
            self._worth[move, first : last + 1] = settings.step_bonus * np.arange(1, last - first + 2)
            for column, charge in enumerate(matcher.charges, self._timers):
                if charge[TIMER] == first:
                    self._worth[move, first : last + 1] += settings.charge_bonus
                    self._worth[move, column] = settings.charge_bonus / charge[FRAMES]
        self._earned = np.zeros(worlds, np.float32)
        self._landed = np.zeros(worlds, np.int16)
        self._attacks = self._counters = 0

    def before_round(self, progress: float) -> None:
        if self._attacks >= ATTACKS_PER_CHECK:
            if self._counters >= self.settings.pass_rate * self._attacks:
                self.curriculum["window"] = max(self.curriculum["window"] * NARROWING, self._own_window)
            self._attacks = self._counters = 0
        self.game.window = int(self.curriculum["window"])

    def after_reset(self, state: Fights, which: Array) -> None:
        self._earned[which] = self._landed[which] = 0

    def after_step(self, state: Fights, actions: Array) -> None:
        scene, reward = state.observation, state.episodes.reward
        scored, landed = reward > 0, scene[:, LANDED] != self._landed
        self._attacks += int(np.count_nonzero(landed))
        self._counters += int(np.count_nonzero(scored))
        memory = (scene[:, SCENE:] if self.game.rules.history else state.hidden)[
            :, : self._worth.shape[1]
        ].copy()
        memory[:, : self._timers] = memory[:, : self._timers] > 0
        earned = (self._worth[scene[:, ATTACK]] * memory).max(axis=1) * (scene[:, COUNTERED] == 0)
        # Only an attack's furthest progress pays, so starting the motion over earns nothing.
        self._earned[landed] = earned[landed]
        reward += np.maximum(earned - self._earned, 0)
        reward -= self.settings.miss_penalty * ((state.move != NO_MOVE) & ~scored)
        self._earned, self._landed = np.maximum(earned, self._earned), scene[:, LANDED].copy()
