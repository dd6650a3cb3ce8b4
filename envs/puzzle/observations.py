"""The sliding puzzle as planes. Its "flat" observation is the core's: each cell's tile, one-hot."""

from pocket_arcade.envs.core.grid import Grid
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Puzzles


@pinned
@kernel
def _write_planes(tiles: Array, out: Array) -> None:
    cells = tiles.shape[1]
    for world in range(len(out)):
        planes = out[world]
        for place in range(len(planes)):
            planes[place] = 0.0
        for cell in range(cells):
            planes[tiles[world, cell] * cells + cell] = 1.0


class PuzzlePlanes(Observation[Puzzle, Puzzles]):
    """Channel t is 1 where tile t stands. Channel 0 is the blank's."""

    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        self.space = unit_box(game.rows * game.columns, game.rows, game.columns)
        self.grid = Grid(kinds=game.rows * game.columns, cursor=0)

    def write(self, state: Puzzles, out: Array) -> None:
        _write_planes(state.tiles, out.reshape(len(out), -1))
