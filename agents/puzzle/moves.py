"""Moves on whole arrays of boards, and a solution's path: the cell where the blank ends each move or tap."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.rules import DIRECTIONS, MOVE_LETTERS, make_rules

Shape: TypeAlias = tuple[int, int]


@cache
def destinations(shape: Shape, tap: bool = False) -> Array:
    """[blank, action]: where the blank ends up. An illegal action leaves it in place."""
    return make_rules(*shape, tap, max_steps=1).destination.astype(np.int64)


@cache
def _sources(shape: Shape, tap: bool) -> Array:
    """[blank, action, cell]: where the tile that ends in the cell comes from."""
    ends = destinations(shape, tap)
    sources = np.tile(np.arange(len(ends), dtype=np.uint8), (*ends.shape, 1))
    for (blank, action), end in np.ndenumerate(ends):
        stride = (1 if abs(end - blank) < shape[1] else shape[1]) * (1 if end > blank else -1)
        line = np.arange(blank, end + stride, stride)
        sources[blank, action, line] = np.roll(line, -1)
    return sources


def moved(boards: Array, shape: Shape, actions: Array, tap: bool = False) -> Array:
    """Each flat board after its own action."""
    return np.take_along_axis(boards, _sources(shape, tap)[boards.argmin(axis=1), actions], axis=1)


def children(boards: Array, shape: Shape, tap: bool = False) -> tuple[Array, Array, Array]:
    """For every legal action on every flat board: the board after it, the parent's index, and the action."""
    blanks = boards.argmin(axis=1)
    parents, actions = np.nonzero(destinations(shape, tap)[blanks] != blanks[:, None])
    return moved(boards[parents], shape, actions, tap), parents, actions


@cache
def _runs(shape: Shape) -> list[dict[int, list[int]]]:
    """[blank][cell]: the single moves that take the blank to a cell of its row or column."""
    neighbours = destinations(shape).tolist()
    runs: list[dict[int, list[int]]] = [{} for _ in neighbours]
    for blank, action in np.ndindex(len(neighbours), len(DIRECTIONS)):
        cell, moves = blank, 0
        while neighbours[cell][action] != cell:
            cell, moves = neighbours[cell][action], moves + 1
            runs[blank][cell] = [action] * moves
    return runs


def blank_moves(board: Array, path: Iterable[int]) -> list[int]:
    """A path as single moves of the blank, numbered as the environment's actions."""
    runs, blank, actions = _runs(board.shape), int(board.argmin()), []
    for cell in path:
        actions += runs[blank][cell]
        blank = cell
    return actions


def path_of(board: Array, moves: str, tap: bool) -> list[int]:
    """The path of moves that are written as letters. With `tap`, a run of one letter is one step."""
    blank, path = int(board.argmin()), []
    for letter, run in groupby(moves):
        down, right = DIRECTIONS[MOVE_LETTERS.index(letter)]
        cells = [blank := blank + down * board.shape[1] + right for _ in run]
        path += cells[-1:] if tap else cells
    return path


def shortened(board: Array, path: Iterable[int], tap: bool) -> list[int]:
    """The path without moves that undo the one before, and with taps along one line joined."""
    ends, trail = destinations(board.shape, tap).tolist(), [int(board.argmin())]
    for cell in path:
        if len(trail) > 1 and cell == trail[-2]:
            trail.pop()
        elif len(trail) > 1 and cell in ends[trail[-2]]:
            trail[-1] = cell
        else:
            trail.append(cell)
    return trail[1:]


@kernel
def slide_line(tiles: Array, columns: int, blank: int, cell: int) -> None:
    """Takes the blank along its row or column to `cell`."""
    stride = stride_toward(blank, cell, columns)
    while blank != cell:
        tiles[blank] = tiles[blank + stride]
        blank += stride
    tiles[cell] = 0


@kernel(inline=True)
def stride_toward(blank: int, cell: int, columns: int) -> int:
    return (1 if abs(cell - blank) < columns else columns) * (1 if cell > blank else -1)


def boards_along(board: Array, path: list[int]) -> Array:
    """The flat board at the start, and after each step of the path."""
    boards = np.empty((len(path) + 1, board.size), np.uint8)
    boards[0] = board.ravel()
    _follow(boards, board.shape[1], np.array([board.argmin(), *path], np.int64))
    return boards


@kernel
def _follow(boards: Array, columns: int, blanks: Array) -> None:
    for step in range(1, len(blanks)):
        for cell in range(boards.shape[1]):
            boards[step, cell] = boards[step - 1, cell]
        slide_line(boards[step], columns, blanks[step - 1], blanks[step])
