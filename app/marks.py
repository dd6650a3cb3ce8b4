"""Marks each step of an animation as optimal or not, in a strip under the game."""

from typing import Any

import pygame

from pocket_arcade.envs.display.drawing import BAD, GOOD, MARGIN, MUTED, PANEL, new_surface, write
from pocket_arcade.envs.display.view import View
from pocket_arcade.evaluation.optimality import Optimum

STRIP_HEIGHT, TEXT_SIZE, BORDER = 54, 22, 4
TICK_WIDTH, TICK_HEIGHT = 4, 12


class RegretMarks:
    def __init__(self, size: tuple[int, int], optimum: Optimum) -> None:
        self._optimum, self._picture = optimum, pygame.Rect((0, 0), size)
        self._canvas = new_surface((size[0], size[1] + STRIP_HEIGHT))
        self._regrets: list[int] = []
        self._distance = 0

    def start(self, state: Any) -> None:
        self._regrets, self._distance = [], int(self._optimum.distances(state.observation)[0])

    def step(self, after: Any) -> None:
        before, self._distance = self._distance, int(self._optimum.distances(after.observation)[0])
        self._regrets.append(1 + self._distance - before)

    def on(self, frame: pygame.Surface) -> pygame.Surface:
        canvas, picture, regrets = self._canvas, self._picture, self._regrets
        canvas.fill(PANEL)
        canvas.blit(frame, picture)
        line = picture.bottom + 18
        if regrets and regrets[-1]:
            pygame.draw.rect(canvas, BAD, picture, BORDER)
            write(canvas, f"Regret +{regrets[-1]}", TEXT_SIZE, BAD, midleft=(MARGIN, line))
        elif regrets:
            write(canvas, "Optimal", TEXT_SIZE, GOOD, midleft=(MARGIN, line))
        tally = f"{sum(regrets)} lost, {self._distance} to go"
        write(canvas, tally, TEXT_SIZE, MUTED, midright=(picture.right - MARGIN, line))
        # One tick per step, the latest last. A mistake is tall as well as red.
        for place, regret in enumerate(regrets[-((picture.width - 2 * MARGIN) // TICK_WIDTH) :]):
            height = TICK_HEIGHT if regret else TICK_HEIGHT // 3
            tick = (MARGIN + place * TICK_WIDTH, canvas.get_height() - 8 - height, TICK_WIDTH - 1, height)
            canvas.fill(BAD if regret else GOOD, tick)
        return canvas


def regret_marks(view: View[Any, Any]) -> RegretMarks:
    optimum = Optimum.of(view.game)
    if optimum is None:
        raise ValueError("the best play of this game is not known, so a step has no regret to mark")
    return RegretMarks(view.size, optimum)
