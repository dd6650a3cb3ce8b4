"""For the dodge game: penalties for close shaves and for hugging walls, since touches soon grow rare."""

from dataclasses import dataclass

import numpy as np

from pocket_arcade.agents.shaping import Aids
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.balls.rules import TOUCH, Arenas
from pocket_arcade.envs.balls.sensors import FIRST_WALL, NEARNESS, READINGS, SIGHT
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.settings import setting

BALL_ROOM, WALL_ROOM = 20.0, 40.0  # pixels


@dataclass(frozen=True)
class Settings:
    shave_penalty: float = setting(1.0, 0, 1000)  # for each ball that all but touches the ship after a step
    wall_penalty: float = setting(0.5, 0, 1000)  # for each wall that it rests on, where escapes are few


def _closeness(nearness: Array, contact: float, room: float) -> Array:
    """Summed over a world's readings: 1 at the distance of `contact`, fading to 0 with `room` to spare."""
    gaps = (1 - nearness) * SIGHT - contact
    closeness: Array = (np.clip(1 - gaps / room, 0, 1) ** 2).sum(axis=1)
    return closeness


class BallsAids(Aids[Balls, Arenas]):
    settings_class = Settings
    settings: Settings

    def after_step(self, state: Arenas, actions: Array) -> None:
        shaves = _closeness(state.observation[:, NEARNESS:FIRST_WALL:READINGS], TOUCH, BALL_ROOM)
        walls = _closeness(state.observation[:, FIRST_WALL:], RADIUS, WALL_ROOM)
        state.episodes.reward[:] -= self.settings.shave_penalty * shaves + self.settings.wall_penalty * walls
