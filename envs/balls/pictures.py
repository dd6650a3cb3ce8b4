"""Draws a box of balls, for the game and for the scene."""

from functools import cache

import numpy as np
import pygame

from pocket_arcade.envs.balls.physics import HEIGHT, RADIUS, WIDTH
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import (
    BACKGROUND,
    HEADER_HEIGHT,
    MARGIN,
    OVERSAMPLE,
    PANEL,
    Color,
    blend,
    new_surface,
    smooth_sprite,
)

ORANGE, CYAN = (255, 150, 40), (90, 220, 255)
FLOOR = (12, 13, 24)
BOX = pygame.Rect(MARGIN, HEADER_HEIGHT + 4, WIDTH, HEIGHT)
SIZE = (BOX.right + MARGIN, BOX.bottom + MARGIN)
WALL = 3
PHASES = 3  # sprites to a pixel along each axis, so that slow balls glide and do not hop
MIN_SPRITE_RADIUS = 1.0  # smaller balls only shade the pixel that they are in
SHADES = 32


@cache
def empty_box() -> pygame.Surface:
    surface = new_surface(SIZE)
    surface.fill(BACKGROUND)
    pygame.draw.rect(surface, blend(PANEL, (255, 255, 255), 0.12), BOX.inflate(2 * WALL, 2 * WALL), 0, WALL)
    surface.fill(FLOOR, BOX)
    pygame.draw.aacircle(surface, PANEL, BOX.center, 2 * RADIUS, 1)
    return surface


def _ball_sprite(radius: float, half: int, phase_x: int, phase_y: int, color: Color) -> pygame.Surface:
    def paint(large: pygame.Surface) -> None:
        centre = pygame.Vector2(half + phase_x / PHASES, half + phase_y / PHASES) * OVERSAMPLE
        size = radius * OVERSAMPLE
        pygame.draw.circle(large, color, centre, size)
        shine = centre - pygame.Vector2(size, size) * 0.3
        pygame.draw.circle(large, blend(color, (255, 255, 255), 0.45), shine, size * 0.35)

    return smooth_sprite((2 * half + 1, 2 * half + 1), paint)


@cache
def _ball_sprites(radius: float, half: int, color: Color) -> list[pygame.Surface]:
    return [_ball_sprite(radius, half, x, y, color) for x in range(PHASES) for y in range(PHASES)]


def _shade_pixels(surface: pygame.Surface, centres: Array, radius: float, color: Color) -> None:
    """Brightness is the root of the share covered, so a lone ball shows and a million are not a flat fill."""
    columns, rows = centres.astype(np.intp).T
    crowds = np.bincount(rows * SIZE[0] + columns)
    lit = np.flatnonzero(crowds)
    brightness = np.sqrt(np.minimum(crowds[lit] * np.pi * radius**2, 1))
    shades = np.array([surface.map_rgb(blend(FLOOR, color, shade / SHADES)) for shade in range(SHADES + 1)])
    rows, columns = np.divmod(lit, SIZE[0])
    pygame.surfarray.pixels2d(surface)[columns, rows] = shades[np.ceil(brightness * SHADES).astype(np.intp)]


def draw_balls(surface: pygame.Surface, positions: Array, scale: float = 1.0, color: Color = ORANGE) -> None:
    """`scale` shrinks a larger box into ours."""
    radius, centres = RADIUS * scale, positions * scale + BOX.topleft
    if radius < MIN_SPRITE_RADIUS:
        _shade_pixels(surface, centres, radius, color)
        return
    half = int(np.ceil(radius))
    sprites = _ball_sprites(radius, half, color)
    pixels, phases = np.divmod(np.rint(centres * PHASES).astype(np.intp), PHASES)
    chosen = [sprites[index] for index in (phases[:, 0] * PHASES + phases[:, 1]).tolist()]
    surface.fblits(zip(chosen, (pixels - half).tolist(), strict=True))
