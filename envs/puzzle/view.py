"""Pictures of the sliding puzzle."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pygame

from pocket_arcade.envs.display import drawing
from pocket_arcade.envs.display.drawing import ACCENT, BACKGROUND, HEADER_HEIGHT, INK, MARGIN, PANEL
from pocket_arcade.envs.display.view import View
from pocket_arcade.envs.puzzle import scenery
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.faces import home_color, picture_surface
from pocket_arcade.envs.puzzle.rules import Puzzles

BOARD_SIDE = 384  # of the board's longer side, at most
MAX_CELL = 128
RIM = 8
SLIDE_FRAMES = 6
FLIP_FRAMES = 14  # of one tile
WAVE_FRAMES = 45  # between the first tile's flip and the last one's


class PuzzleView(View[Puzzle, Puzzles]):
    def __init__(self, game: Puzzle) -> None:
        self.cell = min(MAX_CELL, BOARD_SIDE // max(game.rows, game.columns))
        height = HEADER_HEIGHT + game.rows * self.cell + 2 * RIM + MARGIN
        super().__init__(game, (BOARD_SIDE + 2 * (RIM + MARGIN), height))
        self.board = pygame.Rect(0, 0, game.columns * self.cell, game.rows * self.cell)
        self.board.midtop = (self.size[0] // 2, HEADER_HEIGHT + RIM)
        self.cells = [
            pygame.Rect(0, 0, self.cell, self.cell)
            .move(self.board.topleft)
            .move(x * self.cell, y * self.cell)
            for y, x in np.ndindex(game.rows, game.columns)
        ]
        self.goal = np.roll(np.arange(len(self.cells)), -1)  # `solve --out` may set another
        self._bevel = drawing.smooth_sprite((self.cell, self.cell), self._paint_bevel)
        self._faces, self._picture_shown = self._front_faces(0), 0
        # Frames redraw only the header and the board, so the tray around it is drawn once.
        self.surface.fill(BACKGROUND)
        self.surface.blit(drawing.smooth_sprite(self.size, self._paint_tray))

    def still(self, state: Puzzles) -> pygame.Surface:
        if state.episodes.success[0]:
            self._draw_header(state)
            self.surface.blit(self._prize, self.board)
            return self.surface
        self._draw_tiles(state)
        if state.episodes.truncated[0]:
            banner = self.board.inflate(0, 48 - self.board.height)
            self.surface.fill(BACKGROUND, banner)
            drawing.write(self.surface, "Out of moves", min(36, banner.width // 5), center=banner.center)
        return self.surface

    def animate(self, before: Puzzles, action: Any, after: Puzzles) -> Iterator[pygame.Surface]:
        self._choose_faces(after)
        came_from = np.argsort(before.tiles[0])
        for frame in range(1, SLIDE_FRAMES):
            yield self._slide(came_from.tolist(), after, drawing.ease(frame / SLIDE_FRAMES))
        if after.episodes.success[0]:
            self._draw_tiles(after)
            for _ in range(FLIP_FRAMES):  # time to see the finished board
                yield self.surface
            for frame in range(1, WAVE_FRAMES + FLIP_FRAMES):
                yield self._flip(frame)
        yield self.still(after)

    def cell_at(self, position: tuple[int, int]) -> int | None:
        return next((cell for cell, box in enumerate(self.cells) if box.collidepoint(position)), None)

    def draw_hint(self, cell: int, blank: int) -> None:
        """Marks the tile in `cell` on the latest frame, with an arrow toward the blank."""
        box = self.cells[cell]
        along = (pygame.Vector2(self.cells[blank].center) - box.center).normalize() * self.cell
        pygame.draw.rect(self.surface, INK, box, max(2, self.cell // 24), self.cell // 8)
        for color, start, end, width in ((BACKGROUND, 0.27, 0.8, 0.135), (ACCENT, 0.29, 0.77, 0.105)):
            tail, tip = along * start + box.center, along * end + box.center
            drawing.draw_arrow(self.surface, (tail.x, tail.y), (tip.x, tip.y), color, self.cell * width)

    def _draw_header(self, state: Puzzles) -> None:
        in_place = np.count_nonzero(self.goal[state.tiles[0] == self.goal])
        readings = {"moves": str(state.episodes.steps[0]), "in place": f"{in_place} / {len(self.cells) - 1}"}
        drawing.draw_header(self.surface, readings)

    def _draw_tiles(self, state: Puzzles) -> None:
        self._choose_faces(state)
        self._draw_header(state)
        self.surface.fblits(
            zip([self._faces[tile] for tile in state.tiles[0].tolist()], self.cells, strict=True)
        )

    def _slide(self, came_from: list[int], after: Puzzles, progress: float) -> pygame.Surface:
        self._draw_header(after)
        self.surface.fill(PANEL, self.board)
        for tile, box in zip(after.tiles[0].tolist(), self.cells, strict=True):
            if tile:
                start = pygame.Vector2(self.cells[came_from[tile]].topleft)
                self.surface.blit(self._faces[tile], round(start.lerp(box.topleft, progress)))
        return self.surface

    def _flip(self, frame: int) -> pygame.Surface:
        """Each tile turns about its upright axis, a little later than the one before it."""
        self.surface.fill(PANEL, self.board)
        for cell, box in enumerate(self.cells):
            delay = WAVE_FRAMES * cell // (len(self.cells) - 1)
            turned = drawing.ease((frame - delay) / FLIP_FRAMES)
            face = self._faces[self.goal[cell]] if turned < 0.5 else self._piece(self._prize, cell)
            width = 2 * round(self.cell / 2 * abs(math.cos(math.pi * turned)))
            if width < self.cell:
                face = pygame.transform.scale(face, (width, self.cell))
            self.surface.blit(face, face.get_rect(center=box.center))
        return self.surface

    @cached_property
    def _prize(self) -> pygame.Surface:
        return self._fitted(scenery.night())

    def _fitted(self, picture: pygame.Surface) -> pygame.Surface:
        """The largest middle part of a picture that has the board's shape, at the board's size."""
        whole = picture.get_rect()
        fitted = drawing.new_surface(self.board.size)
        fitted.blit(pygame.transform.smoothscale(picture.subsurface(self.board.fit(whole)), self.board.size))
        return fitted

    def _piece(self, picture: pygame.Surface, cell: int) -> pygame.Surface:
        return picture.subsurface(self.cells[cell].move(-self.board.left, -self.board.top))

    def _choose_faces(self, state: Puzzles) -> None:
        number = int(state.picture[0]) % max(len(self.game.pictures), 1)
        if number != self._picture_shown:
            self._faces, self._picture_shown = self._front_faces(number), number

    def _front_faces(self, number: int) -> list[pygame.Surface]:
        """One opaque sprite per tile, the blank's first."""
        picture = None if self.game.shows_numbers else self._fitted(picture_surface(self.game, number))
        faces = [drawing.new_surface((self.cell, self.cell)) for _ in self.cells]
        faces[0].fill(PANEL)
        for tile, face in enumerate(faces[1:], 1):
            if picture is None:
                face.fill(home_color(self.game, tile - 1))
                middle = (self.cell / 2, self.cell / 2)
                drawing.write(face, str(tile), self.cell * 5 // 8, BACKGROUND, center=middle)
            else:
                face.blit(self._piece(picture, tile - 1))
                self._draw_badge(face, tile)
            face.blit(self._bevel)
        return faces

    def _draw_badge(self, face: pygame.Surface, tile: int) -> None:
        """Two pieces of a picture can look alike, so each keeps a small number."""
        number = drawing.label(str(tile), max(14, self.cell // 5))
        badge = pygame.Surface((number.get_width() + 8, number.get_height() + 2), pygame.SRCALPHA, 32)
        pygame.draw.rect(badge, (*BACKGROUND, 130), badge.get_rect(), border_radius=5)
        badge.blit(number, (4, 2))
        face.blit(badge, (self.cell // 16, self.cell // 16))

    def _paint_tray(self, large: pygame.Surface) -> None:
        box = [length * drawing.OVERSAMPLE for length in self.board.inflate(2 * RIM, 2 * RIM)]
        pygame.draw.rect(large, PANEL, box, border_radius=2 * RIM * drawing.OVERSAMPLE)

    def _paint_bevel(self, large: pygame.Surface) -> None:
        """Laid over a square face, this leaves a rounded tile with a shaded lower edge."""
        side = large.get_width()
        gap, radius = max(drawing.OVERSAMPLE, side // 48), side // 10
        tile = large.get_rect().inflate(-2 * gap, -2 * gap)
        large.fill(PANEL)
        pygame.draw.rect(large, (*PANEL, 90), tile, border_radius=radius)
        tile.height -= side // 24
        pygame.draw.rect(large, (*PANEL, 0), tile, border_radius=radius)
