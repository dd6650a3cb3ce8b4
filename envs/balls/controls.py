"""Keys and mouse for the dodge game."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame

from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.rules import FRAMES_PER_STEP, HEADINGS, Arenas
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import GOOD, draw_arrow

KEY_HEADINGS = {
    **dict.fromkeys((pygame.K_UP, pygame.K_w), (0, -1)),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), (1, 0)),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), (0, 1)),
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), (-1, 0)),
}
PAUSE_KEYS = (pygame.K_SPACE, pygame.K_p)
BUTTONS = {"Pause": (pygame.K_SPACE,)}
HINT_ARROW = (12, 36)  # pixels from the ship to its tail and to its tip
_UNIT_HEADINGS = HEADINGS / np.maximum(1, np.hypot(*HEADINGS.T))[:, None]


class BallsControls(Controls[Balls]):
    """The game runs in real time from the first move. A tap counts even if it ends between two steps."""

    legend = ("Arrows, WASD, mouse: fly", "Space: pause")
    buttons = BUTTONS

    def __init__(self, env: ArcadeEnv[Balls], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._state: Arenas = env.batch.state
        self._held: set[int] = set()
        self._tapped: set[int] = set()
        self._pointer: pygame.Vector2 | None = None
        self._paused = True
        self._hinting = False
        self._advice: Array | None = None

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key in KEY_HEADINGS:
            self._held.add(event.key)
            self._tapped.add(event.key)
            self._paused = False
        elif event.type == pygame.KEYUP:
            self._held.discard(event.key)
        elif event.type == pygame.KEYDOWN and event.key in PAUSE_KEYS:
            self._paused = not self._paused
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pointer, self._paused = pygame.Vector2(event.pos), False
        elif event.type == pygame.MOUSEMOTION and self._pointer is not None:
            self._pointer = pygame.Vector2(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._pointer = None
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._paused = True

    def hint(self) -> None:
        """Advice is stale within a step, so the key turns a running arrow on and off."""
        self._hinting = not self._hinting
        self._ask_expert()

    def _ask_expert(self) -> None:
        action = next(self.expert_line(), None) if self._hinting else None
        self._advice = None if action is None else self.game.headings(np.array([action]))[0]

    def _wanted_heading(self) -> pygame.Vector2:
        keys, self._tapped = self._held | self._tapped, set()
        if keys or self._pointer is None:
            return sum(map(pygame.Vector2, {KEY_HEADINGS[key] for key in keys}), pygame.Vector2())
        towards: pygame.Vector2 = self._pointer - self.view.ship_centre(self._state)
        return towards / max(towards.length(), self.game.rules.ship_speed * FRAMES_PER_STEP)

    def next_action(self) -> Any | None:
        if self._paused:
            return None
        heading = np.array(self._wanted_heading(), np.float32)
        if self.game.continuous:
            return heading.clip(-1, 1)
        return int(((_UNIT_HEADINGS - heading) ** 2).sum(axis=1).argmin())

    def _with_advice(self, frame: pygame.Surface) -> pygame.Surface:
        if self._advice is not None:
            centre, heading = self.view.ship_centre(self._state), pygame.Vector2(*self._advice)
            if heading:
                tail, tip = (centre + heading.normalize() * reach for reach in HINT_ARROW)
                draw_arrow(frame, (tail.x, tail.y), (tip.x, tip.y), GOOD, 4)
            else:
                pygame.draw.aacircle(frame, GOOD, centre, HINT_ARROW[0] + 4, 2)
        return frame

    def idle_frame(self) -> pygame.Surface:
        frame, episodes = super().idle_frame(), self._state.episodes
        if not (episodes.terminated[0] or episodes.truncated[0]):
            self.view.banner(self._state, "Paused" if episodes.steps[0] else "Move to start")
        return self._with_advice(frame)

    def step_frames(self, before: Arenas, action: Any, after: Arenas) -> Iterator[pygame.Surface]:
        self._ask_expert()
        return map(self._with_advice, super().step_frames(before, action, after))
