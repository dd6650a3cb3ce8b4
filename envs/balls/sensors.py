"""What the ship sees: the nearest ball in each of 16 sectors, and the four walls."""

import numpy as np

from pocket_arcade.envs.balls.physics import Box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

SIGHT = 100.0  # pixels from the ship's centre
SPEED_RANGE = 4.0  # the velocity that reads as 1, in launch speeds
SECTORS, WALLS = 16, 4  # both run clockwise from up
NEARNESS, SIDE, VELOCITY_X, VELOCITY_Y = range(4)
READINGS = 4  # of a sector
FIRST_WALL = SECTORS * READINGS
OBSERVATION_SIZE = FIRST_WALL + WALLS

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
    return (-sector if dx < 0 else sector) % SECTORS


@kernel(inline=True)
def _clipped(reading: float) -> float:
    return min(max(reading, -1.0), 1.0)


@kernel(inline=True)
def velocity_reading(velocity: float, ball_speed: float) -> float:
    return _clipped(velocity / (SPEED_RANGE * ball_speed))


@kernel
def sense(seen: Array, ship: Array, positions: Array, velocities: Array, box: Box, ball_speed: float) -> None:
    """Fills one world's observation. An empty sector reads as zeros."""
    x, y = ship[0], ship[1]
    for index in range(FIRST_WALL):
        seen[index] = 0.0
    for wall, gap in enumerate((y, box.width - x, box.height - y, x)):
        seen[FIRST_WALL + wall] = max(0.0, 1 - gap / SIGHT)
    for ball in range(len(positions)):
        dx, dy = positions[ball, 0] - x, positions[ball, 1] - y
        if dx * dx + dy * dy >= SIGHT**2:
            continue
        distance, sector = np.sqrt(dx * dx + dy * dy), _sector(dx, dy)
        first = sector * READINGS
        if 1 - distance / SIGHT > seen[first + NEARNESS]:
            across = SECTOR_AXES[sector, 0] * dy - SECTOR_AXES[sector, 1] * dx
            seen[first + NEARNESS] = 1 - distance / SIGHT
            seen[first + SIDE] = _clipped(across / (distance * EDGE_SINE)) if distance else 0.0
            seen[first + VELOCITY_X] = velocity_reading(velocities[ball, 0], ball_speed)
            seen[first + VELOCITY_Y] = velocity_reading(velocities[ball, 1], ball_speed)
