"""The shaped reward of command input: a bonus for the part of the counter that has been entered."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.matcher import FIRST, FRAMES, LAST, MOVE, NO_MOVE, TIMER
from pocket_arcade.envs.command.rules import COUNTERED, LANDED, SCENE, Fights
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array


class CommandShaping(Shaping[Command, Fights]):
    def __init__(
        self,
        game: Command,
        worlds: int,
        step_bonus: Annotated[
            float, Option("The bonus for each direction of the counter that is entered.", 0, 1000)
        ] = 0.1,
        charge_bonus: Annotated[float, Option("The bonus for a full charge.", 0, 1000)] = 1.0,
        miss_penalty: Annotated[
            float, Option("The penalty for a move that counters nothing.", 0, 1000)
        ] = 0.1,
    ) -> None:
        super().__init__(game, worlds)
        matcher = game.rules.matcher
        self._timers, self._miss_penalty = len(matcher.survives_button), miss_penalty
        # [attack, column of the memory]: the bonus for having got that far.
        self._worth = np.zeros((game.rules.kinds, matcher.pad), np.float32)
        for move, first, last in matcher.routes[:, [MOVE, FIRST, LAST]].tolist():
            self._worth[move, first : last + 1] = step_bonus * np.arange(1, last - first + 2)
            for column, charge in enumerate(matcher.charges, self._timers):
                if charge[TIMER] == first:
                    # The steps after a charge add nothing: a bonus would tempt an agent to spend it early.
                    self._worth[move, first : last + 1] = charge_bonus + step_bonus
                    self._worth[move, column] = charge_bonus / charge[FRAMES]
        self._paid = np.zeros(worlds, np.float32)
        self._landed = np.zeros(worlds, np.int16)

    def begin(self, state: Fights, which: Array) -> None:
        self._paid[which] = self._landed[which] = 0

    def _earned(self, state: Fights) -> Array:
        scene = state.observation
        memory = scene[:, SCENE:] if self.game.rules.history else state.hidden
        memory = memory[:, : self._worth.shape[1]].copy()
        memory[:, : self._timers] = memory[:, : self._timers] > 0
        earned: Array = (self._worth[self.game.attacks(state)] * memory).max(axis=1) * (
            scene[:, COUNTERED] == 0
        )
        return earned

    def bonus(self, state: Fights) -> Array:
        earned, landed = self._earned(state), state.observation[:, LANDED].copy()
        # Only an attack's furthest progress pays, so starting the motion over earns nothing.
        paid = np.where(landed != self._landed, earned, self._paid)
        self._paid, self._landed = np.maximum(earned, paid), landed
        missed = (state.move != NO_MOVE) & (state.episodes.reward <= 0)
        bonus: Array = self._paid - paid - self._miss_penalty * missed
        return bonus
