"""The dodge game's "entities": the nearest balls, one row each."""

import numpy as np

from pocket_arcade.envs.balls.compiled_engine import pair_at
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.rules import Arenas, Rules, fetch_balls
from pocket_arcade.envs.balls.sensors import SIGHT, WORD, in_sight, velocity_reading
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import load_many, store_numbers
from pocket_arcade.envs.jit.intrinsics import lowest_bit
from pocket_arcade.envs.jit.kernel import kernel

ROWS = 16  # about as many balls as are in sight, on average
COLUMNS = 7
IN_USE, OFFSET_X, OFFSET_Y, VELOCITY_X, VELOCITY_Y, SHIP_X, SHIP_Y = range(COLUMNS)
LANES = 8  # distances in one vector


@kernel(inline=True)
def _list_in_sight(x: float, y: float, positions: Array, balls: Array, distances: Array) -> int:
    """Returns how many. A squared distance is kept as its bits, which sort as the number does."""
    found = 0
    for first in range(0, len(positions), WORD):
        bits = in_sight(x, y, positions, first)
        while bits:
            balls[found] = ball = first + lowest_bit(bits)
            bits &= bits - 1
            ball_x, ball_y = pair_at(positions, ball)
            distances[found] = np.float64((ball_x - x) ** 2 + (ball_y - y) ** 2).view(np.int64)
            found += 1
    return found


@kernel(inline=True)
def _rank(found: int, balls: Array, distances: Array, ranks: Array) -> None:
    """Counts the balls nearer than each, and the earlier ones as near: a sort with no branch."""
    for first in range(0, found, LANES):
        own_balls, own = load_many(balls, first, (0,)), load_many(distances, first, (0,))
        nearer = own & 0
        for other in range(found):
            nearer -= own - (own_balls > balls[other]) > distances[other]  # a comparison that holds gives -1
        store_numbers(ranks, first, nearer)


@kernel
def _write_entities(rules: Rules, state: Arenas, lists: Array, out: Array) -> None:
    balls, distances, ranks, nearest = lists[0], lists[1], lists[2], lists[3]
    for world in range(len(out)):
        x, y, rows = state.ship[world, 0], state.ship[world, 1], out[world].flat
        positions, velocities = state.positions[world], state.velocities[world]
        found = _list_in_sight(x, y, positions[: state.launched[world]], balls, distances)
        fetch_balls(state, world + 1, 0, 2)
        _rank(found, balls, distances, ranks)
        fetch_balls(state, world + 1, 1, 2)
        ship_x, ship_y = 2 * x / rules.box.width - 1, 2 * y / rules.box.height - 1
        for index in range(ROWS * COLUMNS):
            rows[index] = 0.0
        for row in range(0, ROWS * COLUMNS, COLUMNS):
            rows[row + SHIP_X], rows[row + SHIP_Y] = ship_x, ship_y
        for index in range(found):
            nearest[np.uint64(ranks[index])] = balls[index]
        for rank in range(min(found, ROWS)):
            ball, row = nearest[rank], rank * COLUMNS
            (ball_x, ball_y), (vx, vy) = pair_at(positions, ball), pair_at(velocities, ball)
            rows[row + IN_USE] = 1.0
            rows[row + OFFSET_X], rows[row + OFFSET_Y] = (ball_x - x) / SIGHT, (ball_y - y) / SIGHT
            rows[row + VELOCITY_X] = velocity_reading(vx, rules.ball_speed)
            rows[row + VELOCITY_Y] = velocity_reading(vy, rules.ball_speed)


class BallEntities(Observation[Balls, Arenas]):
    """Every row also holds the ship's place, so that the walls are known when no ball is in sight."""

    ranked = True

    def __init__(self, game: Balls) -> None:
        super().__init__(game)
        self.space = unit_box(ROWS, COLUMNS)

    def write(self, state: Arenas, out: Array) -> None:
        _write_entities(self.game.rules, state, np.empty((4, self.game.balls + LANES), np.int64), out)
