"""The "pixels" observation: the frame of 12x12 cells, with the counters as tallies beside and below it."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import BACKGROUND, INK, blend
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, fill, make_atlas, overlay, paste
from pocket_arcade.envs.jit.kernel import kernel, pinned
from pocket_arcade.envs.levels.art import FROST, WOODS, floor_sprite, piece_sprite, shade_of
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLOR,
    COLORS,
    EMPTY,
    HOLE,
    ICE,
    MAX_COLORS,
    MAX_LAYERS,
    ONE,
    PIECE,
    PIECES,
    SIDE,
    ZERO,
)
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.rules import LevelState

_FIRST_FLOOR, _FLOORS = ZERO, MAX_LAYERS + 1  # in the atlas; then comes every piece in every colour
_TALLY_SHADES = [*map(shade_of, range(1, MAX_COLORS + 1)), FROST, WOODS[1], INK]  # in the counters' order
_SHADES = np.array([(blend(BACKGROUND, shade, 0.2), shade) for shade in _TALLY_SHADES])


@kernel
def _draw_tally(frame: Array, box: Array, shades: Array, number: int) -> None:
    """Lights one pixel of a dim box for each unit, as far as there is room."""
    top, left, height, width = box[0], box[1], box[2], box[3]
    dim, bright = (shades[0, 0], shades[0, 1], shades[0, 2]), (shades[1, 0], shades[1, 1], shades[1, 2])
    rows, rest = divmod(min(number, height * width), width)
    fill(frame, dim, top, left, height, width)
    fill(frame, bright, top, left, rows, width)
    fill(frame, bright, top + rows, left, ONE, rest)


@kernel
def _compose(boards: Array, counters: Array, atlas: Atlas, boxes: Array, frames: Array) -> None:
    side, size = atlas.sizes[0, 0], frames.shape[1]
    for world in range(len(frames)):
        board, frame = boards[world], frames[world]
        fill(frame, BACKGROUND, ZERO, ZERO, size, size)
        for cell in range(CELLS):
            piece, top, left = board[PIECE, cell], cell // SIDE * side, cell % SIDE * side
            if piece != HOLE:
                paste(frame, atlas, _FIRST_FLOOR + board[ICE, cell], top, left)
                if piece != EMPTY:
                    overlay(frame, atlas, _FLOORS + piece * (MAX_COLORS + 1) + board[COLOR, cell], top, left)
        for counter in range(len(boxes)):
            if not counters[world, COLORS] <= counter < MAX_COLORS:
                _draw_tally(frame, boxes[counter], _SHADES[counter], counters[world, counter])


_compose_frames = pinned(_compose)


class LevelPixels(PixelObservation[Levels, LevelState]):
    """Each colour of the level has a tally on the right. Those of ice, crates and moves are below."""

    def __init__(self, game: Levels) -> None:
        super().__init__(game)
        side = self.size // (SIDE + 2)
        board = SIDE * side
        spare, height, width = self.size - board, self.size // MAX_COLORS, board // 3
        beside = [(color * height, board, height, spare) for color in range(MAX_COLORS)]
        self._boxes = np.array(beside + [(board, place * width, spare, width) for place in range(3)])
        floors = [floor_sprite(ice, side) for ice in range(_FLOORS)]
        pieces = [piece_sprite(piece, color, side) for piece, color in np.ndindex(PIECES, MAX_COLORS + 1)]
        self._atlas = make_atlas(floors + pieces)

    def compose(self, state: LevelState, frames: Array) -> None:
        _compose_frames(state.board, state.counters, self._atlas, self._boxes, frames)
