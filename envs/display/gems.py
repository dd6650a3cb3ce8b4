"""The tiles' sprites. Each colour has a shape of its own, so nobody needs to tell the colours apart."""

import math
from collections.abc import Callable
from functools import lru_cache

import pygame

from pocket_arcade.envs.display.drawing import BACKGROUND, INK, Color, Point, blend, smooth_sprite

_CURVE_POINTS = 72


def _curve(point: Callable[[float], Point]) -> list[Point]:
    return [point(math.tau * step / _CURVE_POINTS) for step in range(_CURVE_POINTS)]


def _polygon(radii: list[float], turned: float = 0.0, lowered: float = 0.0) -> list[Point]:
    """Corners evenly spread around the centre, clockwise from the top."""
    angles = [math.tau * (corner + turned) / len(radii) for corner in range(len(radii))]
    return [(r * math.sin(a), lowered - r * math.cos(a)) for r, a in zip(radii, angles, strict=True)]


def _drop(angle: float) -> Point:
    return 1.05 * math.sin(angle) * math.sin(angle / 2) ** 0.9, -math.cos(angle)


def _heart(angle: float) -> Point:
    height = sum(size * math.cos(angle * beat) for beat, size in enumerate((13, -5, -2, -1), 1))
    return 0.95 * math.sin(angle) ** 3, -height / 16.5 - 0.12


def _clover(angle: float) -> Point:
    radius = 0.55 + 0.42 * abs(math.cos(2 * angle)) ** 0.6
    return radius * math.sin(angle), radius * math.cos(angle)


_CROSS = [
    (turned.x, turned.y)
    for quarter in range(4)
    for corner in ((-0.32, -0.32), (-0.32, -0.95), (0.32, -0.95))
    for turned in [pygame.Vector2(corner).rotate(45 + 90 * quarter)]
]
# In the order of the letters RBGLDHJP. Outlines reach about 1 from the centre, with y downward.
GEMS: tuple[tuple[Color, list[Point]], ...] = (
    ((244, 84, 84), _polygon([0.88] * _CURVE_POINTS)),
    ((72, 156, 255), _curve(_drop)),
    ((76, 206, 120), _polygon([1.12] * 3, lowered=0.22)),
    ((255, 210, 72), _polygon([1.06, 0.56] * 5, lowered=0.06)),
    ((168, 112, 246), _polygon([1.04, 0.88] * 2)),
    ((255, 136, 196), _curve(_heart)),
    ((196, 206, 222), _CROSS),
    ((150, 160, 52), _polygon([0.96] * 6)),
    ((255, 146, 56), _polygon([1.08] * 4, turned=0.5)),
    ((64, 214, 214), _curve(_clover)),
)


@lru_cache(maxsize=1024)
def gem(color: int, side: int, glow: float = 0.0) -> pygame.Surface:
    """A tile's sprite, whitened by `glow` from 0 to 1. It is shared, so copy it before changing it."""
    body, outline = blend(GEMS[color][0], INK, glow), GEMS[color][1]
    layers = (
        (blend(body, BACKGROUND, 0.45), 1.0, 0.07),
        (body, 1.0, -0.04),
        (blend(body, INK, 0.3), 0.56, -0.07),
    )

    def paint(large: pygame.Surface) -> None:
        middle = large.get_width() / 2
        for shade, scale, lowered in layers:
            corners = [
                (middle * (1 + 0.82 * x * scale), middle * (1 + 0.82 * (y * scale + lowered)))
                for x, y in outline
            ]
            pygame.draw.polygon(large, shade, corners)

    return smooth_sprite((side, side), paint)
