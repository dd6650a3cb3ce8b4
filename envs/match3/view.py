"""Pictures of match-3."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pygame
from pygame import Vector2

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display import drawing
from pocket_arcade.envs.display.drawing import (
    ACCENT,
    BACKGROUND,
    HEADER_HEIGHT,
    INK,
    MARGIN,
    PANEL,
    Color,
    ease,
)
from pocket_arcade.envs.display.gems import gem
from pocket_arcade.envs.display.view import View
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import POINTS_PER_TILE, Boards, DragState
from pocket_arcade.envs.match3.waves import Wave, waves

MAX_CELL, MAX_BOARD_SIDE, MIN_WIDTH = 64, 480, 368
RIM, FOOTER_HEIGHT = 8, 36
HELD_SCALE, HELD_OPACITY = 1.25, 170
PAUSE_FRAMES, MOVE_FRAMES, SWAP_FRAMES, CLEAR_FRAMES, FALL_FRAMES, DEAL_FRAMES = 12, 6, 10, 16, 12, 30
UNHURRIED_WAVES = 8  # later ones play faster and faster
# Where a route passes through a cell on each visit, in cells from its centre, so that it never hides itself.
LANES = ((0, 0), (0.16, 0.16), (-0.16, -0.16), (0.28, -0.28), (-0.28, 0.28))


def _progress(frames: int) -> list[float]:
    return [frame / frames for frame in range(1, frames + 1)]


class Match3View(View[Match3, Boards]):
    """The board under a header of counters. Its animations work a cascade out again, wave by wave."""

    def __init__(self, game: Match3) -> None:
        self.cell = min(MAX_CELL, MAX_BOARD_SIDE // max(game.rows, game.columns))
        self.board = pygame.Rect(0, 0, game.columns * self.cell, game.rows * self.cell)
        width = max(MIN_WIDTH, self.board.width + 2 * (RIM + MARGIN))
        super().__init__(game, (width, HEADER_HEIGHT + self.board.height + 2 * RIM + FOOTER_HEIGHT))
        self.board.midtop = (width // 2, HEADER_HEIGHT + RIM)
        self.centers = [
            Vector2(column + 0.5, row + 0.5) * self.cell + self.board.topleft
            for row, column in np.ndindex(game.rows, game.columns)
        ]
        self._backdrop = drawing.new_surface(self.size)
        self._backdrop.fill(BACKGROUND)
        self._backdrop.blit(drawing.smooth_sprite(self.size, self._paint_tray))
        # The kernels that replay a cascade load now, so that the first one does not freeze the window.
        next(waves(game, np.zeros(game.cells, np.int16), np.zeros(1, np.uint64)))

    def still(self, state: Boards) -> pygame.Surface:
        held = self.game.held(state)
        self.draw_play(state, None if held is None else (held, self.centers[held]))
        if state.episodes.terminated[0]:
            self._draw_caption(f"Final score {state.score[0]:,}")
        elif state.episodes.truncated[0]:
            self._draw_caption("Out of steps")
        return self.surface

    def animate(self, before: Boards, action: Any, after: Boards) -> Iterator[pygame.Surface]:
        if before.mask[0, action]:
            cells = self.game.exchanged(before, action)
            if cells is not None:
                yield from self.exchange_frames(before, *cells)
            elif self.game.held(after) is not None:
                for _ in range(PAUSE_FRAMES):  # time to see which tile was picked
                    yield self.still(after)
            yield from self.cascade_frames(before, action, after)
        yield self.still(after)

    def draw_play(
        self, state: Boards, lifted: tuple[int, Vector2] | None, moved: Mapping[int, Vector2] | None = None
    ) -> pygame.Surface:
        """A state with one cell's tile lifted to a point, and the tiles of `moved` on their way elsewhere."""
        tiles = state.board[0]
        self._draw_backdrop(state)
        self._draw_tiles(tiles, {**(moved or {}), **({lifted[0]: None} if lifted else {})})
        if isinstance(state, DragState) and self.game.held(state) is not None:
            moves = self.game.moves - state.moves_left[0]
            self.draw_route(state.route[0, : moves + 1].tolist(), INK)
        if lifted:
            sprite = gem(int(tiles[lifted[0]]), round(self.cell * HELD_SCALE), glow=0.3).copy()
            sprite.set_alpha(HELD_OPACITY)
            self.surface.blit(sprite, sprite.get_rect(center=lifted[1]))
        return self.surface

    def exchange_frames(
        self, state: Boards, cell: int, other: int, undone: bool = False
    ) -> Iterator[pygame.Surface]:
        start, end = self.centers[cell], self.centers[other]
        is_held = self.game.held(state) is not None
        way = _progress(MOVE_FRAMES if is_held else SWAP_FRAMES)
        for progress in way + way[::-1] if undone else way:
            going, coming = start.lerp(end, ease(progress)), end.lerp(start, ease(progress))
            yield self.draw_play(state, (cell, going) if is_held else None, {cell: going, other: coming})

    def cascade_frames(self, before: Boards, action: int, after: Boards) -> Iterator[pygame.Surface]:
        """What follows a step that ends a turn. Other steps have no frames."""
        if after.turns_left[0] == before.turns_left[0]:
            return
        tiles, cells = before.board[0].copy(), self.game.exchanged(before, action)
        if cells is not None:
            tiles[list(cells)] = tiles[list(reversed(cells))]
        score, combos = int(before.score[0]), int(before.combos[0])
        if isinstance(before, DragState) and isinstance(after, DragState):
            moves = self.game.moves - before.moves_left[0] + (cells is not None)
            self._draw_backdrop(after, score, combos)
            self._draw_tiles(tiles)
            self.draw_route(after.route[0, : moves + 1].tolist(), INK)
            yield from [self.surface] * PAUSE_FRAMES
        for number, wave in enumerate(waves(self.game, tiles, before.episodes.rng), 1):
            score, combos = score + POINTS_PER_TILE * int(wave.cleared.sum()), combos + wave.combos
            chain = combos - int(before.combos[0])
            self._draw_backdrop(after, score, combos)
            self._draw_caption(f"{chain} combo{'s' * (chain > 1)}")
            yield from self._wave_frames(tiles, wave, min(1, UNHURRIED_WAVES / number))
            tiles = wave.tiles
        if (tiles != after.board[0]).any():
            yield from self._deal_frames(tiles, after)

    def draw_route(self, route: list[int], color: Color) -> None:
        """A line through cells, from a dot to an arrow's head."""
        points, visits = [], Counter[int]()
        for cell in route:
            points.append(self.centers[cell] + Vector2(LANES[visits[cell] % len(LANES)]) * self.cell)
            visits[cell] += 1
        for shade, radius in ((BACKGROUND, self.cell / 32 + 1.5), (color, self.cell / 32)):
            pygame.draw.aacircle(self.surface, shade, points[0], radius + self.cell / 12)
            for start, end in pairwise(points):
                across = (end - start).normalize().rotate(90) * radius
                corners = [start + across, end + across, end - across, start - across]
                pygame.draw.polygon(self.surface, shade, corners)
                pygame.draw.aalines(self.surface, shade, True, corners)
                pygame.draw.aacircle(self.surface, shade, end, radius)
            if len(points) > 1:
                along = (points[-1] - points[-2]).normalize() * (radius + self.cell / 24)
                tail, tip = points[-1] - along * 1.2, points[-1] + along * 1.3
                drawing.draw_arrow(self.surface, (tail.x, tail.y), (tip.x, tip.y), shade, along.length())

    def draw_marker(self, cell: int, color: Color) -> None:
        box = pygame.Rect(0, 0, self.cell, self.cell).move_to(center=self.centers[cell])
        pygame.draw.rect(self.surface, color, box, max(2, self.cell // 20), self.cell // 6)

    def _wave_frames(self, tiles: Array, wave: Wave, pace: float) -> Iterator[pygame.Surface]:
        """The runs light up and shrink away, and then tiles fall, over the backdrop just drawn."""
        backdrop, cleared = self.surface.copy(), np.flatnonzero(wave.cleared).tolist()
        for progress in _progress(max(2, round(CLEAR_FRAMES * pace))):
            self.surface.blit(backdrop)
            self._draw_tiles(tiles, dict.fromkeys(cleared))
            side = 2 * round(self.cell / 2 * (1 - ease(2 * progress - 1)))
            for cell in cleared if side else ():
                sprite = gem(int(tiles[cell]), side, glow=0.6)
                self.surface.blit(sprite, sprite.get_rect(center=self.centers[cell]))
            yield self.surface
        for progress in _progress(max(2, round(FALL_FRAMES * pace))):
            self.surface.blit(backdrop)
            self._draw_falling(wave.tiles, wave.drops - wave.drops.max() * progress**2)
            yield self.surface

    def _deal_frames(self, old_tiles: Array, after: Boards) -> Iterator[pygame.Surface]:
        """The old board drops out, and the new one follows it."""
        for progress in _progress(DEAL_FRAMES):
            fallen = np.full(self.game.cells, self.game.rows * ease(progress))
            self._draw_backdrop(after)
            self._draw_tiles(old_tiles, self._raised(-fallen))
            self._draw_falling(after.board[0], self.game.rows - fallen)
            self._draw_caption("New deal")
            yield self.surface

    def _raised(self, rows: Array) -> dict[int, Vector2]:
        return {cell: self.centers[cell] - (0, rise * self.cell) for cell, rise in enumerate(rows.tolist())}

    def _draw_falling(self, tiles: Array, rows_to_go: Array) -> None:
        self._draw_tiles(tiles, self._raised(rows_to_go.clip(0)))

    def _draw_tiles(self, tiles: Array, places: Mapping[int, Vector2 | None] | None = None) -> None:
        """Draws each tile in its cell, unless `places` gives it another centre, or None to leave it out."""
        self.surface.set_clip(self.board)
        half = Vector2(self.cell / 2)
        for cell, tile in enumerate(tiles.tolist()):
            center = places.get(cell, self.centers[cell]) if places else self.centers[cell]
            if tile != self.game.colors and center is not None:
                self.surface.blit(gem(tile, self.cell), center - half)
        self.surface.set_clip(None)

    def _draw_backdrop(self, state: Boards, score: int | None = None, combos: int | None = None) -> None:
        """The empty board and the header, where a cascade's running totals may stand in for the state's."""
        self.surface.blit(self._backdrop)
        readings = {
            "score": f"{state.score[0] if score is None else score:,}",
            "combos": f"{state.combos[0] if combos is None else combos:,}",
        }
        readings |= {name: str(left) for name, left in self.game.counters(state).items()}
        drawing.draw_header(self.surface, readings)

    def _draw_caption(self, text: str) -> None:
        middle = self.board.centerx, self.size[1] - FOOTER_HEIGHT / 2
        drawing.write(self.surface, text, 30, ACCENT, center=middle)

    def _paint_tray(self, large: pygame.Surface) -> None:
        scale = drawing.OVERSAMPLE
        tray = [length * scale for length in self.board.inflate(2 * RIM, 2 * RIM)]
        pygame.draw.rect(large, PANEL, tray, border_radius=2 * RIM * scale)
        for cell, center in enumerate(self.centers):
            if sum(divmod(cell, self.game.columns)) % 2 == 0:
                box = pygame.Rect(0, 0, self.cell * scale, self.cell * scale).move_to(center=center * scale)
                pygame.draw.rect(
                    large, drawing.blend(PANEL, INK, 0.05), box, border_radius=self.cell * scale // 8
                )
