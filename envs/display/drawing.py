"""The look that the games share, and the drawing steps that they all need."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pygame

from pocket_arcade.envs.core.state import Array

Color: TypeAlias = tuple[int, int, int]
Point: TypeAlias = tuple[float, float]

BACKGROUND = (22, 24, 38)
PANEL = (36, 39, 60)
INK = (240, 240, 248)
MUTED = (148, 153, 184)
ACCENT = (255, 184, 64)
GOOD = (96, 214, 148)
BAD = (244, 96, 104)

HEADER_HEIGHT = 56
MARGIN = 16
OVERSAMPLE = 3


def new_surface(size: tuple[int, int]) -> pygame.Surface:
    """An opaque surface whose format does not depend on any display."""
    return pygame.Surface(size, depth=32)


def pixels(surface: pygame.Surface) -> Array:
    """A copy of a surface as (height, width, 3) bytes."""
    width, height = surface.get_size()
    copied = np.empty((height, width, 3), np.uint8)
    pygame.image.frombuffer(copied.data, (width, height), "RGB").blit(surface, (0, 0))
    return copied


@lru_cache(maxsize=1024)
def label(text: str, size: int, color: Color = INK) -> pygame.Surface:
    """Text in pygame's bundled font."""
    try:
        return _font(size).render(text, True, color)
    except pygame.error:  # anyone's `pygame.quit()` kills the fonts that we keep
        _font.cache_clear()
        return _font(size).render(text, True, color)


@lru_cache(maxsize=64)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


def write(surface: pygame.Surface, text: str, size: int, color: Color = INK, **anchor: Point) -> pygame.Rect:
    """Draws text at an anchor such as `center=(x, y)`."""
    image = label(text, size, color)
    return surface.blit(image, image.get_rect(**anchor))


def draw_header(surface: pygame.Surface, readings: dict[str, str]) -> None:
    """Fills the top strip with captioned readings, evenly spread."""
    width = surface.get_width()
    surface.fill(BACKGROUND, (0, 0, width, HEADER_HEIGHT))
    for index, (caption, value) in enumerate(readings.items()):
        middle = width * (index + 0.5) / len(readings)
        write(surface, caption.upper(), 16, MUTED, center=(middle, 16))
        write(surface, value, 30, center=(middle, 37))


def smooth_sprite(size: tuple[int, int], paint: Callable[[pygame.Surface], object]) -> pygame.Surface:
    """An anti-aliased sprite: `paint` draws on a clear surface `OVERSAMPLE` times as large."""
    large = pygame.Surface((size[0] * OVERSAMPLE, size[1] * OVERSAMPLE), pygame.SRCALPHA, 32)
    large.fill((*BACKGROUND, 0))
    paint(large)
    return pygame.transform.smoothscale(large, size)


def draw_arrow(surface: pygame.Surface, start: Point, end: Point, color: Color, width: float) -> None:
    tail, tip = pygame.Vector2(start), pygame.Vector2(end)
    if tail == tip:
        return
    along = (tip - tail).normalize() * width
    across, neck = along.rotate(90), tip - along * 2
    outline = [(tail, 0.5), (neck, 0.5), (neck, 1.5), (tip, 0), (neck, -1.5), (neck, -0.5), (tail, -0.5)]
    corners = [point + across * offset for point, offset in outline]
    pygame.draw.polygon(surface, color, corners)
    pygame.draw.aalines(surface, color, True, corners)


def blend(first: Color, second: Color, share: float) -> Color:
    red, green, blue = (round(one + (other - one) * share) for one, other in zip(first, second, strict=True))
    return red, green, blue


def ease(progress: float) -> float:
    """Maps 0..1 onto itself with a gentle start and stop."""
    progress = min(max(progress, 0.0), 1.0)
    return progress * progress * (3 - 2 * progress)
