"""The dodge game's "entities": the nearest balls, one row each."""

import numpy as np

from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.rules import Arenas, Rules
from pocket_arcade.envs.balls.sensors import SIGHT, velocity_reading
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

ROWS = 16  # about as many balls as are in sight, on average
COLUMNS = 7
IN_USE, OFFSET_X, OFFSET_Y, VELOCITY_X, VELOCITY_Y, SHIP_X, SHIP_Y = range(COLUMNS)


@kernel(inline=True)
def _find_nearest(x: float, y: float, positions: Array, nearest: Array, distances: Array) -> int:
    """Lists the balls in sight, nearest first. The lists have one spare slot. Returns how many."""
    found = 0
    for ball in range(len(positions)):
        squared = (positions[ball, 0] - x) ** 2 + (positions[ball, 1] - y) ** 2
        if squared < SIGHT**2:
            slot = found
            while slot and distances[slot - 1] > squared:
                nearest[slot], distances[slot] = nearest[slot - 1], distances[slot - 1]
                slot -= 1
            nearest[slot], distances[slot] = ball, squared
            found = min(found + 1, ROWS)
    return found


@kernel
def _write_entities(rules: Rules, state: Arenas, nearest: Array, distances: Array, out: Array) -> None:
    for world in range(len(out)):
        x, y, rows = state.ship[world, 0], state.ship[world, 1], out[world]
        positions, velocities = state.positions[world], state.velocities[world]
        found = _find_nearest(x, y, positions[: state.launched[world]], nearest, distances)
        for row in range(ROWS):
            for column in range(SHIP_X):
                rows[row, column] = 0.0
            rows[row, SHIP_X], rows[row, SHIP_Y] = 2 * x / rules.box.width - 1, 2 * y / rules.box.height - 1
        for row in range(found):
            ball = nearest[row]
            rows[row, IN_USE] = 1.0
            rows[row, OFFSET_X] = (positions[ball, 0] - x) / SIGHT
            rows[row, OFFSET_Y] = (positions[ball, 1] - y) / SIGHT
            rows[row, VELOCITY_X] = velocity_reading(velocities[ball, 0], rules.ball_speed)
            rows[row, VELOCITY_Y] = velocity_reading(velocities[ball, 1], rules.ball_speed)


class BallEntities(Observation[Balls, Arenas]):
    """Every row also holds the ship's place, so that the walls are known when no ball is in sight."""

    def __init__(self, game: Balls) -> None:
        super().__init__(game)
        self.space = unit_box(ROWS, COLUMNS)

    def write(self, state: Arenas, out: Array) -> None:
        _write_entities(self.game.rules, state, np.empty(ROWS + 1, np.int64), np.empty(ROWS + 1), out)
