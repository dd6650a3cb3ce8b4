"""The pictures of a pad's directions and buttons, and the lettering of announcements."""

from functools import cache

import pygame
from pygame import Vector2

from pocket_arcade.envs.command.fighters import OUTLINE
from pocket_arcade.envs.command.pad import AXES, BUTTON_NAMES, KICK, NEUTRAL
from pocket_arcade.envs.command.scenery import ICE
from pocket_arcade.envs.display.drawing import (
    ACCENT,
    BACKGROUND,
    GOOD,
    OVERSAMPLE,
    Color,
    draw_arrow,
    smooth_sprite,
    write,
)

ICON = 26


@cache
def stick_icon(position: int, color: Color) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        centre, (across, up) = Vector2(canvas.get_rect().center), AXES[position]
        if position == NEUTRAL:
            pygame.draw.circle(canvas, color, centre, 3.5 * OVERSAMPLE)
            return
        half = Vector2(across, -up).normalize() * 11.5 * OVERSAMPLE
        draw_arrow(canvas, (*(centre - half),), (*(centre + half),), color, 5.6 * OVERSAMPLE)

    return smooth_sprite((ICON, ICON), paint)


@cache
def entered_icon(position: int) -> pygame.Surface:
    """Dark on a disc, so that it stands out by more than its colour."""

    def paint(canvas: pygame.Surface) -> None:
        pygame.draw.ellipse(canvas, GOOD, canvas.get_rect().inflate(-6, -6))

    icon, arrow = smooth_sprite((ICON, ICON), paint), stick_icon(position, BACKGROUND)
    icon.blit(pygame.transform.smoothscale(arrow, (ICON - 6, ICON - 6)), (3, 3))
    return icon


@cache
def button_icon(letter: str) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        color, rounding = (ICE, 5) if letter == BUTTON_NAMES[KICK] else (ACCENT, ICON)
        pygame.draw.rect(
            canvas, color, canvas.get_rect().inflate(-6, -6), border_radius=rounding * OVERSAMPLE
        )

    icon = smooth_sprite((ICON, ICON), paint)
    write(icon, letter, 24, BACKGROUND, center=(ICON / 2, ICON / 2 + 1))
    return icon


def shout(surface: pygame.Surface, text: str, size: int, color: Color, across: float, down: float) -> None:
    for nudge_x, nudge_y in ((-2, 0), (2, 0), (0, -2), (0, 2), (2, 3)):
        write(surface, text, size, OUTLINE, center=(across + nudge_x, down + nudge_y))
    write(surface, text, size, color, center=(across, down))
