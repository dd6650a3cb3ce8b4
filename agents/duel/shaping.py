"""For Duel: a zero-sum bonus for damage, since a round's result comes hundreds of steps after its hits."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import HEALTH
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import Rounds


class DuelShaping(Shaping[Duel, Rounds]):
    def __init__(
        self,
        game: Duel,
        worlds: int,
        damage_bonus: Annotated[
            float,
            Option("The bonus for a whole health bar of damage dealt, and its cost when taken.", 0, 1000),
        ] = 4.0,
    ) -> None:
        super().__init__(game, worlds)
        self._worth = damage_bonus / game.data.round.health
        self._leads = np.zeros(worlds, np.int16)

    def begin(self, state: Rounds, which: Array) -> None:
        self._leads[which] = 0

    def bonus(self, state: Rounds) -> Array:
        earlier, self._leads = self._leads, state.fighters[:, 0, HEALTH] - state.fighters[:, 1, HEALTH]
        bonus: Array = self._worth * (self._leads - earlier)
        return bonus
