"""Reads and checks sliding-puzzle boards."""

import reprlib
from collections import Counter
from collections.abc import Iterator, Sequence
from math import isqrt
from numbers import Real
from typing import Any

import numpy as np

from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.board_lines import Row, read_tile
from pocket_arcade.envs.puzzle.board_text import rows_of_board, split_boards
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE, is_solvable

BLANK_LAST, BLANK_FIRST = GOALS = ("blank-last", "blank-first")
MAX_BOARD_CHARACTERS = 100_000
_SIZES = f"a board has {MIN_SIDE} to {MAX_SIDE} rows and columns"


def read_board(
    board: Any, rows: int | None = None, columns: int | None = None, goal: str = BLANK_LAST
) -> Array:
    """A solvable board, from text, lists or an array, as a (rows, columns) array of int16.

    A flat board is square unless `rows` and `columns` are given. The result's goal has the blank last:
    a board for the other goal comes back turned half round, with each tile t renamed cells - t.
    """
    choice("goal", goal, GOALS)
    return _checked(_rows_of(board), None if rows is None or columns is None else (rows, columns), goal)


def read_tiles(board: Any, shape: tuple[int, int] | None = None) -> Array:
    """A board as a (rows, columns) array of int16, whatever its parity. A flat one is square by default."""
    return _checked(_rows_of(board), shape, None)


def read_boards(text: str, goal: str | None = BLANK_LAST) -> Iterator[tuple[int, Array | ValueError]]:
    """For each board in a file's text: its line number, and the board or what is wrong with it."""
    for line, rows, is_leftover in split_boards(text):
        try:
            yield line, _checked(rows, None, goal, needs_blank=is_leftover)
        except ValueError as error:
            yield line, error


def _rows_of(board: Any) -> list[Row]:
    if isinstance(board, str):
        if len(board) > MAX_BOARD_CHARACTERS:
            raise ValueError(f"the text of a board is limited to {MAX_BOARD_CHARACTERS:,} characters")
        return rows_of_board(board)
    items = _items(board)
    if items is None:
        raise ValueError(f"a board is text, a list or an array, not {reprlib.repr(board)}")
    nested = len(items) > 0 and _items(items[0]) is not None
    rows = [_items(row) or [row] for row in items] if nested else [items]
    return [[_tile_of(tile) for tile in row] for row in rows]


def _items(value: Any) -> Sequence[Any] | None:
    if isinstance(value, str | bytes):
        return None
    is_array = getattr(value, "ndim", 0) > 0
    if not is_array and not isinstance(value, Sequence):
        return None
    if (np.prod(value.shape) if is_array else len(value[: MAX_SIDE**2 + 1])) > MAX_SIDE**2:
        raise ValueError(f"the board is too large: {_SIZES}")
    items: Sequence[Any] = np.asarray(value).tolist() if is_array else value
    return items


def _tile_of(value: Any) -> int | str:
    if type(value) is int and abs(value) <= MAX_SIDE**2:
        return value
    return read_tile(str(value).strip() if isinstance(value, str | Real) else reprlib.repr(value))


def _checked(
    rows: list[Row], shape: tuple[int, int] | None, goal: str | None, needs_blank: bool = False
) -> Array:
    tiles = _numbers([tile for row in rows for tile in row])
    if _leaves_a_gap_for_the_blank(rows, tiles):
        raise ValueError("the board has no blank: write it as 0, _ or x, not as an empty cell")
    shape = _shape(rows, shape)
    if needs_blank and sorted(tiles) == list(range(1, len(tiles) + 1)):
        raise ValueError("the board has no blank, and seems to lack a row")
    board = np.array(_each_once(tiles), np.int16)
    if goal is None:
        return board.reshape(shape)
    turned = (len(board) - board[::-1]) % len(board)
    board, other = (turned, board) if goal == BLANK_FIRST else (board, turned)
    if is_solvable(board, shape[1]):
        return board.reshape(shape)
    reason = "its tiles' order has the wrong parity, and swapping any two tiles would mend that"
    if is_solvable(other, shape[1]):
        other_goal = BLANK_LAST if goal == BLANK_FIRST else BLANK_FIRST
        raise ValueError(
            f"the board is unsolvable toward the {goal} goal: {reason}. "
            f"As it stands it reaches only the {other_goal} goal (solve puzzle --goal {other_goal})"
        )
    raise ValueError(f"the board is unsolvable: {reason}")


def _numbers(words: Row) -> list[int]:
    numbers = [word for word in words if isinstance(word, int)]
    if len(numbers) < len(words):
        word = next(word for word in words if isinstance(word, str))
        raise ValueError(
            f"{reprlib.repr(word)} is not a tile: write whole numbers, and 0, _ or x for the blank"
        )
    if not numbers:
        raise ValueError("the board is empty")
    return numbers


def _leaves_a_gap_for_the_blank(rows: list[Row], tiles: list[int]) -> bool:
    cells = len(tiles) + 1
    is_one_short = cells == (len(rows) * max(map(len, rows)) if len(rows) > 1 else isqrt(cells) ** 2)
    return is_one_short and sorted(tiles) == list(range(1, cells))


def _shape(rows: list[Row], wanted: tuple[int, int] | None) -> tuple[int, int]:
    shape = len(rows), len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != shape[1]:
            raise ValueError(f"the board's row {number} has {len(row)} tiles, but its row 1 has {shape[1]}")
    if len(rows) == 1:
        cells = len(rows[0])
        shape = wanted or (isqrt(cells), isqrt(cells))
        if cells > MAX_SIDE**2:
            raise ValueError(f"the board is too large: {_SIZES}")
        if cells != shape[0] * shape[1]:
            advice = "which make no square; for another shape, split the rows with /"
            need = f"but {shape[0]}x{shape[1]} needs {shape[0] * shape[1]}" if wanted else advice
            raise ValueError(f"the board has {cells} tiles with its blank, {need}")
    if wanted and shape != wanted:
        raise ValueError(f"the board is {shape[0]}x{shape[1]}, but must be {wanted[0]}x{wanted[1]}")
    if min(shape) < MIN_SIDE or max(shape) > MAX_SIDE:
        raise ValueError(f"the board is {shape[0]}x{shape[1]}, but {_SIZES}")
    return shape


def _each_once(tiles: list[int]) -> list[int]:
    """The tiles with 0 for the blank, which may also be written as the number of cells."""
    cells = len(tiles)
    if 0 not in tiles:
        tiles = [0 if tile == cells else tile for tile in tiles]
    missing = set(range(cells)).difference(tiles)
    if not missing:
        return tiles
    counts = Counter(tiles)
    extra = next(tile for tile in tiles if counts[tile] > 1 or not 0 <= tile < cells)
    fault = "is repeated" if 0 <= extra < cells else "is out of range"
    raise ValueError(
        f"the board must hold a blank and each of 1 to {cells - 1} once, "
        f"but {extra or 'the blank'} {fault} and {min(missing) or 'the blank'} is missing"
    )
