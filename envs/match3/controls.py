"""The mouse in match-3."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame
from pygame import Vector2

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import ACCENT, INK
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import MOVES_LEFT, Boards

# With diagonals a cell's corners do not count as inside it, or a diagonal drag would clip its neighbours.
DIAGONAL_REACH = 0.62  # cells from the centre, across plus down
SLIDE_KEPT = 0.6  # the share of its way that a displaced tile still has to go after a frame


class Match3Controls(Controls[Match3]):
    """Mouse events wait in a queue, and each is read against the board of its own turn.

    What comes during a cascade is dropped, since it was aimed at a board that is no longer there.
    """

    def __init__(self, env: ArcadeEnv[Match3], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        swapping = "Drag a tile onto a neighbour, or click both"
        self.legend = (swapping if self.game.swap else "Drag a tile around, and let go to clear",)
        self._state: Boards = env.batch.state
        self._events: deque[pygame.Event] = deque()
        self._pointer = Vector2()
        self._gripped: int | None = None  # the cell of the tile under the pressed button
        self._selected: int | None = None  # the first of a swap's two clicks
        self._sliding: dict[int, Vector2] = {}
        self._refusal: Iterator[pygame.Surface] = iter(())
        self._hinted: list[int] = []

    def handle(self, event: pygame.Event) -> None:
        is_button = event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
        wanted = event.button == pygame.BUTTON_LEFT if is_button else event.type == pygame.MOUSEMOTION
        if wanted and not self._has_ended:
            self._events.append(event)

    def hint(self) -> None:
        game, line = self.game, self.expert_line()
        if game.swap:
            self._hinted = game.rules.swaps[next(line), :2].tolist()
            return
        held = game.held(self._state)
        self._hinted = [int(next(line)) if held is None else held]
        for _ in range(self._state.observation[0, MOVES_LEFT]):
            if (action := next(line, game.release)) == game.release:
                break
            self._hinted.append(int(game.rules.neighbours[self._hinted[-1], action - game.cells]))

    def next_action(self) -> int | None:
        while self._events:
            event = self._events[0]
            board = self.view.board
            self._pointer = Vector2(np.clip(event.pos, board.topleft, board.bottomright).tolist())
            # An event stays first in the queue until the tile has caught up with it.
            cell, letting_go = self._gripped, event.type == pygame.MOUSEBUTTONUP
            if cell is not None and (entered := self._toward_pointer(cell, letting_go)) is not None:
                action = self._swap(cell, entered) if self.game.swap else self._drag(cell, entered)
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
        yield from (self.view.animate if self.game.swap else self.view.cascade_frames)(before, action, after)
        self._events.clear()

    def idle_frame(self) -> pygame.Surface:
        if self._has_ended:
            return super().idle_frame()
        if (frame := next(self._refusal, None)) is not None:
            return frame
        centers = self.view.centers
        self._sliding = {cell: centers[cell].lerp(at, SLIDE_KEPT) for cell, at in self._sliding.items()}
        lifted = None if self._gripped is None else (self._gripped, self._pointer)
        picture: pygame.Surface = self.view.draw_play(self._state, lifted, self._sliding)
        if self._selected is not None:
            self.view.draw_marker(self._selected, INK)
        if self._hinted:
            self.view.draw_marker(self._hinted[0], ACCENT)
            self.view.draw_route(self._hinted, ACCENT)
        return picture

    @property
    def _has_ended(self) -> bool:
        return bool(self._state.episodes.terminated[0] or self._state.episodes.truncated[0])

    def _under_pointer(self) -> int:
        distances = [center.distance_squared_to(self._pointer) for center in self.view.centers]
        return distances.index(min(distances))

    def _has_tile(self, cell: int) -> bool:
        return bool(self._state.observation[0, cell] != self.game.colors)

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
            return None if self.game.held(self._state) is None else self.game.release
        if event.type != pygame.MOUSEBUTTONDOWN or self._gripped is not None:
            return None
        cell, first, self._selected = self._under_pointer(), self._selected, None
        if not self.view.board.collidepoint(event.pos) or not self._has_tile(cell) or cell == first:
            return None
        if first is not None and cell in self.game.rules.neighbours[first]:
            return self._swap(first, cell)
        self._gripped, self._selected = cell, cell if self.game.swap else None
        return None

    def _drag(self, cell: int, entered: int) -> int:
        """The pick waits for the first move, so that a stray click costs no drag."""
        if self.game.held(self._state) is None:
            return cell
        self._gripped, self._sliding[cell] = entered, self.view.centers[entered]
        self._hinted = self._hinted[1:] if self._hinted[:2] == [cell, entered] else []
        return self.game.move_action(cell, entered)

    def _swap(self, cell: int, other: int) -> int | None:
        """A swap that makes no run is shown going there and back, and is not played."""
        self._gripped = self._selected = None
        action = self.game.rules.swaps[:, :2].tolist().index(sorted((cell, other)))
        legal = self._state.mask[0, action]
        self._refusal = (
            iter(()) if legal else self.view.exchange_frames(self._state, cell, other, undone=True)
        )
        return int(action) if legal else None
