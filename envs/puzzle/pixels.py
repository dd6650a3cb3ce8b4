"""The sliding puzzle's "pixels": the board alone, with square tiles, in the middle of the frame."""

from itertools import permutations

import numpy as np
import pygame

from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display import drawing
from pocket_arcade.envs.display.drawing import BACKGROUND
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, paste
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.faces import home_color, picture_surface
from pocket_arcade.envs.puzzle.rules import Puzzles

MAX_SPRITE_MEGABYTES = 500
SMALLEST_FOR_FONT, SMALLEST_FOR_DIGITS = 14, 7  # sides of a tile; below both, only its colour names it
# Digits of 3 by 5 pixels: each octal figure is a row.
SMALL_DIGITS = ("75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717")
DARKEST, TINTS = 48, 64  # under `jitter`, each end of a colour's range takes one of so many values
CHANNEL_ORDERS = np.array(list(permutations(range(3))))


@kernel
def _compose(tiles: Array, first_sprites: Array, corners: Array, atlas: Atlas, frames: Array) -> None:
    for world in range(len(frames)):
        for cell in range(len(corners)):
            sprite = first_sprites[world] + tiles[world, cell]
            paste(frames[world], atlas, sprite, corners[cell, 0], corners[cell, 1])


@kernel(inline=True)
def _tint(piece: Array, channel: int, dark: int, light: int, target: Array) -> None:
    """Writes one channel of a piece to every third byte of `target`, stretched from dark to light."""
    for row in range(piece.shape[0]):
        for column in range(piece.shape[1]):
            target[row, 3 * column] = dark + ((light - dark) * np.int64(piece[row, column, channel]) >> 8)


@kernel
def _compose_jittered(
    tiles: Array, lots: Array, pictures: Array, orders: Array, corners: Array, side: int, frames: Array
) -> None:
    """A picture is larger than the board, and each episode's `lots` choose a part of it and new colours."""
    shifts = side // 2 + 1
    for world in range(len(frames)):
        picture = pictures[np.int64(lots[world]) % len(pictures)]
        down = random_below(lots, world, shifts) - corners[0, 0]
        right = random_below(lots, world, shifts) - corners[0, 1]
        order = orders[random_below(lots, world, len(orders))]
        for channel in range(3):
            dark, light = DARKEST + random_below(lots, world, TINTS), 255 - random_below(lots, world, TINTS)
            for cell in range(len(corners)):
                home = tiles[world, cell] - 1
                if home >= 0:
                    top, left = corners[home, 0] + down, corners[home, 1] + right
                    target = frames[world, corners[cell, 0] :, 3 * corners[cell, 1] + channel :]
                    _tint(picture[top : top + side, left : left + side], order[channel], dark, light, target)


class PuzzlePixels(PixelObservation[Puzzle, Puzzles]):
    """Numbered tiles, or the pieces of a picture with no numbers on them. The blank is dark."""

    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        self._side = side = self.size // max(game.rows, game.columns)
        self._cells, self._pictures = game.rows * game.columns, max(len(game.pictures), 1)
        if self._pictures * self._cells * side * side * 3 > MAX_SPRITE_MEGABYTES * MEGABYTE:
            raise ValueError(
                f"{self._pictures:,} pictures at observation_size={self.size} are over the limit of "
                f"{MAX_SPRITE_MEGABYTES} MB; use fewer pictures or a smaller size"
            )
        margins = (self.size - side * np.array([game.rows, game.columns])) // 2
        self._corners = margins + side * np.array(list(np.ndindex(game.rows, game.columns)))
        covered = game.rows * side == game.columns * side == self.size
        self._background = np.tile(np.array(BACKGROUND, np.uint8), (self.size, self.size))
        self._is_covered = covered and not game.jitter
        if game.jitter:
            self._whole = np.array([self._fitted(number, side // 2) for number in range(self._pictures)])
            return
        faces = np.empty((self._pictures, self._cells, side, side, 3), np.uint8)
        faces[:, 0] = BACKGROUND
        for number in range(self._pictures):
            faces[number, 1:] = self._numbered() if game.shows_numbers else self._pieces(number)
        colors = faces.reshape(-1, side, 3 * side)
        self._atlas = Atlas(colors, colors[:0], np.full((len(colors), 2), side, np.int64))  # all are opaque

    def compose(self, state: Puzzles, frames: Array) -> None:
        if not self._is_covered:
            frames[:] = self._background
        if self.game.jitter:
            layout = self._whole, CHANNEL_ORDERS, self._corners, self._side
            _compose_jittered(state.tiles, state.picture.astype(np.uint64), *layout, frames)
            return
        first_sprites = state.picture.astype(np.int64) % self._pictures * self._cells
        _compose(state.tiles, first_sprites, self._corners, self._atlas, frames)

    def _fitted(self, number: int, spare: int = 0) -> Array:
        """A picture at the board's size, and `spare` pixels more."""
        size = self.game.columns * self._side + spare, self.game.rows * self._side + spare
        picture = picture_surface(self.game, number)
        middle = picture.subsurface(pygame.Rect((0, 0), size).fit(picture.get_rect()))
        return drawing.pixels(pygame.transform.smoothscale(middle, size))

    def _pieces(self, number: int) -> Array:
        rows, columns, side = self.game.rows, self.game.columns, self._side
        grid = self._fitted(number).reshape(rows, side, columns, side, 3).swapaxes(1, 2)
        return grid.reshape(-1, side, side, 3)[:-1]

    def _numbered(self) -> Array:
        side, faces = self._side, []
        for tile in range(1, self._cells):
            face, gap = drawing.new_surface((side, side)), max(side // 20, 1) * (side >= SMALLEST_FOR_FONT)
            face.fill(BACKGROUND)
            face.fill(home_color(self.game, tile - 1), (0, 0, side - gap, side - gap))
            if side >= SMALLEST_FOR_FONT:
                drawing.write(face, str(tile), side, BACKGROUND, center=((side - gap) / 2, side * 0.53))
            elif side >= SMALLEST_FOR_DIGITS:
                _write_small(face, str(tile))
            faces.append(drawing.pixels(face))
        return np.array(faces)


def _write_small(face: pygame.Surface, number: str) -> None:
    left, top = (face.get_width() + 1 - 4 * len(number)) // 2, (face.get_height() - 5) // 2
    for place, row, column in np.ndindex(len(number), 5, 3):
        if int(SMALL_DIGITS[int(number[place])][row]) & (4 >> column):
            face.set_at((left + 4 * place + column, top + row), BACKGROUND)
