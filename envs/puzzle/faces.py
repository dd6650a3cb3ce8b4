"""What is on the tiles, in the view and in pixel observations alike."""

import pygame

from pocket_arcade.envs.display.drawing import Color, blend
from pocket_arcade.envs.puzzle import scenery
from pocket_arcade.envs.puzzle.env import Puzzle

# A numbered tile blends these by where it belongs: top left, top right, bottom left, bottom right.
CORNER_COLORS = ((255, 122, 110), (255, 204, 92), (158, 140, 255), (84, 220, 200))


def home_color(game: Puzzle, cell: int) -> Color:
    row, column = divmod(cell, game.columns)
    across = column / (game.columns - 1)
    top, bottom = (blend(left, right, across) for left, right in (CORNER_COLORS[:2], CORNER_COLORS[2:]))
    return blend(top, bottom, row / (game.rows - 1))


def picture_surface(game: Puzzle, number: int) -> pygame.Surface:
    """One of the user's pictures, or the built-in one if there are none."""
    if not game.pictures:
        return scenery.day()
    picture = game.pictures[number]
    return pygame.image.frombytes(picture.tobytes(), picture.size, "RGB")
