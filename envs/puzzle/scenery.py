"""The two pictures drawn in code: a balloon over a lake by day, and the same lake under fireworks."""

import math
import random
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pygame

from pocket_arcade.envs.display.drawing import Color, Point, blend, new_surface

SIDE = 1152  # in pixels; the scene's own coordinates run from 0 to 1
SHORE = 0.74
SNOW_LINE = 0.53
FAR_RIDGE = ((0, 0.56), (0.13, 0.44), (0.27, 0.6), (0.42, 0.66), (0.6, 0.56), (0.76, 0.41), (1, 0.62))
NEAR_RIDGE = ((0, 0.65), (0.1, 0.6), (0.36, 0.73), (0.56, 0.72), (0.9, 0.59), (1, 0.63))
PINES = ((0.05, 0.93, 0.3), (0.15, 0.95, 0.21), (0.23, 0.98, 0.15), (0.87, 0.98, 0.16), (0.96, 0.96, 0.25))
CREAM, CORAL, GOLD, TEAL, PINK = (
    (255, 244, 222),
    (240, 84, 84),
    (255, 200, 87),
    (84, 226, 214),
    (255, 120, 180),
)


class Light(NamedTuple):
    sky: tuple[Color, Color, Color]  # from the zenith down to the horizon
    glow: Color
    far: Color
    near: Color
    water: Color
    land: Color


DAY = Light(
    sky=((58, 124, 222), (226, 168, 206), (255, 208, 132)),
    glow=(255, 244, 200),
    far=(126, 110, 190),
    near=(76, 80, 156),
    water=(46, 156, 184),
    land=(18, 78, 88),
)
NIGHT = Light(
    sky=((14, 14, 52), (48, 32, 96), (122, 62, 140)),
    glow=(250, 236, 200),
    far=(58, 50, 116),
    near=(34, 32, 84),
    water=(30, 40, 100),
    land=(8, 12, 36),
)


@cache
def day() -> pygame.Surface:
    canvas = new_surface((SIDE, SIDE))
    _sky(canvas, DAY, centre=(0.42, 0.6))
    _disc(canvas, DAY.glow, (0.42, 0.6), 0.105)
    for centre, width in (((0.16, 0.17), 0.2), ((0.88, 0.3), 0.16), ((0.3, 0.33), 0.12)):
        _cloud(canvas, centre, width)
    _land(canvas, DAY)
    _balloon(canvas, (0.61, 0.2), 0.145, CORAL)
    _balloon(canvas, (0.89, 0.1), 0.045, GOLD)
    return canvas


@cache
def night() -> pygame.Surface:
    canvas = new_surface((SIDE, SIDE))
    _sky(canvas, NIGHT, centre=(0.42, 0.6))
    chance = random.Random(0)
    for _ in range(70):
        _disc(canvas, CREAM, (chance.random(), chance.random() * 0.55), chance.uniform(0.0012, 0.0035))
    _disc(canvas, NIGHT.glow, (0.42, 0.6), 0.07)
    _firework(canvas, (0.6, 0.22), 0.19, GOLD)
    _firework(canvas, (0.22, 0.2), 0.135, PINK)
    _firework(canvas, (0.89, 0.34), 0.085, TEAL)
    _land(canvas, NIGHT)
    return canvas


def _shape(canvas: pygame.Surface, color: Color, corners: Iterable[Point]) -> None:
    pygame.draw.polygon(canvas, color, [(x * SIDE, y * SIDE) for x, y in corners])


def _disc(canvas: pygame.Surface, color: Color, centre: Point, radius: float) -> None:
    pygame.draw.circle(canvas, color, (centre[0] * SIDE, centre[1] * SIDE), radius * SIDE)


def _bar(canvas: pygame.Surface, color: Color, centre: Point, width: float, height: float) -> None:
    box = pygame.Rect(0, 0, width * SIDE, height * SIDE).move_to(center=(centre[0] * SIDE, centre[1] * SIDE))
    pygame.draw.rect(canvas, color, box, border_radius=box.height // 2)


def _sky(canvas: pygame.Surface, light: Light, centre: Point) -> None:
    """Rings, not a smooth fade: their curves tell a player where a piece of sky belongs."""
    canvas.fill(light.sky[0])
    rings = [blend(outer, inner, step / 5) for outer, inner in pairwise(light.sky) for step in range(1, 6)]
    for ring, color in enumerate(rings):
        _disc(canvas, color, centre, 0.74 - 0.064 * ring)


def _cloud(canvas: pygame.Surface, centre: Point, width: float) -> None:
    x, y = centre
    _bar(canvas, CREAM, centre, width, width * 0.24)
    _disc(canvas, CREAM, (x - width * 0.14, y - width * 0.12), width * 0.2)
    _disc(canvas, CREAM, (x + width * 0.15, y - width * 0.08), width * 0.15)


def _land(canvas: pygame.Surface, light: Light) -> None:
    _shape(canvas, light.far, [*FAR_RIDGE, (1, SHORE), (0, SHORE)])
    for before, peak, after in zip(FAR_RIDGE, FAR_RIDGE[1:], FAR_RIDGE[2:], strict=False):
        if peak[1] < SNOW_LINE:
            _snow_cap(canvas, blend(light.far, light.glow, 0.75), before, peak, after)
    _shape(canvas, light.near, [*NEAR_RIDGE, (1, SHORE), (0, SHORE)])
    _shape(canvas, light.water, [(0, SHORE), (1, SHORE), (1, 1), (0, 1)])
    for ripple, width in enumerate((0.26, 0.17, 0.21, 0.11, 0.14, 0.05)):
        glint = blend(light.glow, light.water, ripple / 8)
        _bar(canvas, glint, (0.42 + 0.012 * (-1) ** ripple, SHORE + 0.025 + 0.036 * ripple), width, 0.013)
    _boat(canvas, light)
    _disc(canvas, light.land, (0.02, 1.42), 0.53)
    _disc(canvas, light.land, (1.02, 1.34), 0.41)
    for x, foot, height in PINES:
        for tier in range(3):
            base, spread = foot - height * 0.25 * tier, height * (0.24 - 0.05 * tier)
            _shape(canvas, light.land, [(x - spread, base), (x, base - height / 2), (x + spread, base)])


def _snow_cap(canvas: pygame.Surface, color: Color, before: Point, peak: Point, after: Point) -> None:
    top = pygame.Vector2(peak)
    left, right = top.lerp(before, 0.45), top.lerp(after, 0.38)
    hem = [left.lerp(right, step / 4) - pygame.Vector2(0, 0.022 * (step % 2)) for step in range(5)]
    _shape(canvas, color, [peak, *((corner.x, corner.y) for corner in hem)])


def _boat(canvas: pygame.Surface, light: Light) -> None:
    _shape(canvas, light.glow, [(0.672, 0.745), (0.672, 0.865), (0.6, 0.865)])
    _shape(canvas, blend(light.glow, CORAL, 0.8), [(0.68, 0.775), (0.68, 0.865), (0.73, 0.865)])
    _shape(canvas, light.land, [(0.59, 0.875), (0.745, 0.875), (0.72, 0.905), (0.615, 0.905)])


def _balloon(canvas: pygame.Surface, centre: Point, radius: float, color: Color) -> None:
    def place(across: float, down: float) -> Point:
        return centre[0] + across * radius, centre[1] + down * radius

    # The right half of the outline: a dome that tapers to the neck. Each stripe is a narrower copy.
    dome = [(math.sin(angle), -math.cos(angle)) for angle in map(math.radians, range(0, 131, 5))]
    outline = [*dome, (0.2, 1.25)]
    for stripe, (left, right) in enumerate(pairwise((-1, -0.84, -0.54, -0.19, 0.19, 0.54, 0.84, 1))):
        edge = [place(x * left, y) for x, y in outline] + [place(x * right, y) for x, y in outline[::-1]]
        _shape(canvas, CREAM if stripe % 2 else color, edge)
    wicker = (110, 66, 52)
    for side in (-1, 1):
        rope = [(0.2, 1.25), (0.17, 1.25), (0.11, 1.5), (0.14, 1.5)]
        _shape(canvas, wicker, [place(x * side, y) for x, y in rope])
    _shape(canvas, wicker, [place(-0.17, 1.47), place(0.17, 1.47), place(0.13, 1.7), place(-0.13, 1.7)])


def _firework(canvas: pygame.Surface, centre: Point, radius: float, color: Color) -> None:
    rays, middle = 18, pygame.Vector2(centre)
    for ray in range(rays * 2):
        reach = pygame.Vector2(0, radius * (0.6 if ray % 2 else 1)).rotate(180 * ray / rays)
        tint, across = CREAM if ray % 2 else color, reach.rotate(90) * 0.028
        streak = (middle + reach * 0.22, middle + reach * 0.84 + across, middle + reach * 0.84 - across)
        _shape(canvas, tint, [(corner.x, corner.y) for corner in streak])
        spark = middle + reach * 0.97
        _disc(canvas, tint, (spark.x, spark.y), reach.length() * 0.034)
