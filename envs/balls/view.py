"""Pictures of the dodge game."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pygame

from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.physics import FRAMES_PER_SECOND, RADIUS
from pocket_arcade.envs.balls.pictures import BOX, CYAN, FLOOR, SIZE, WALL, draw_balls, empty_box
from pocket_arcade.envs.balls.rules import FRAMES_PER_STEP, TOUCH, Arenas
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import (
    BAD,
    GOOD,
    INK,
    OVERSAMPLE,
    PANEL,
    Color,
    blend,
    draw_header,
    label,
    smooth_sprite,
)
from pocket_arcade.envs.display.view import View

SHIP_SPRITE = 31
SHIP_OUTLINE = ((1.7, 0), (-1.2, 1.25), (-0.55, 0), (-1.2, -1.25))  # in radii, with the nose to the right
DEGREES_PER_SPRITE = 5


@cache
def _ship_sprite(degrees: int, color: Color) -> pygame.Surface:
    """A dart in a halo. It reaches a little past the disc that counts, so a touch never looks unfair."""

    def paint(large: pygame.Surface) -> None:
        centre, unit = pygame.Vector2(large.get_size()) / 2, RADIUS * OVERSAMPLE
        pygame.draw.circle(large, (*color, 36), centre, 2.6 * unit)
        corners = [centre + pygame.Vector2(corner).rotate(degrees) * unit for corner in SHIP_OUTLINE]
        pygame.draw.polygon(large, color, corners)
        pygame.draw.circle(large, INK, centre, 0.4 * unit)

    return smooth_sprite((SHIP_SPRITE, SHIP_SPRITE), paint)


class BallsView(View[Balls, Arenas]):
    fps = FRAMES_PER_SECOND

    def __init__(self, game: Balls) -> None:
        super().__init__(game, SIZE)

    def ship_centre(self, state: Arenas) -> pygame.Vector2:
        return pygame.Vector2(*state.ship[0]) + BOX.topleft

    def banner(self, state: Arenas, text: str, color: Color = INK) -> None:
        """A message, in the half of the box that the ship is not in."""
        image = label(text, 28, color)
        away = -1 if self.ship_centre(state).y > BOX.centery else 1
        place = image.get_rect(center=(BOX.centerx, BOX.centery + away * BOX.height // 5))
        pygame.draw.rect(self.surface, PANEL, place.inflate(28, 20), border_radius=10)
        self.surface.blit(image, place)

    def still(self, state: Arenas) -> pygame.Surface:
        surface, episodes = self.surface, state.episodes
        steps, touched = int(episodes.steps[0]), bool(episodes.terminated[0])
        self._draw_flight(state, steps - touched)
        if touched:
            balls = state.positions[0, : state.launched[0]]
            draw_balls(surface, balls[np.hypot(*(balls - state.ship[0]).T) < TOUCH], color=INK)
            self._draw_ship(state, BAD)
            pygame.draw.aacircle(surface, BAD, self.ship_centre(state), 4.5 * RADIUS, 2)
            self.banner(state, f"Touched after {steps - 1} steps", BAD)
        elif episodes.success[0]:
            self.banner(state, "Survived!", GOOD)
        return surface

    def _draw_flight(self, state: Arenas, survived: int) -> None:
        surface, launched, limit = self.surface, int(state.launched[0]), self.game.max_steps
        surface.blit(empty_box(), (0, 0))
        draw_header(surface, {"steps": f"{survived} / {limit}", "balls": str(launched)})
        surface.fill(blend(CYAN, FLOOR, 0.2), (BOX.left, BOX.top - WALL, BOX.width * survived // limit, WALL))
        draw_balls(surface, state.positions[0, :launched])
        if not state.episodes.terminated[0]:
            self._draw_ship(state, CYAN)

    def _draw_ship(self, state: Arenas, color: Color) -> None:
        angle = math.degrees(math.atan2(state.facing[0, 1], state.facing[0, 0]))
        sprite = _ship_sprite(round(angle / DEGREES_PER_SPRITE) * DEGREES_PER_SPRITE, color)
        self.surface.blit(sprite, sprite.get_rect(center=round(self.ship_centre(state))))

    def animate(self, before: Arenas, action: Any, after: Arenas) -> Iterator[pygame.Surface]:
        """The frames inside a step are played again from `before`, whose stream gives the same launches."""
        actions = np.array([action], np.float64 if self.game.continuous else np.int64)
        replay = copy_state(before)
        for _ in range(FRAMES_PER_STEP - 1):
            self.game.play_frame(replay, actions)
            if replay.episodes.terminated[0]:
                break
            self._draw_flight(replay, int(before.episodes.steps[0]))
            yield self.surface
        yield self.still(after)
