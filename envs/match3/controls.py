"""The mouse in match-3."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame
from pygame import Vector2

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import ACCENT, INK
from pocket_arcade.envs.match3.env import DragGame, Match3
from pocket_arcade.envs.match3.rules import Boards, DragState

# With diagonals a cell's corners do not count as inside it, or a diagonal drag would clip its neighbours.
DIAGONAL_REACH = 0.62  # cells from the centre, across plus down
SLIDE_KEPT = 0.6  # the share of its way that a displaced tile still has to go after a frame


class Match3Controls(Controls[Match3]):
    """Mouse events wait in a queue, and each is read against the board of its own turn.

    What comes during a cascade is dropped, since it was aimed at a board that is no longer there.
    """

    def __new__(cls, env: ArcadeEnv[Match3], expert_line: ExpertLine) -> "Match3Controls":
        return super().__new__(DragControls if isinstance(env.game, DragGame) else SwapControls)

    def __init__(self, env: ArcadeEnv[Match3], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._state: Boards = env.batch.state
        self._events: deque[pygame.Event] = deque()
        self._pointer = Vector2()
        self._gripped: int | None = None  # the cell of the tile under the pressed button
        self._sliding: dict[int, Vector2] = {}
        self._hinted: list[int] = []

    def handle(self, event: pygame.Event) -> None:
        is_button = event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
        wanted = event.button == pygame.BUTTON_LEFT if is_button else event.type == pygame.MOUSEMOTION
        if wanted and not self.has_ended:
            self._events.append(event)

    def next_action(self) -> int | None:
        while self._events:
            event = self._events[0]
            board = self.view.board
            self._pointer = Vector2(np.clip(event.pos, board.topleft, board.bottomright).tolist())
            # An event stays first in the queue until the tile has caught up with it.
            cell, letting_go = self._gripped, event.type == pygame.MOUSEBUTTONUP
            if cell is not None and (entered := self._toward_pointer(cell, letting_go)) is not None:
                action = self._enter(cell, entered)
            else:
                self._events.popleft()
                action = self._button(event)
            if action is not None:
                return action
        return None

    def step_frames(self, before: Any, action: Any, after: Any) -> Iterator[pygame.Surface]:
        if self.game.held(after) is not None:
            return  # `idle_frame` shows a drag, so that the tile never lags behind the pointer
        self._gripped, self._sliding, self._hinted = None, {}, []
        yield from self._turn_frames(before, action, after)
        self._events.clear()

    def idle_frame(self) -> pygame.Surface:
        if self.has_ended:
            return super().idle_frame()
        centers = self.view.centers
        self._sliding = {cell: centers[cell].lerp(at, SLIDE_KEPT) for cell, at in self._sliding.items()}
        lifted = None if self._gripped is None else (self._gripped, self._pointer)
        picture: pygame.Surface = self.view.draw_play(self._state, lifted, self._sliding)
        if self._hinted:
            self.view.draw_marker(self._hinted[0], ACCENT)
            self.view.draw_route(self._hinted, ACCENT)
        return picture

    def _under_pointer(self) -> int:
        distances = [center.distance_squared_to(self._pointer) for center in self.view.centers]
        return distances.index(min(distances))

    def _has_tile(self, cell: int) -> bool:
        return bool(self._state.board[0, cell] != self.game.colors)

    def _toward_pointer(self, cell: int, letting_go: bool) -> int | None:
        """The neighbour that brings the tile in `cell` nearest to the pointer's cell, if any is nearer."""
        centers = self.view.centers
        goal = centers[self._under_pointer()]
        # At the board's edge there is no neighbour to clip, so the pointer counts as in line with the cells.
        offset = np.clip(tuple(self._pointer), tuple(centers[0]), tuple(centers[-1])) - tuple(goal)
        in_corner = self.game.diagonals and abs(offset).sum() > DIAGONAL_REACH * self.view.cell
        choices = [cell, *filter(self._has_tile, self.game.rules.neighbours[cell].tolist())]
        nearest = min(choices, key=lambda choice: centers[choice].distance_squared_to(goal))
        only_clipping = in_corner and centers[nearest] == goal and not letting_go
        return None if nearest == cell or only_clipping else nearest

    def _button(self, event: pygame.Event) -> int | None:
        if event.type == pygame.MOUSEBUTTONUP:
            self._gripped = None
            return self._let_go()
        if event.type != pygame.MOUSEBUTTONDOWN or self._gripped is not None:
            return None
        cell = self._under_pointer()
        return self._press(cell if self.view.board.collidepoint(event.pos) and self._has_tile(cell) else None)

    def _press(self, cell: int | None) -> int | None:
        """The button went down on a cell's tile, or on none."""
        self._gripped = cell
        return None

    def _let_go(self) -> int | None:
        return None

    @abstractmethod
    def _enter(self, cell: int, entered: int) -> int | None:
        """The action, if any, for the gripped tile's step to a neighbouring cell."""

    @abstractmethod
    def _turn_frames(self, before: Boards, action: int, after: Boards) -> Iterator[pygame.Surface]: ...


class DragControls(Match3Controls):
    """The held tile follows the pointer, and the button's release is the drag's."""

    legend = ("Drag a tile around, and let go to clear",)
    game: DragGame
    _state: DragState

    def hint(self) -> None:
        game, line, held = self.game, self.expert_line(), self.game.held(self._state)
        self._hinted = [int(next(line)) if held is None else held]
        for _ in range(self._state.moves_left[0]):
            if (action := next(line, game.release)) == game.release:
                break
            self._hinted.append(int(game.rules.neighbours[self._hinted[-1], action - game.cells]))

    def _let_go(self) -> int | None:
        return None if self.game.held(self._state) is None else self.game.release

    def _enter(self, cell: int, entered: int) -> int:
        """The pick waits for the first move, so that a stray click costs no drag."""
        if self.game.held(self._state) is None:
            return cell
        self._gripped, self._sliding[cell] = entered, self.view.centers[entered]
        self._hinted = self._hinted[1:] if self._hinted[:2] == [cell, entered] else []
        return self.game.move_action(cell, entered)

    def _turn_frames(self, before: Boards, action: int, after: Boards) -> Iterator[pygame.Surface]:
        yield from self.view.cascade_frames(before, action, after)


class SwapControls(Match3Controls):
    """A swap that makes no run is shown going there and back, and is not played."""

    legend = ("Drag a tile onto a neighbour, or click both",)
    _selected: int | None = None  # the first of two clicks
    _refusal: Iterator[pygame.Surface] = iter(())

    def hint(self) -> None:
        self._hinted = self.game.rules.swaps[next(self.expert_line())].tolist()

    def idle_frame(self) -> pygame.Surface:
        if (frame := next(self._refusal, None)) is not None:
            return frame
        picture = super().idle_frame()
        if self._selected is not None:
            self.view.draw_marker(self._selected, INK)
        return picture

    def _press(self, cell: int | None) -> int | None:
        first, self._selected = self._selected, None
        if cell is None or cell == first:
            return None
        if first is not None and cell in self.game.rules.neighbours[first]:
            return self._enter(first, cell)
        self._gripped = self._selected = cell
        return None

    def _enter(self, cell: int, entered: int) -> int | None:
        self._gripped = self._selected = None
        action = int(self.game.rules.swaps.tolist().index(sorted((cell, entered))))
        if self._state.mask[0, action]:
            self._refusal = iter(())
            return action
        self._refusal = self.view.exchange_frames(self._state, cell, entered, undone=True)
        return None

    def _turn_frames(self, before: Boards, action: int, after: Boards) -> Iterator[pygame.Surface]:
        yield from self.view.animate(before, action, after)
