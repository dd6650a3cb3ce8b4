"""A solution in words and as a diagram."""

from itertools import groupby, pairwise

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import tile_marks
from pocket_arcade.envs.match3.cascade import MAX_COLORS
from pocket_arcade.envs.match3.rules import DIRECTION_NAMES, DIRECTIONS

_ARROWS = "^>v</\\/\\"
_BOTH_WAYS = "|=|=XXXX"
_CELL_WIDTH = 6


def _directions(path: list[tuple[int, int]]) -> list[int]:
    return [DIRECTIONS.index((end[0] - start[0], end[1] - start[1])) for start, end in pairwise(path)]


def route_in_words(path: list[tuple[int, int]]) -> str:
    """As in "From row 2, column 1: right 3, down", counting from 1."""
    legs = [(DIRECTION_NAMES[direction], len(list(run))) for direction, run in groupby(_directions(path))]
    moves = ", ".join(name if cells == 1 else f"{name} {cells}" for name, cells in legs)
    return f"From row {path[0][0] + 1}, column {path[0][1] + 1}: {moves or 'let go at once'}"


def route_on_board(tiles: Array, path: list[tuple[int, int]], digits: bool) -> str:
    """The board with arrows from the [picked] cell to the (last), and beside it the board after the drag."""
    marks = tile_marks(tiles, MAX_COLORS, digits)
    rows, columns = tiles.shape
    canvas = [[" "] * (_CELL_WIDTH * columns) for _ in range(2 * rows - 1)]
    for row, line in enumerate(marks):
        canvas[2 * row][1::_CELL_WIDTH] = line
    for (row, column), (before, after) in ((path[-1], "()"), (path[0], "[]")):
        canvas[2 * row][_CELL_WIDTH * column], canvas[2 * row][_CELL_WIDTH * column + 2] = before, after
    for ((row, column), (to_row, to_column)), direction in zip(
        pairwise(path), _directions(path), strict=True
    ):
        line, between = canvas[row + to_row], _CELL_WIDTH // 2 * (column + to_column) + 1
        line[between] = (_ARROWS if line[between] in (" ", _ARROWS[direction]) else _BOTH_WAYS)[direction]
        marks[row][column], marks[to_row][to_column] = marks[to_row][to_column], marks[row][column]
    for row, line in enumerate(marks):
        canvas[2 * row] += "    " + "   ".join(line)
    return "\n".join(("  " + "".join(line)).rstrip() for line in canvas)
