"""The sprites of pieces and of the floor under them. They are shared, so copy one before changing it."""

from functools import lru_cache

import pygame
from pygame import Vector2

from pocket_arcade.envs.display.drawing import BACKGROUND, INK, PANEL, Color, blend, smooth_sprite
from pocket_arcade.envs.display.gems import GEMS, gem
from pocket_arcade.envs.levels.board import BOMB, COLOR_BOMB, HOLE, MAX_COLORS, PLAIN, ROW_CLEARER

FROST: Color = (176, 226, 250)
WOODS: tuple[Color, ...] = ((222, 178, 116), (170, 116, 64), (112, 74, 48))  # by a crate's layers


def shade_of(color: int) -> Color:
    """Of a tile's colour, which counts from 1."""
    return GEMS[color - 1][0] if color else INK


def _paint_crate(large: pygame.Surface, layers: int) -> None:
    """It has a brace for each layer, and leaves a rim of its floor in sight."""
    side, wood = large.get_width(), WOODS[layers - 1]
    box, width = large.get_rect().inflate(-side // 7, -side // 7), max(2, side // 10)
    inner, beam = box.inflate(-width, -width), blend(wood, INK, 0.25)
    pygame.draw.rect(large, blend(wood, BACKGROUND, 0.3), box, border_radius=width)
    braces = [
        (inner.bottomleft, inner.topright),
        (inner.topleft, inner.bottomright),
        (inner.midleft, inner.midright),
    ]
    for start, end in braces[:layers]:
        pygame.draw.line(large, beam, Vector2(start).lerp(end, 0.05), Vector2(start).lerp(end, 0.95), width)
    pygame.draw.rect(large, beam, box, width, border_radius=width)


def _paint_color_bomb(large: pygame.Surface) -> None:
    middle = Vector2(large.get_rect().center)
    pygame.draw.circle(large, INK, middle, 0.9 * middle.x)
    pygame.draw.circle(large, BACKGROUND, middle, 0.8 * middle.x)
    pygame.draw.circle(large, INK, middle, 0.2 * middle.x)
    for color in range(MAX_COLORS):
        spot = middle + Vector2(0, -0.5 * middle.x).rotate(360 * color / MAX_COLORS)
        pygame.draw.circle(large, shade_of(color + 1), spot, 0.22 * middle.x)


def _paint_mark(large: pygame.Surface, piece: int) -> None:
    """A bomb's ring, or the double arrow that shows which way a line clearer goes."""
    middle = Vector2(large.get_rect().center)
    if piece == BOMB:
        for shade, radius, width in (
            (BACKGROUND, 1, 0.24),
            (INK, 0.95, 0.14),
            (BACKGROUND, 0.3, 0),
            (INK, 0.14, 0),
        ):
            pygame.draw.circle(large, shade, middle, radius * middle.x, round(width * middle.x))
        return
    for shade, grown in ((BACKGROUND, 0.07), (INK, 0.0)):
        half = [(0.55 - grown, 0.1 + grown), (0.55 - grown, 0.3 + 2 * grown), (0.9 + 1.5 * grown, 0)]
        half += [(x, -y) for x, y in half[1::-1]]
        turns = (0, 180) if piece == ROW_CLEARER else (90, 270)
        pygame.draw.polygon(
            large, shade, [middle + Vector2(at).rotate(turn) * middle.x for turn in turns for at in half]
        )


@lru_cache(maxsize=2048)
def piece_sprite(piece: int, color: int, side: int, glow: float = 0.0) -> pygame.Surface:
    """A tile or a crate."""
    if piece > HOLE:
        return smooth_sprite((side, side), lambda large: _paint_crate(large, piece - int(HOLE)))
    if piece == COLOR_BOMB:
        return smooth_sprite((side, side), _paint_color_bomb)
    sprite = gem(color - 1, side, glow)
    if piece != PLAIN:
        sprite = sprite.copy()
        sprite.blit(smooth_sprite((side, side), lambda large: _paint_mark(large, piece)))
    return sprite


@lru_cache(maxsize=256)
def floor_sprite(ice: int, side: int, is_light: bool = False) -> pygame.Surface:
    """A cell that is no hole. Ice gets whiter with each layer, and has a glint for each."""

    def paint(large: pygame.Surface) -> None:
        large.fill(blend(PANEL, INK, 0.03 + 0.05 * is_light))
        full = large.get_width()
        if ice:
            box, shade = (
                large.get_rect().inflate(-full // 24, -full // 24),
                blend(PANEL, FROST, 0.12 + 0.27 * ice),
            )
            pygame.draw.rect(large, shade, box, border_radius=full // 8)
            pygame.draw.rect(large, blend(shade, INK, 0.4), box, max(1, full // 28), full // 8)
        for glint in range(ice):
            near, far = full * 0.07, full * (0.18 + 0.09 * glint)
            pygame.draw.line(large, INK, (near, far), (far, near), max(1, full // 28))

    return smooth_sprite((side, side), paint)
