"""The dodge game's networks: one for the designed features, and one for "entities"."""

import numpy as np

from pocket_arcade.agents.networks.layers import (
    Head,
    Network,
    Sequential,
    Values,
    as_array,
    hidden_layers,
    join,
    like,
    mlp,
)
from pocket_arcade.envs.balls.observations import COLUMNS, IN_USE, OFFSET_X, SHIP_X, VELOCITY_X

NEAREST_BALLS = 4
WINDOW = 0.5  # a ball's weight fades to 0 at this offset
EDGES = np.array(
    [0.25, 0.14] * 2, np.float32
)  # a wall is felt within this much of the ship's x or y: 40 pixels
PER_BALL = 5  # its direction, velocity and distance
PER_SHIP = 6  # its place, and the nearness of each wall


class HeadingScorer(Network):
    """A score for each heading, then the state's value, which it reads from the headings taken together.

    One small network judges every heading, so what it learns of one holds for all, however the scene turns.
    """

    def __init__(self, per_heading: int, layers: list[int]) -> None:
        self._per_heading = per_heading
        units = [per_heading, *layers][-1]
        self.judge = Sequential(*hidden_layers(per_heading, layers))
        self.score = Head(units, 1)
        self.value = mlp(units, [units], 1)

    def __call__(self, inputs: Values) -> Values:
        judged = self.judge(inputs.reshape(len(inputs), -1, self._per_heading))
        return join(self.score(judged)[..., 0], self.value(judged.mean(axis=1)))


class BallSet(Network):
    """A deep set: one MLP reads each of the nearest balls, and nearer ones count for more in the sum.

    The last of `layers` reads that sum. Unweighted, far balls drown the near ones, and little is learned.
    """

    def __init__(self, layers: list[int], outputs: int) -> None:
        each = layers[:-1] or layers
        self.each_ball = Sequential(*hidden_layers(PER_BALL, each))
        self.together = mlp(each[-1] + PER_SHIP, layers[-1:], outputs)
        self.direct = Head(each[-1] + PER_SHIP, outputs)

    def __call__(self, inputs: Values) -> Values:
        rows = as_array(inputs).reshape(len(inputs), -1, COLUMNS)
        balls, ship = rows[:, :NEAREST_BALLS], rows[:, 0, SHIP_X:]
        offsets, velocities = balls[..., OFFSET_X:VELOCITY_X], balls[..., VELOCITY_X:SHIP_X]
        distances = np.hypot(offsets[..., :1], offsets[..., 1:])
        scaled = join(offsets / (distances + 1e-6), 3 * velocities, 10 * distances - 2)  # each to about 1
        weights = balls[..., IN_USE, None] * np.maximum(1 - distances / WINDOW, 0)
        read = self.each_ball(like(inputs, scaled).reshape(-1, PER_BALL)).reshape(*balls.shape[:2], -1)
        walls = np.maximum(1 - (1 - join(ship, -ship)) / EDGES, 0)
        summary = join((read * like(inputs, weights)).sum(axis=1), like(inputs, join(ship, walls)))
        return self.together(summary) + self.direct(summary)
