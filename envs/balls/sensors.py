"""What the ship sees: the nearest ball in each of 16 sectors, and the four walls."""

import numpy as np

from pocket_arcade.envs.balls.compiled_engine import pair_at
from pocket_arcade.envs.balls.physics import Box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.intrinsics import lowest_bit, stack_words
from pocket_arcade.envs.jit.kernel import kernel

SIGHT = 100.0  # pixels from the ship's centre
SPEED_RANGE = 4.0  # the velocity that reads as 1, in launch speeds
SECTORS, WALLS = 16, 4  # both run clockwise from up
NEARNESS, SIDE, VELOCITY_X, VELOCITY_Y = range(4)
READINGS = 4  # of a sector
FIRST_WALL = SECTORS * READINGS
OBSERVATION_SIZE = FIRST_WALL + WALLS
WORD = 64
_SLOTS = SECTORS + 1  # the last takes the balls that are not the nearest

_ANGLES = np.arange(SECTORS) * 2 * np.pi / SECTORS
SECTOR_AXES = np.stack([np.sin(_ANGLES), -np.cos(_ANGLES)], axis=1)
EDGE_SINE = float(np.sin(np.pi / SECTORS))
_EDGE_SLOPES = np.tan(_ANGLES[: SECTORS // 4] + np.pi / SECTORS)


def observation_bounds() -> tuple[Array, Array]:
    low = np.full(OBSERVATION_SIZE, -1, np.float32)
    low[NEARNESS:FIRST_WALL:READINGS] = low[FIRST_WALL:] = 0
    return low, np.ones_like(low)


@kernel(inline=True)
def _sector(dx: float, dy: float) -> int:
    """Counts the edges passed within a quadrant, then mirrors: several times as fast as an arctangent."""
    sector = 0
    for edge in range(len(_EDGE_SLOPES)):
        sector += abs(dx) > _EDGE_SLOPES[edge] * abs(dy)
    sector = SECTORS // 2 - sector if dy > 0 else sector
    return (-sector if dx < 0 else sector) & (SECTORS - 1)


@kernel(inline=True)
def _clipped(reading: float) -> float:
    return min(max(reading, -1.0), 1.0)


@kernel(inline=True)
def velocity_reading(velocity: float, ball_speed: float) -> float:
    return _clipped(velocity / (SPEED_RANGE * ball_speed))


@kernel(inline=True)
def in_sight(x: float, y: float, positions: Array, first: int) -> int:
    """A bit for each of the WORD balls from `first` on."""
    bits = 0
    for ball in range(min(len(positions) - first, WORD)):
        ball_x, ball_y = pair_at(positions, first + ball)
        bits |= int((ball_x - x) ** 2 + (ball_y - y) ** 2 < SIGHT**2) << ball
    return bits


@kernel
def sense(seen: Array, ship: Array, positions: Array, velocities: Array, box: Box, ball_speed: float) -> None:
    """Fills one world's observation. An empty sector reads as zeros."""
    x, y = ship[0], ship[1]
    for index in range(FIRST_WALL):
        seen[index] = 0.0
    for wall, gap in enumerate((y, box.width - x, box.height - y, x)):
        seen[FIRST_WALL + wall] = max(0.0, 1 - gap / SIGHT)
    # First each sector's nearest ball, with no branch that depends on a ball; then the readings of those.
    nearest, filled = stack_words(_SLOTS), 0
    for first in range(0, len(positions), WORD):
        bits = in_sight(x, y, positions, first)
        while bits:
            ball = first + lowest_bit(bits)
            bits &= bits - 1
            ball_x, ball_y = pair_at(positions, ball)
            dx, dy = ball_x - x, ball_y - y
            sector, nearness = _sector(dx, dy), 1 - np.sqrt(dx * dx + dy * dy) / SIGHT
            place = sector * READINGS + NEARNESS
            is_nearer = nearness > seen[place]
            nearest[sector if is_nearer else SECTORS] = ball
            seen[place] = max(seen[place], np.float32(nearness))
            filled |= int(is_nearer) << sector
    while filled:
        sector = lowest_bit(filled)
        filled &= filled - 1
        ball, readings = int(np.int64(nearest[sector])), seen[sector * READINGS :]
        (ball_x, ball_y), (vx, vy) = pair_at(positions, ball), pair_at(velocities, ball)
        dx, dy = ball_x - x, ball_y - y
        distance, across = (
            np.sqrt(dx * dx + dy * dy),
            SECTOR_AXES[sector, 0] * dy - SECTOR_AXES[sector, 1] * dx,
        )
        readings[SIDE] = _clipped(across / (distance * EDGE_SINE)) if distance else 0.0
        readings[VELOCITY_X] = velocity_reading(vx, ball_speed)
        readings[VELOCITY_Y] = velocity_reading(vy, ball_speed)
