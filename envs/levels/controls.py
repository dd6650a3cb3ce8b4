"""The mouse in match-3 levels."""

from collections.abc import Iterator
from typing import Any

import pygame

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import ACCENT, INK
from pocket_arcade.envs.levels.board import EMPTY, HOLE, PIECE, SIDE
from pocket_arcade.envs.levels.env import Levels, action_for, cells_of
from pocket_arcade.envs.levels.view import LevelsView

DRAG_REACH = 0.6  # cells from a tile's centre, at which a drag becomes a swap


class LevelsControls(Controls[Levels]):
    """An illegal swap springs back and is not played. The mouse is ignored during a move."""

    legend = ("Drag a tile onto a neighbour, or click both",)
    view: LevelsView

    def __init__(self, env: ArcadeEnv[Levels], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._state = env.batch.state
        self._selected: int | None = None
        self._action: int | None = None
        self._is_dragging = self._is_busy = False
        self._hinted: tuple[int, ...] = ()
        self._refusal: Iterator[pygame.Surface] = iter(())
        self.view.prepare(self._state)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONUP:
            self._is_dragging = False
        elif self._is_busy or self.has_ended:
            return
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._press(self.view.cell_at(event.pos))
        elif event.type == pygame.MOUSEMOTION and self._is_dragging and self._selected is not None:
            center = self.view.center(self._selected)
            way = (event.pos - center) / self.view.cell
            way[int(abs(way.x) > abs(way.y))] = 0
            if way.length() > DRAG_REACH:
                self._swap(self._selected, self.view.cell_at(center + way.normalize() * self.view.cell))

    def next_action(self) -> int | None:
        action, self._action = self._action, None
        return action

    def hint(self) -> None:
        self._hinted = cells_of(next(self.expert_line()))

    def idle_frame(self) -> pygame.Surface:
        if (frame := next(self._refusal, None)) is not None:
            return frame
        frame = super().idle_frame()
        for cell in self._hinted:
            self.view.draw_marker(cell, ACCENT)
        if self._selected is not None:
            self.view.draw_marker(self._selected, INK)
        return frame

    def step_frames(self, before: Any, action: Any, after: Any) -> Iterator[pygame.Surface]:
        self._hinted, self._refusal = (), iter(())
        yield from super().step_frames(before, action, after)
        self._is_busy = False

    def _has_tile(self, cell: int | None) -> bool:
        return cell is not None and bool(EMPTY < self._state.board[0, PIECE, cell] < HOLE)

    def _press(self, cell: int | None) -> None:
        first, self._selected = self._selected, None
        if cell is None or cell == first or not self._has_tile(cell):
            return
        if first is not None and abs(cell // SIDE - first // SIDE) + abs(cell % SIDE - first % SIDE) == 1:
            self._swap(first, cell)
        else:
            self._selected, self._is_dragging = cell, True

    def _swap(self, cell: int, other: int | None) -> None:
        self._selected, self._is_dragging = None, False
        if other is None or not self._has_tile(other):
            return
        if self._state.mask[0, action_for(cell, other)]:
            self._action, self._is_busy = action_for(cell, other), True
        else:
            self._refusal = self.view.swap_frames(self._state, cell, other, undone=True)
