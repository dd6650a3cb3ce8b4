"""The "flat" and "planes" observations. Both hold all that the id's own observation does."""

import numpy as np

from pocket_arcade.envs.core.grid import AT_CURSOR, Grid
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned
from pocket_arcade.envs.match3.env import DragGame, Match3
from pocket_arcade.envs.match3.rules import DIRECTIONS, HELD, Boards


@kernel
def _write(observations: Array, cells: int, colors: int, limits: Array, repeats: int, out: Array) -> None:
    """A flag per colour and cell, a flag per cell for the held one, and each counter `repeats` times."""
    flags = out.shape[1] - len(limits) * repeats
    for world in range(len(out)):
        tiles, row = observations[world], out[world]
        for place in range(flags):
            row[np.uint64(place)] = 0.0
        for cell in range(cells):
            if tiles[cell] != colors:
                row[np.uint64(tiles[cell] * cells + cell)] = 1.0
        if flags > colors * cells and tiles[HELD] != cells:
            row[colors * cells + tiles[HELD]] = 1.0
        for counter, limit in enumerate(limits):
            share_left = tiles[counter - len(limits)] / limit
            for place in range(repeats):
                row[np.uint64(flags + counter * repeats + place)] = share_left


_write_rows = pinned(_write)


class FlatBoard(Observation[Match3, Boards]):
    """The colours and the held cell one-hot, and then the shares of the moves and turns that are left."""

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self._limits = np.array(list(game.counter_limits.values()), np.float32)
        self._flag_planes = game.colors + isinstance(game, DragGame)
        self._repeats = 1
        self.space = unit_box(self._flag_planes * game.cells + len(self._limits))

    def write(self, state: Boards, out: Array) -> None:
        game, rows = self.game, out.reshape(len(out), -1)
        _write_rows(state.observation, game.cells, game.colors, self._limits, self._repeats, rows)


def _places_of_actions(game: Match3) -> list[tuple[int, int, int]]:
    if isinstance(game, DragGame):
        moves = [(AT_CURSOR, *way) for way in DIRECTIONS[: game.rules.neighbours.shape[1]]]
        return [*((cell, 0, 0) for cell in range(game.cells)), *moves, (AT_CURSOR, 0, 0)]
    width = game.columns
    return [(a, b // width - a // width, b % width - a % width) for a, b in game.rules.swaps[:, :2].tolist()]


class BoardPlanes(FlatBoard):
    """A channel per colour, one for the held cell, and one filled with each share that is left."""

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self._repeats = game.cells
        self.space = unit_box(self._flag_planes + len(self._limits), game.rows, game.columns)
        held_plane = game.colors if isinstance(game, DragGame) else None
        self.grid = Grid(game.colors, held_plane, len(self._limits), _places_of_actions(game))
