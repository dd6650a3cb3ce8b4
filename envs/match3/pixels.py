"""Match-3's "pixels": the board, and beside or below it a bar for each count of moves or turns left."""

import numpy as np
import pygame

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display import drawing
from pocket_arcade.envs.display.drawing import BACKGROUND, INK, MUTED, PANEL, blend
from pocket_arcade.envs.display.gems import GEMS
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, paste
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import HELD, Boards

SMALLEST_FOR_SHAPES = 5  # a tile's side; smaller ones are plain squares
BAR_COLORS = (MUTED, INK)  # from the last counter backward: the turns, then the moves


@kernel
def _paste_tiles(observations: Array, corners: Array, first_held: int, atlas: Atlas, frames: Array) -> None:
    """The sprites of held tiles start at `first_held`, which is 0 in a game that has none."""
    for world in range(len(frames)):
        for cell in range(len(corners)):
            sprite = observations[world, cell] + first_held * (observations[world, HELD] == cell)
            paste(frames[world], atlas, sprite, corners[cell, 0], corners[cell, 1])


@kernel
def _draw_bars(counts: Array, limit: int, color: Array, strips: Array) -> None:
    """Lights strips shaped [world, across, along, channel]. The last pixel fades, so small changes show."""
    _, thickness, length, _ = strips.shape
    for world in range(len(strips)):
        lit = counts[world] * length * 256 // limit
        for along in range(length):
            share = min(max(lit - 256 * along, 0), 256)
            for channel in range(3):
                value = (color[channel] * share + PANEL[channel] * (256 - share)) >> 8
                for across in range(thickness):
                    strips[world, across, along, channel] = value


def _face(color: int, side: int, held: bool) -> Array:
    body, outline = GEMS[color]
    face = drawing.new_surface((side, side))
    if side < SMALLEST_FOR_SHAPES:
        face.fill(blend(body, INK, 0.7) if held else body)
        if held and side > 2:
            face.fill(body, face.get_rect().inflate(-2, -2))
        return drawing.pixels(face)

    def paint(large: pygame.Surface) -> None:
        middle = large.get_width() / 2
        large.fill(INK if held else BACKGROUND)
        corners = [(middle * (1 + 0.92 * x) - 0.5, middle * (1 + 0.92 * y) - 0.5) for x, y in outline]
        pygame.draw.polygon(large, blend(body, BACKGROUND, 0.2 * held), corners)

    face.blit(drawing.smooth_sprite((side, side), paint), (0, 0))
    return drawing.pixels(face)


class Match3Pixels(PixelObservation[Match3, Boards]):
    """Each colour has its shape, the held tile lies on white, and an empty cell is dark."""

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self._limits = list(game.counter_limits.values())[::-1]
        self._upright = game.rows > game.columns  # the bars go where the board leaves most room
        shorter, longer = sorted((game.rows, game.columns))
        side = min(self.size // longer, (self.size - len(self._limits)) // shorter)
        self._pitch = min((self.size - side * shorter) // len(self._limits), self.size // 12)
        across = (self.size - side * shorter - self._pitch * len(self._limits)) // 2
        self._bars_from, along = across + side * shorter, (self.size - side * longer) // 2
        first_corner = (along, across) if self._upright else (across, along)
        self._corners = first_corner + side * np.array(list(np.ndindex(game.rows, game.columns)))
        self._background = np.tile(np.array(BACKGROUND, np.uint8), (self.size, self.size))
        faces = np.full((2, game.colors + 1, side, side, 3), BACKGROUND, np.uint8)
        for held, color in np.ndindex(2, game.colors):
            faces[held, color] = _face(color, side, bool(held))
        colors = faces.reshape(-1, side, 3 * side)
        self._atlas = Atlas(colors, colors[:0], np.full((len(colors), 2), side, np.int64))  # all are opaque
        self._first_held = 0 if game.swap else game.colors + 1
        self._bar_colors = np.array(BAR_COLORS)

    def compose(self, state: Boards, frames: Array) -> None:
        frames[:] = self._background
        _paste_tiles(state.observation, self._corners, self._first_held, self._atlas, frames)
        pictures = frames.reshape(len(frames), self.size, self.size, 3)
        lines = pictures.swapaxes(1, 2)[:, :, ::-1] if self._upright else pictures
        for bar, limit in enumerate(self._limits):
            start = self._bars_from + bar * self._pitch
            strips = lines[:, start + self._pitch // 3 : start + self._pitch]
            _draw_bars(state.observation[:, -1 - bar], limit, self._bar_colors[bar], strips)
