"""How a person plays."""

import pygame

from corridor.env import Corridor
from corridor.rules import LEFT, RIGHT
from pocket_arcade.plugin import Controls

ACTIONS = {pygame.K_LEFT: LEFT, pygame.K_RIGHT: RIGHT}


class CorridorControls(Controls[Corridor]):
    legend = ("Left, Right: walk",)
    _wanted: int | None = None

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key in ACTIONS:
            self._wanted = ACTIONS[event.key]

    def hint(self) -> None:
        self._wanted = next(self.expert_line())

    def next_action(self) -> int | None:
        action, self._wanted = self._wanted, None
        return action
