"""The game pays for progress alone, so a near miss earns almost as much as a win. Training adds a bonus."""

from typing import Annotated

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.rules import LevelState


class LevelsShaping(Shaping[Levels, LevelState]):
    def __init__(
        self,
        game: Levels,
        worlds: int,
        win_bonus: Annotated[float, Option("The bonus for passing a level.", 0, 1000)] = 0.3,
    ) -> None:
        super().__init__(game, worlds)
        self._win_bonus = win_bonus

    def bonus(self, state: LevelState) -> Array:
        return self._win_bonus * state.episodes.success
