"""What a network sees of the dodge game: for each heading, how closely the balls in sight would pass.

It is worked out from the observation alone, as if those balls flew straight on and never met each other.
"""

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.agents.balls.network import BallSet, HeadingScorer
from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.balls.rules import FRAMES_PER_STEP, HEADINGS, TOUCH, Rules, ship_velocity
from pocket_arcade.envs.balls.sensors import (
    EDGE_SINE,
    FIRST_WALL,
    NEARNESS,
    READINGS,
    SECTOR_AXES,
    SECTORS,
    SIDE,
    SIGHT,
    SPEED_RANGE,
    VELOCITY_X,
)
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

TIMES = np.array([0.0, 4, 8, 16, 28, 44])  # frames from now; a span lies between each and the next
SPANS = len(TIMES) - 1
WALL_TIMES = (1, 4)  # indices into TIMES
GRAZE, ROOM = 3.0, 30.0  # a gap is read twice: finely up to the first, and coarsely up to the second
UNSEEN = 1e6  # the distance to a wall that is out of sight
# Two readings a span with the heading held, and for each later span if it is held for one step alone;
# the nearer and the farther wall at two times; and whether the heading is to stay.
PER_HEADING = 2 * SPANS + 2 * (SPANS - 1) + 2 * len(WALL_TIMES) + 1


@kernel(inline=True)
def _read_walls(seen: Array, bounds: Array) -> None:
    """`bounds[axis]`: the lowest and highest offsets from the ship at which a centre can lie."""
    for wall, (axis, end) in enumerate(((1, 0), (0, 1), (1, 1), (0, 0))):
        nearness = seen[FIRST_WALL + wall]
        gap = (1 - nearness) * SIGHT - RADIUS if nearness > 0 else UNSEEN
        bounds[axis, end] = gap if end else -gap


@kernel(inline=True)
def _read_tracks(rules: Rules, seen: Array, bounds: Array, tracks: Array) -> int:
    """`tracks[time, axis, ball]`: the offsets of the balls in sight, with bounces. Returns how many."""
    balls = 0
    for sector in range(SECTORS):
        readings = seen[sector * READINGS :]
        if readings[NEARNESS] == 0:
            continue
        distance, across = (1 - readings[NEARNESS]) * SIGHT, readings[SIDE] * EDGE_SINE
        along, axis_x, axis_y = np.sqrt(1 - across**2), SECTOR_AXES[sector, 0], SECTOR_AXES[sector, 1]
        for axis, part in enumerate((along * axis_x - across * axis_y, along * axis_y + across * axis_x)):
            speed = readings[VELOCITY_X + axis] * SPEED_RANGE * rules.ball_speed
            for time in range(len(TIMES)):
                place = distance * part + speed * TIMES[time]
                tracks[time, axis, balls] = 2 * min(max(place, bounds[axis, 0]), bounds[axis, 1]) - place
        balls += 1
    return balls


@kernel(inline=True)
def _flown(velocity: tuple[float, float], frames: float, bounds: Array) -> tuple[float, float]:
    x = min(max(velocity[0] * frames, bounds[0, 0]), bounds[0, 1])
    return x, min(max(velocity[1] * frames, bounds[1, 0]), bounds[1, 1])


@kernel(inline=True)
def _closest_gap(
    tracks: Array, balls: int, span: int, start: tuple[float, float], end: tuple[float, float]
) -> float:
    """Between the ship's edge and any ball's, while the ship goes from `start` to `end`."""
    closest = UNSEEN
    for ball in range(balls):
        x, y = tracks[span, 0, ball] - start[0], tracks[span, 1, ball] - start[1]
        dx, dy = tracks[span + 1, 0, ball] - end[0] - x, tracks[span + 1, 1, ball] - end[1] - y
        share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
        closest = min(closest, (x + share * dx) ** 2 + (y + share * dy) ** 2)
    return float(np.sqrt(closest)) - TOUCH


@kernel(inline=True)
def _describe(velocity: tuple[float, float], tracks: Array, balls: int, bounds: Array, inputs: Array) -> None:
    column = 0
    for held, first_span in ((TIMES[-1], 0), (float(FRAMES_PER_STEP), 1)):
        for span in range(first_span, SPANS):
            start = _flown(velocity, min(TIMES[span], held), bounds)
            gap = _closest_gap(
                tracks, balls, span, start, _flown(velocity, min(TIMES[span + 1], held), bounds)
            )
            inputs[column] = min(max(1 - gap / GRAZE, 0.0), 1.0)
            inputs[column + 1] = max(1 - gap / ROOM, 0.0)
            column += 2
    for time in WALL_TIMES:
        x, y = _flown(velocity, TIMES[time], bounds)
        gaps = min(x - bounds[0, 0], bounds[0, 1] - x), min(y - bounds[1, 0], bounds[1, 1] - y)
        inputs[column] = max(1 - min(gaps) / SIGHT, 0.0)
        inputs[column + 1] = max(1 - max(gaps) / SIGHT, 0.0)
        column += 2
    inputs[column] = velocity[0] == 0 and velocity[1] == 0


@kernel
def _encode(rules: Rules, observations: Array, bounds: Array, tracks: Array, inputs: Array) -> None:
    for world, seen in enumerate(observations):
        _read_walls(seen, bounds)
        balls = _read_tracks(rules, seen, bounds, tracks)
        for heading in range(len(HEADINGS)):
            _describe(ship_velocity(rules, HEADINGS[heading]), tracks, balls, bounds, inputs[world, heading])


class BallsFeatures(Features[Balls]):
    def __init__(self, game: Balls) -> None:
        super().__init__(game)
        self.size = len(HEADINGS) * PER_HEADING

    def inputs(self, observations: Array, previous: Array) -> Array:
        inputs = np.empty((len(observations), len(HEADINGS), PER_HEADING), np.float32)
        seen = np.require(observations, np.float32, ["C", "W"])
        _encode(self.game.rules, seen, np.empty((2, 2)), np.empty((len(TIMES), 2, SECTORS)), inputs)
        return inputs.reshape(len(observations), self.size)

    def network(self, layers: list[int]) -> Network:
        return HeadingScorer(PER_HEADING, layers)

    def raw_network(self, observation: str, layers: list[int]) -> Network | None:
        return BallSet(layers, self.choices + 1) if observation == "entities" else None
