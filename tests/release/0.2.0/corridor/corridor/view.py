"""The pictures of `watch`, `play` and the render modes."""

from collections.abc import Iterator

import numpy as np
import pygame

from corridor.env import Corridor
from corridor.rules import EXIT, Walks
from pocket_arcade.plugin import View

CELL = 32  # pixels
FRAMES_PER_STEP = 6
WALL, FLOOR, DOOR, PLAYER = (22, 24, 38), (58, 62, 92), (96, 214, 148), (255, 184, 64)


class CorridorView(View[Corridor, Walks]):
    def __init__(self, game: Corridor) -> None:
        super().__init__(game, size=((game.rules.length + 3) * CELL, 3 * CELL))

    def still(self, state: Walks) -> pygame.Surface:
        return self._draw(float(state.observation[0, 0]))

    def animate(self, before: Walks, action: int, after: Walks) -> Iterator[pygame.Surface]:
        for place in np.linspace(before.observation[0, 0], after.observation[0, 0], FRAMES_PER_STEP + 1)[1:]:
            yield self._draw(place)

    def _draw(self, place: float) -> pygame.Surface:
        self.surface.fill(WALL)
        for cell in range(self.game.rules.length + 1):
            tile = pygame.Rect((cell + 1) * CELL, CELL, CELL, CELL).inflate(-2, -2)
            self.surface.fill(DOOR if cell == EXIT else FLOOR, tile.inflate(0, CELL * (cell == EXIT)))
        pygame.draw.aacircle(self.surface, PLAYER, ((place + 1.5) * CELL, 1.5 * CELL), CELL // 3)
        return self.surface
