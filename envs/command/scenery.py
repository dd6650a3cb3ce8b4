"""The stage behind the fighters, and the projectiles and sparks in front of them."""

import math
from functools import cache, lru_cache

import pygame
from pygame import Vector2

from pocket_arcade.envs.display.drawing import (
    INK,
    OVERSAMPLE,
    Color,
    Point,
    blend,
    new_surface,
    smooth_sprite,
)

STAGE_SIZE = WIDTH, HEIGHT = 640, 320
HORIZON, FLOOR = 262, 300
SKY = (26, 26, 58), (84, 52, 104), (222, 116, 100)
BOARDS = (92, 58, 60)
ICE, FIRE, GOLD = (88, 190, 255), (255, 116, 56), (255, 214, 92)


@cache
def stage() -> pygame.Surface:
    picture = new_surface(STAGE_SIZE)
    picture.blit(smooth_sprite(STAGE_SIZE, _paint_stage), (0, 0))
    return picture


def _paint_stage(canvas: pygame.Surface) -> None:
    def shape(color: Color, *points: Point) -> None:
        pygame.draw.polygon(canvas, color, [Vector2(point) * OVERSAMPLE for point in points])

    def box(color: Color, left: float, top: float, width: float, height: float) -> None:
        canvas.fill(color, [round(length * OVERSAMPLE) for length in (left, top, width, height)])

    for top in range(0, HORIZON, 10):
        band, share = divmod(2 * top / HORIZON, 1)
        box(blend(SKY[int(band)], SKY[int(band) + 1], share), 0, top, WIDTH, 10)
    for star in range(1, 40):
        box(blend(SKY[1], INK, 0.5), star * star * 37 % WIDTH, star * 53 % 110, 1.5, 1.5)
    pygame.draw.circle(canvas, (250, 186, 128), Vector2(452, 196) * OVERSAMPLE, 44 * OVERSAMPLE)
    for color, base, swell, phase in (((112, 66, 112), 205, 24, 0.6), ((70, 48, 92), 234, 13, 2.5)):
        ridge = [
            (x, base - swell * math.sin(x / 74 + phase) - 7 * math.sin(x / 23)) for x in range(0, 641, 16)
        ]
        shape(color, *ridge, (WIDTH, HORIZON), (0, HORIZON))

    dark = (46, 34, 68)
    for storey in range(4):  # a pagoda
        eaves, reach = 226 - storey * 25, 42 - storey * 6
        box(dark, 62 - reach * 0.55, eaves, reach * 1.1, 40)
        box((250, 186, 128), 59, eaves + 4, 6, 7)
        shape(
            dark, (62 - reach, eaves - 6), (70 - reach, eaves), (54 + reach, eaves), (62 + reach, eaves - 6)
        )
        shape(dark, (68 - reach, eaves - 4), (62, eaves - 19), (56 + reach, eaves - 4))
    box(dark, 61, 116, 2, 20)
    box(dark, 0, HORIZON - 19, WIDTH, 3)
    for post in range(0, WIDTH + 1, 40):
        box(dark, post - 2, HORIZON - 24, 5, 24)

    box(BOARDS, 0, HORIZON, WIDTH, HEIGHT - HORIZON)
    seam = blend(BOARDS, dark, 0.45)
    for plank in range(-9, 10):
        far, near = WIDTH / 2 + plank * 40, WIDTH / 2 + plank * 66
        shape(seam, (far, HORIZON), (far + 1, HORIZON), (near + 2, HEIGHT), (near, HEIGHT))
    box(dark, 0, HORIZON - 1, WIDTH, 4)


def draw_shadow(surface: pygame.Surface, across: float, altitude: float) -> None:
    width = max(84 - altitude * 0.35, 30)
    pygame.draw.ellipse(surface, (58, 38, 52), (across - width / 2, FLOOR - 7, width, 13))


@lru_cache(maxsize=128)
def _orb(color: Color, radius: int, flicker: int) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        centre, size = Vector2(canvas.get_rect().center), radius * OVERSAMPLE
        for scale, tint in ((1.0, color), (0.74, blend(color, INK, 0.5)), (0.46, INK)):
            tongues = [(0, -1), (-2.1, -0.75), (-1.2, -0.35), (-2.9, 0), (-1.2, 0.35), (-1.8, 0.8), (0, 1)]
            flame = [centre + Vector2(x, y * flicker) * size * scale for x, y in tongues]
            pygame.draw.polygon(canvas, tint, flame)
            pygame.draw.circle(canvas, tint, centre, size * scale)

    return smooth_sprite((radius * 6, radius * 2 + 2), paint)


@cache
def _crescent(color: Color, radius: int) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        centre, size = Vector2(canvas.get_rect().center), radius * OVERSAMPLE
        for shift, tint in ((0, (*color, 255)), (0.16, (*INK, 255)), (0.34, (*color, 0))):
            pygame.draw.circle(canvas, tint, centre - (size * shift, 0), size)

    return smooth_sprite((radius * 2, radius * 2), paint)


def _place(surface: pygame.Surface, sprite: pygame.Surface, centre: Point, leftward: bool) -> None:
    surface.blit(pygame.transform.flip(sprite, leftward, False), sprite.get_rect(center=centre))


def draw_orb(
    surface: pygame.Surface, centre: Point, radius: int, color: Color, leftward: bool, frame: int
) -> None:
    _place(surface, _orb(color, radius, 1 if frame // 4 % 2 else -1), centre, leftward)


def draw_crescent(surface: pygame.Surface, centre: Point, radius: int, color: Color, leftward: bool) -> None:
    _place(surface, _crescent(color, radius), centre, leftward)


def draw_spark(surface: pygame.Surface, centre: Point, progress: float, color: Color) -> None:
    reach = 16 + 22 * progress
    for scale, tint in ((1.0, color), (0.55, INK)):
        spikes = (Vector2(reach * scale * (0.45 - 0.3 * progress if tip % 2 else 1), 0) for tip in range(16))
        star = [spike.rotate(tip * 22.5 + 10) + centre for tip, spike in enumerate(spikes)]
        pygame.draw.polygon(surface, tint, star)
        pygame.draw.aalines(surface, tint, True, star)
