"""Mouse and keys for the sliding puzzle."""

from collections import deque
from collections.abc import Iterator
from typing import Literal

import pygame

from pocket_arcade.envs.core.batch import Snapshot
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import DIRECTIONS

# An arrow pushes a tile its way, so the blank goes the other way.
BLANK_STEPS = {pygame.K_UP: (1, 0), pygame.K_RIGHT: (0, -1), pygame.K_DOWN: (-1, 0), pygame.K_LEFT: (0, 1)}
UNDO_KEYS = (pygame.K_u, pygame.K_z, pygame.K_BACKSPACE)
BUTTONS = {"Undo": (pygame.K_u,)}

# A clicked cell, a step of the blank, or a request.
Wish = int | tuple[int, int] | Literal["undo", "hint"]


class PuzzleControls(Controls[Puzzle]):
    """Input waits in a queue and is read against the board of its own turn, so fast fingers lose nothing."""

    legend = ("Click or arrows: slide a tile", "U: undo")
    buttons = BUTTONS

    def __init__(self, env: ArcadeEnv[Puzzle], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._state = env.batch.state
        self._wishes: deque[Wish] = deque()
        self._history: list[Snapshot] = []
        self._rewinding: Iterator[pygame.Surface] = iter(())
        self._resting = True
        self._hinted: int | None = None

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            if (cell := self.view.cell_at(event.pos)) is not None:
                self._wishes.append(cell)
        elif event.type == pygame.KEYDOWN and event.key in BLANK_STEPS:
            self._wishes.append(BLANK_STEPS[event.key])
        elif event.type == pygame.KEYDOWN and event.key in UNDO_KEYS:
            self._wishes.append("undo")

    def hint(self) -> None:
        self._wishes.append("hint")

    def next_action(self) -> int | None:
        while self._resting and self._wishes and self._wishes[0] != "undo":
            wish = self._wishes.popleft()
            if isinstance(wish, str):
                self._hinted = int(self.game.rules.destination[self._blank, next(self.expert_line())])
            elif (action := self._action_for(wish)) is not None:
                self._history.append(self.env.get_state())
                self._hinted = None
                return action
        return None

    def idle_frame(self) -> pygame.Surface:
        # Undo is served here because it also works once the episode has ended.
        if self._resting and self._wishes and self._wishes.popleft() == "undo" and self._history:
            undone = copy_state(self._state)
            self.env.set_state(self._history.pop())
            self._rewinding, self._hinted = self.view.animate(undone, None, self._state), None
        frame = next(self._rewinding, None)
        self._resting = frame is None
        if frame is None:
            frame = super().idle_frame()
            if self._hinted is not None:
                self.view.draw_hint(self._hinted, self._blank)
        return frame

    @property
    def _blank(self) -> int:
        return int(self._state.blank[0])

    def _action_for(self, wish: int | tuple[int, int]) -> int | None:
        """None where no tile can slide. Outside the tap game, a click on a far tile takes several moves."""
        row, column = divmod(self._blank, self.game.columns)
        if isinstance(wish, tuple):
            down, right = wish
        else:
            down, right = wish // self.game.columns - row, wish % self.game.columns - column
        on_board = 0 <= row + down < self.game.rows and 0 <= column + right < self.game.columns
        if not on_board or (down == 0) == (right == 0):
            return None
        if self.game.tap:
            return self._blank + down * self.game.columns + right
        distance = abs(down + right)
        if distance > 1:
            self._wishes.appendleft(wish)
        return DIRECTIONS.index((down // distance, right // distance))
