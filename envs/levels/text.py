"""A level in words. A reply is one swap."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.levels.board import CELLS, LAYERS, MOVES_LEFT, SIDE, extent
from pocket_arcade.envs.levels.env import Levels, action_for, cell_marks, cells_of, goals_left
from pocket_arcade.envs.match3.text import read_route
from pocket_arcade.envs.replies import cell_name
from pocket_arcade.envs.text import GameText, board_with_coordinates

_RULES = """\
This is a level of a match-3 game. Clear all its goals before the moves run out.
A move swaps two neighbouring tiles (up, right, down, left). It must make a run, which is three or more of \
one colour in a row or a column, unless both tiles are special or one is a colour bomb. Runs clear, the \
tiles above fall, and random tiles come in at the top. This repeats until no run is left.
R, B, G, Y, P and K are red, blue, green, yellow, purple and pink tiles. # is a hole, and _ an empty cell.
1, 2 or 3 is a crate with so many layers. It never moves, and loses a layer to a run beside it or to a blast.
Each ~ is a layer of ice under a cell. One goes when the tile on it clears. The goals count layers.
A large run leaves a special tile, which goes off when it is cleared:
- Four in a row leave a tile such as R-, which clears its row.
- Four in a column leave a tile such as R|, which clears its column.
- Two runs that cross leave a bomb such as R*, which clears the 3x3 cells around it.
- Five in a line leave a colour bomb, @. It clears every tile of the colour that it is swapped with, or of \
the commonest colour if a blast hits it.
Two special tiles that are swapped together make a larger blast. Two of - and | clear a row and a column, \
one of those and * three rows and three columns, and two * 5x5 cells. @ with a special tile sets off every \
tile of that colour as such a one, and two @ clear the board.
Give one swap, as two cells or as a cell and a direction. For example: r1c2-r1c3"""


class LevelsText(GameText[Levels]):
    def rules(self) -> str:
        return _RULES

    def position(self, observation: Array, mask: Array) -> str:
        board, counters = _parts(observation)
        legal = ", ".join(map(_swap_name, sorted(map(cells_of, np.flatnonzero(mask).tolist()))))
        return (
            f"The board:\n{board_with_coordinates(cell_marks(board))}\nTo clear: {goals_left(counters)}\n"
            f"Moves left: {counters[MOVES_LEFT]}\nLegal moves: {legal}"
        )

    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        rows, columns = extent(_parts(observation)[0])
        route, _ = read_route(answer, rows, columns, diagonals=False)
        if len(route) != 2:
            raise ValueError("it must name exactly one swap, such as r1c2-r1c3")
        cell, other = (place // columns * SIDE + place % columns for place in route)
        if not mask[action := action_for(cell, other)]:
            raise ValueError(f"{_swap_name((cell, other))} is not one of the legal moves")
        return [action]


def _parts(observation: Array) -> tuple[Array, Array]:
    return observation[: LAYERS * CELLS].reshape(LAYERS, CELLS), observation[LAYERS * CELLS :]


def _swap_name(cells: tuple[int, int]) -> str:
    return "-".join(cell_name(cell, SIDE) for cell in cells)
