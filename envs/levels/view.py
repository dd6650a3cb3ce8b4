"""Pictures of match-3 levels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pygame
from pygame import Vector2

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import (
    ACCENT,
    BACKGROUND,
    BAD,
    GOOD,
    HEADER_HEIGHT,
    INK,
    MARGIN,
    MUTED,
    PANEL,
    Color,
    blend,
    ease,
    write,
)
from pocket_arcade.envs.display.view import View
from pocket_arcade.envs.levels.art import floor_sprite, piece_sprite, shade_of
from pocket_arcade.envs.levels.board import (
    BOMB,
    CELLS,
    COLOR,
    COLOR_BOMB,
    EMPTY,
    GOAL_TOTAL,
    GOALS,
    HOLE,
    ICE,
    ICE_GOAL,
    MAX_COLORS,
    MOVES_LEFT,
    PIECE,
    PLAIN,
    ROW_CLEARER,
    SIDE,
    extent,
)
from pocket_arcade.envs.levels.env import Levels, cells_of
from pocket_arcade.envs.levels.rules import LevelState
from pocket_arcade.envs.levels.waves import Wave, waves

BOARD_SIDE, MAX_CELL, FOOTER_HEIGHT, ICON = 480, 60, 40, 28
SWAP_FRAMES, CLEAR_FRAMES, BLAST_FRAMES, DEAL_FRAMES = 10, 14, 24, 40
FALL_FRAMES = 7  # for one row; longer falls speed up
UNHURRIED_WAVES = 6  # later ones play faster and faster
FEW_MOVES = 5


def _progress(frames: float) -> list[float]:
    count = max(2, round(frames))
    return [frame / count for frame in range(1, count + 1)]


def _row_and_column(cells: list[int]) -> tuple[Array, Array]:
    return np.divmod(np.array(cells), SIDE)


class LevelsView(View[Levels, LevelState]):
    """The board under its goals. The window keeps its size, and each level is scaled to fill it."""

    def __init__(self, game: Levels) -> None:
        super().__init__(game, (BOARD_SIDE + 2 * MARGIN, HEADER_HEIGHT + MARGIN + BOARD_SIDE + FOOTER_HEIGHT))
        self.board = pygame.Rect(MARGIN, HEADER_HEIGHT + MARGIN, BOARD_SIDE, BOARD_SIDE)
        self.cell, self._corner = MAX_CELL, Vector2()

    def prepare(self, state: LevelState) -> None:
        """Lays the level out, and loads the kernels that replay a move, so that none freezes a window."""
        self.still(state)
        next(waves(state, int(state.mask[0].argmax())))

    def still(self, state: LevelState) -> pygame.Surface:
        self.draw(state.board[0], state.counters[0])
        if state.episodes.success[0]:
            spare = int(state.moves_left[0])
            self._draw_caption(f"Won, with {spare} move{'s' * (spare != 1)} to spare", GOOD)
        elif state.episodes.terminated[0] or state.episodes.truncated[0]:
            self._draw_caption("Out of steps" if state.moves_left[0] else "Out of moves", BAD)
        return self.surface

    def animate(self, before: LevelState, action: Any, after: LevelState) -> Iterator[pygame.Surface]:
        if before.mask[0, action]:
            pair = list(cells_of(action))
            yield from self.swap_frames(before, pair[0], pair[1])
            board = before.board[0].copy()
            board[np.ix_([PIECE, COLOR], pair)] = board[np.ix_([PIECE, COLOR], pair[::-1])]
            for number, wave in enumerate(waves(before, action), 1):
                wave.counters[MOVES_LEFT] -= 1
                for _ in self._wave_frames(
                    board, wave, pair if number == 1 else [], min(1, UNHURRIED_WAVES / number)
                ):
                    self._draw_caption(f"Cascade x{number}" if number > 1 else "", ACCENT)
                    yield self.surface
                board = wave.settled
            if (board != after.board[0]).any():
                yield from self._deal_frames(board, after)
        yield self.still(after)

    def center(self, cell: int) -> Vector2:
        """In the level that was drawn last."""
        return self._corner + Vector2(cell % SIDE + 0.5, cell // SIDE + 0.5) * self.cell

    def cell_at(self, point: Vector2 | tuple[float, float]) -> int | None:
        column, row = (int(length // self.cell) for length in Vector2(point) - self._corner)
        return row * SIDE + column if 0 <= row < SIDE and 0 <= column < SIDE else None

    def draw(
        self, board: Array, counters: Array, places: Mapping[int, Vector2 | None] | None = None
    ) -> pygame.Surface:
        """Each piece is in its cell, unless `places` gives it another centre, or None to leave it out."""
        rows, columns = extent(board)
        self.cell = min(MAX_CELL, BOARD_SIDE // max(rows, columns))
        self._corner = self.board.center - Vector2(columns, rows) * self.cell // 2
        self.surface.fill(BACKGROUND)
        self._draw_header(counters)
        for cell in np.flatnonzero(board[PIECE] != HOLE).tolist():
            is_light = sum(divmod(cell, SIDE)) % 2 == 0
            self._blit(floor_sprite(int(board[ICE, cell]), self.cell, is_light), self.center(cell))
        self.surface.set_clip((self._corner, Vector2(columns, rows) * self.cell))
        for cell in np.flatnonzero((board[PIECE] != HOLE) & (board[PIECE] != EMPTY)).tolist():
            if (center := (places or {}).get(cell, self.center(cell))) is not None:
                self._draw_piece(board, cell, center)
        self.surface.set_clip(None)
        return self.surface

    def draw_marker(self, cell: int, color: Color) -> None:
        box = pygame.Rect(0, 0, self.cell, self.cell).move_to(center=self.center(cell))
        pygame.draw.rect(self.surface, color, box, 3, self.cell // 6)

    def swap_frames(
        self, state: LevelState, cell: int, other: int, undone: bool = False
    ) -> Iterator[pygame.Surface]:
        self.draw(state.board[0], state.counters[0])
        start, end, way = self.center(cell), self.center(other), _progress(SWAP_FRAMES)
        for progress in way + way[::-1] if undone else way:
            places = {cell: start.lerp(end, ease(progress)), other: end.lerp(start, ease(progress))}
            yield self.draw(state.board[0], state.counters[0], places)

    def _wave_frames(self, board: Array, wave: Wave, pair: list[int], pace: float) -> Iterator[None]:
        changed = np.flatnonzero((board[[PIECE, ICE]] != wave.cleared[[PIECE, ICE]]).any(axis=0)).tolist()
        blasts = self._blasts(board, changed, pair)
        for progress in _progress((BLAST_FRAMES if blasts else CLEAR_FRAMES) * pace):
            self.draw(wave.cleared, wave.counters, dict.fromkeys(changed))
            for cell in changed:
                self._draw_break(board, wave.cleared, cell, progress)
            for cell, piece, reach in blasts:
                if piece == COLOR_BOMB:
                    self._draw_rays(board, cell, pair, progress)
                else:
                    self._draw_blast(board, cell, piece, reach, progress)
            yield None
        # Every tile drops at one speed, so that a column moves as a whole.
        ways = {cell: _row_and_column(path) for cell, path in wave.paths.items() if path[0] != cell}
        depth = max((rows[-1] - rows[0] for rows, _ in ways.values()), default=0)
        for progress in _progress(FALL_FRAMES * depth**0.6 * pace):
            places: dict[int, Vector2 | None] = {}
            for cell, (rows, columns) in ways.items():
                row = min(rows[0] + depth * progress**2, rows[-1])
                place = Vector2(float(np.interp(row, rows, columns)), float(row))
                has_entered = (board[PIECE, columns[0] :: SIDE][: max(0, int(row + 1.5))] != HOLE).any()
                places[cell] = self.center(0) + place * self.cell if has_entered else None
            self.draw(wave.settled, wave.counters, places)
            yield None

    def _blasts(self, board: Array, changed: list[int], pair: list[int]) -> list[tuple[int, int, int]]:
        """The cell, kind and reach to each side of every blast in a wave."""
        pieces = board[PIECE].tolist()
        blasts = [(cell, pieces[cell], 0) for cell in changed if PLAIN < pieces[cell] < HOLE]
        kinds = sorted(pieces[cell] for cell in pair)
        if not kinds or kinds[0] == PLAIN:
            return blasts
        if kinds[1] == COLOR_BOMB:
            targets = board[COLOR] == board[COLOR, pair].max()
            for cell in np.flatnonzero(targets & (board[PIECE] == PLAIN)).tolist():
                line = int(ROW_CLEARER) + sum(divmod(cell, SIDE)) % 2
                blasts.append((cell, kinds[0] if kinds[0] == BOMB else line, 0))
            return blasts
        together = [BOMB] if kinds[0] == BOMB else [ROW_CLEARER, ROW_CLEARER + 1]
        others = [blast for blast in blasts if blast[0] not in pair]
        return others + [(pair[1], int(piece), int(kinds[1] == BOMB)) for piece in together]

    def _draw_rays(self, board: Array, cell: int, pair: list[int], progress: float) -> None:
        """From a colour bomb to each tile that it takes."""
        colors, center, fading = board[COLOR], self.center(cell), 1 - ease(2 * progress - 1)
        taken = colors[pair].max() if cell in pair else 1 + np.bincount(colors, minlength=2)[1:].argmax()
        for target in np.flatnonzero(colors == taken if taken else colors).tolist() if fading else ():
            tip = center.lerp(self.center(target), ease(2.5 * progress))
            pygame.draw.aaline(self.surface, shade_of(colors[target]), center, tip, 1 + round(2 * fading))

    def _draw_blast(self, board: Array, cell: int, piece: int, reach: int, progress: float) -> None:
        center, fading = self.center(cell), 1 - ease(2 * progress - 1)
        shade = blend(shade_of(board[COLOR, cell]), INK, 0.55)
        self.surface.set_clip(self.board)
        if piece == BOMB:
            radius = (1.6 + reach) * self.cell * ease(1.5 * progress)
            pygame.draw.aacircle(self.surface, shade, center, radius, 1 + round(self.cell / 3 * fading))
        else:
            size = 2 * BOARD_SIDE * ease(2 * progress), (0.3 + 2 * reach) * self.cell * fading
            beam = pygame.Rect((0, 0), size if piece == ROW_CLEARER else size[::-1]).move_to(center=center)
            pygame.draw.rect(self.surface, shade, beam, border_radius=self.cell // 4)
        self.surface.set_clip(None)

    def _draw_break(self, board: Array, cleared: Array, cell: int, progress: float) -> None:
        """What was in a cell shrinks away in sparks, and what is left in its place grows."""
        center, late, old, new = (
            self.center(cell),
            ease(2 * progress - 1),
            board[PIECE, cell],
            cleared[PIECE, cell],
        )
        if new > HOLE:
            self._draw_piece(cleared, cell, center + Vector2(3 * np.sin(25 * progress) * (1 - progress), 0))
        elif old != EMPTY:
            self._draw_piece(board, cell, center, 1 - late, glow=0.5)
        if EMPTY < new < HOLE:
            self._draw_piece(cleared, cell, center, late * (1 + 2 * (1 - progress)))
        shade = ACCENT if old > HOLE else shade_of(board[COLOR, cell])
        for spark in range(5 if 0 < late < 1 else 0):
            spot = center + Vector2(self.cell * (0.2 + 0.5 * late), 0).rotate(72 * spark + 37 * cell)
            pygame.draw.aacircle(self.surface, shade, spot, self.cell / 12 * (1 - late))

    def _deal_frames(self, old: Array, after: LevelState) -> Iterator[pygame.Surface]:
        """The tiles gather in the middle, and spread out again in new colours."""
        tiles = [cell for cell in range(CELLS) if EMPTY < old[PIECE, cell] < HOLE]
        for progress in _progress(DEAL_FRAMES):
            gathered = ease(1 - abs(2 * progress - 1))
            places = {cell: self.center(cell).lerp(self.board.center, gathered) for cell in tiles}
            self.draw(old if progress < 0.5 else after.board[0], after.counters[0], places)
            self._draw_caption("New deal", ACCENT)
            yield self.surface

    def _draw_header(self, counters: Array) -> None:
        moves, goals = counters[MOVES_LEFT], np.flatnonzero(counters[:GOALS]).tolist()
        write(self.surface, "MOVES", 16, MUTED, center=(MARGIN + 24, 16))
        write(self.surface, str(moves), 34, BAD if moves <= FEW_MOVES else INK, center=(MARGIN + 24, 38))
        spacing = min(84, (BOARD_SIDE - 56) // max(1, len(goals)))
        for place, goal in enumerate(goals):
            center = Vector2(self.board.right - spacing * (len(goals) - place) + ICON // 2, 30)
            crate_or_tile = (int(PLAIN), goal + 1) if goal < MAX_COLORS else (int(HOLE) + 1, 0)
            self._blit(
                floor_sprite(2, ICON) if goal == ICE_GOAL else piece_sprite(*crate_or_tile, ICON), center
            )
            size = 30 if spacing > 70 else 20
            write(self.surface, str(counters[goal]), size, midleft=(center.x + ICON // 2 + 2, center.y + 1))
        done = 1 - counters[:GOALS].sum() / max(1, counters[GOAL_TOTAL])
        for shade, share in ((PANEL, 1), (GOOD, done)):
            pygame.draw.rect(
                self.surface, shade, (MARGIN, HEADER_HEIGHT, round(BOARD_SIDE * share), 6), border_radius=3
            )

    def _draw_caption(self, text: str, color: Color) -> None:
        write(self.surface, text, 30, color, center=(self.board.centerx, self.size[1] - FOOTER_HEIGHT / 2))

    def _draw_piece(
        self, board: Array, cell: int, center: Vector2, scale: float = 1, glow: float = 0
    ) -> None:
        side = self.cell if scale == 1 else 4 * round(self.cell * scale / 4)  # few sizes, to cache them all
        if side:
            self._blit(piece_sprite(int(board[PIECE, cell]), int(board[COLOR, cell]), side, glow), center)

    def _blit(self, sprite: pygame.Surface, center: Vector2) -> None:
        self.surface.blit(sprite, center - Vector2(sprite.size) / 2)
