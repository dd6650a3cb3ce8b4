"""The dodge game's shaped reward: penalties for near misses and for walls, since touches soon grow rare."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.balls.rules import TOUCH, Arenas
from pocket_arcade.envs.balls.sensors import FIRST_WALL, NEARNESS, READINGS, SIGHT
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array

BALL_ROOM, WALL_ROOM = 20.0, 40.0  # pixels


def _closeness(nearness: Array, contact: float, room: float) -> Array:
    """Summed over a world's readings: 1 at the distance of `contact`, fading to 0 with `room` to spare."""
    gaps = (1 - nearness) * SIGHT - contact
    closeness: Array = (np.clip(1 - gaps / room, 0, 1) ** 2).sum(axis=1)
    return closeness


class BallsShaping(Shaping[Balls, Arenas]):
    def __init__(
        self,
        game: Balls,
        worlds: int,
        shave_penalty: Annotated[
            float, Option("The penalty for each ball that almost touches the ship after a step.", 0, 1000)
        ] = 1.0,
        wall_penalty: Annotated[
            float, Option("The penalty for each wall that the ship rests on, where escapes are few.", 0, 1000)
        ] = 0.5,
    ) -> None:
        super().__init__(game, worlds)
        self._shave_penalty, self._wall_penalty = shave_penalty, wall_penalty

    def bonus(self, state: Arenas) -> Array:
        shaves = _closeness(state.observation[:, NEARNESS:FIRST_WALL:READINGS], TOUCH, BALL_ROOM)
        walls = _closeness(state.observation[:, FIRST_WALL:], RADIUS, WALL_ROOM)
        return -(self._shave_penalty * shaves + self._wall_penalty * walls)
