"""Goals, and the turning and renaming that lets one set of tables serve many of them.

The searches work on standard boards. Such a board is at least as tall as it is wide, tile t belongs in cell
t - 1, and the blank's home is the cell that no tile claims.
"""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from pocket_arcade.agents.puzzle.moves import Shape
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.boards import read_tiles
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE

BLANK_LAST = "blank-last"


def _blank_first(rows: int, columns: int) -> Array:
    return np.arange(rows * columns).reshape(rows, columns)


def _snail(rows: int, columns: int) -> Array:
    """Clockwise from the top left corner, with the blank where the spiral ends."""
    rest, spiral = _blank_first(rows, columns), []
    while rest.size:
        spiral += rest[0].tolist()
        rest = np.rot90(rest[1:])
    return (np.argsort(spiral).reshape(rows, columns) + 1) % len(spiral)


USUAL_GOALS: dict[str, Callable[[int, int], Array]] = {
    BLANK_LAST: lambda rows, columns: np.roll(_blank_first(rows, columns), -1),
    "blank-first": _blank_first,
    "snail": _snail,
}


class Goal:
    """A solved board, and the way from boards that aim at it to standard boards and back."""

    def __init__(self, tiles: Array, name: str | None = None) -> None:
        self.tiles, self.name = tiles.astype(np.int16), name
        grid = np.arange(tiles.size).reshape(tiles.shape)
        best = _with_blank_last(
            tiles, [turned for turned in (grid, grid.T) if len(turned) == max(grid.shape)]
        )
        self.standard_shape: Shape = best.shape
        self.cells: Array = best.ravel()  # [standard cell]: the user's cell
        self.blank = int(tiles.ravel()[self.cells].argmin())  # its standard home
        self._names = np.zeros(tiles.size, np.int16)
        self._names[tiles.ravel()[self.cells]] = np.arange(1, tiles.size + 1)
        self._names[0] = 0
        self._parity = _parity(self.tiles)

    def standard(self, boards: Array) -> Array:
        """Flat boards, turned and renamed."""
        renamed: Array = self._names.take(boards.take(self.cells, axis=-1))
        return renamed

    def original(self, boards: Array) -> Array:
        """The opposite of `standard`."""
        named: Array = np.append(0, self.tiles.ravel()[self.cells])[boards[..., self.cells.argsort()]]
        return np.ascontiguousarray(named, np.int16)

    def reaches(self, boards: Array) -> Array:
        """For each flat board, whether any moves lead from it to this goal."""
        same: Array = parities(boards, self.tiles.shape[1]) == self._parity
        return same

    def require_reachable(self, board: Array) -> None:
        if _parity(board) == self._parity:
            return
        flat = board.reshape(1, -1)
        usual = [name for name in USUAL_GOALS if read_goal(name, board.shape).reaches(flat)[0]]
        advice = f"It reaches none of the usual goals ({', '.join(USUAL_GOALS)})"
        if usual:
            flags = " or ".join(f"--goal {name}" for name in usual)
            advice = f"As it stands it reaches the {' and the '.join(usual)} goal (solve puzzle {flags})"
        raise ValueError(
            f"the board is unsolvable toward the {self.name or 'given'} goal: its tiles' order has the wrong "
            f"parity, and swapping any two tiles would mend that. {advice}"
        )


class CornerGoal:
    """Lets a solver that knows only the blank-last goal serve another, at the cost of a few moves.

    The board is mirrored, and aims at the goal with its blank slid to the nearest corner. A solution ends by
    sliding the blank back.
    """

    def __init__(self, goal: Array) -> None:
        grid = np.arange(goal.size).reshape(goal.shape)
        self._cells = _with_blank_last(goal, [grid])
        slid = goal.ravel()[self._cells]
        self._row, self._column = row, column = divmod(int(slid.argmin()), goal.shape[1])
        slid[row:, column] = np.roll(slid[row:, column], -1)
        slid[-1, column:] = np.roll(slid[-1, column:], -1)
        self._names = np.zeros(goal.max() + 1, np.int16)
        self._names[slid.ravel()[:-1]] = np.arange(1, goal.size)

    def board(self, board: Array) -> Array:
        renamed: Array = self._names[board.ravel()[self._cells]]
        return renamed

    def path(self, path: list[int], tap: bool) -> list[int]:
        """From a solution of `self.board(board)`, one of `board`."""
        left, up = self._cells[-1, self._column : -1][::-1], self._cells[self._row : -1, self._column][::-1]
        back = [left[-1:], up[-1:]] if tap else [left, up]
        cells: list[int] = np.concatenate([self._cells.ravel()[path], *back]).tolist()
        return cells


def _with_blank_last(goal: Array, grids: list[Array]) -> Array:
    """Of these grids of cells and their mirror images, the one that has the goal's blank latest."""
    mirrored = [grid[::down, ::right] for grid in grids for down in (1, -1) for right in (1, -1)]
    return max(mirrored, key=lambda cells: int(goal.ravel()[cells].argmin()))


@lru_cache
def standard_goal(shape: Shape, blank: int) -> Array:
    tiles = np.arange(1, shape[0] * shape[1] + 1, dtype=np.int16)
    tiles[blank] = 0
    return tiles.reshape(shape)


def parities(boards: Array, columns: int) -> Array:
    """What no move changes: a move swaps two cells, and takes the blank to a cell of the other colour."""
    earlier, later = _pairs(boards.shape[1])
    row, column = np.divmod(boards.argmin(axis=1), columns)
    parity: Array = ((boards[:, earlier] > boards[:, later]).sum(axis=1) + row + column) % 2
    return parity


def _parity(board: Array) -> int:
    """`parities` for one (rows, columns) board, where array calls would cost more than a loop."""
    tiles, met, inversions = board.ravel().tolist(), 0, 0
    for tile in tiles:
        inversions += (met >> tile).bit_count()
        met |= 1 << tile
    return int(inversions + sum(divmod(tiles.index(0), board.shape[1]))) % 2


@lru_cache
def _pairs(cells: int) -> tuple[Array, ...]:
    return np.triu_indices(cells, 1)


@lru_cache
def _usual_goal(name: str, shape: Shape) -> Goal:
    return Goal(USUAL_GOALS[name](*shape), name)


def goal_name(goal: Any) -> str | None:
    """None if it is not a usual goal's name."""
    name = goal.strip().lower() if isinstance(goal, str) else None
    return name if name in USUAL_GOALS else None


def goal_tiles(goal: Any, shape: Shape | None) -> Array | None:
    """The tiles of a goal that is given as a board, or None for a usual goal's name."""
    try:
        return None if goal_name(goal) else read_tiles(goal, shape)
    except ValueError as error:
        raise ValueError(
            f"goal must be one of {', '.join(USUAL_GOALS)}, or a board; in {reprlib.repr(goal)}, {error}"
        ) from None


def read_goal(goal: Any, shape: Shape) -> Goal:
    """`goal` is a usual goal's name, or a board of this shape."""
    tiles = None if (name := goal_name(goal)) else goal_tiles(goal, shape)
    return _usual_goal(name, shape) if tiles is None else Goal(tiles)


def shape_of_goal(goal: Any) -> Shape | None:
    """A goal that is written in rows gives flat boards its shape."""
    with suppress(ValueError):  # `read_goal` will say what is wrong
        if (tiles := goal_tiles(goal, None)) is not None and len(tiles) != tiles.shape[1]:
            return len(tiles), tiles.shape[1]
    return None


def read_shape(shape: Any) -> Shape | None:
    if shape is None:
        return None
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, columns), not {reprlib.repr(shape)}")
    rows, columns = (whole_number("each side of shape", side, MIN_SIDE, MAX_SIDE) for side in shape)
    return rows, columns


def read_problem(board: Any, goal: Any, shape: Any) -> tuple[Array, Goal]:
    """A board as (rows, columns), and a goal that it can reach."""
    tiles = read_tiles(board, read_shape(shape) or (None if goal_name(goal) else shape_of_goal(goal)))
    target = read_goal(goal, tiles.shape)
    target.require_reachable(tiles)
    return tiles, target
