"""The collision scene with no ship, for any count of balls."""

import math

import numpy as np

from pocket_arcade.envs.balls.physics import BALLS, HEIGHT, MAX_BALLS, RADIUS, WIDTH
from pocket_arcade.envs.balls.world import World
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array

ROOMY_COUNT = 500


def box_for(count: int, roomy_count: int = ROOMY_COUNT) -> tuple[float, float]:
    """The usual box for up to `roomy_count` balls. For more it grows, so that they get no denser."""
    scale = math.sqrt(max(1, count / roomy_count))
    return WIDTH * scale, HEIGHT * scale


def _directions(count: int, rng: np.random.Generator) -> Array:
    angles = rng.uniform(0, 2 * np.pi, count)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def scattered(count: int, size: tuple[float, float], rng: np.random.Generator) -> tuple[Array, Array]:
    """Positions all over the box, and velocities of 1 pixel a frame."""
    return rng.uniform(RADIUS, np.subtract(size, RADIUS), (count, 2)), _directions(count, rng)


class Scene:
    """Balls leave the centre, one a frame; or, if `filled`, are all in the box from the start."""

    def __init__(
        self, count: int = BALLS, engine: str = "compiled", seed: int | None = None, filled: bool = False
    ) -> None:
        self.count = whole_number("count", count, 1, MAX_BALLS)
        self.engine, self.size = engine, box_for(count)
        self._rng = np.random.default_rng(seed)
        self._fill(*(scattered(count, self.size, self._rng) if filled else self._newcomer()))

    def _newcomer(self) -> tuple[Array, Array]:
        return np.divide([self.size], 2), _directions(1, self._rng)

    def _fill(self, positions: Array, velocities: Array) -> None:
        self.launched = len(positions)
        self.world = World(positions, velocities, RADIUS, self.size, engine=self.engine)

    def advance(self) -> None:
        self.world.step()
        if self.launched < self.count:
            position, velocity = self._newcomer()
            self._fill(
                np.vstack([self.world.positions, position]), np.vstack([self.world.velocities, velocity])
            )
