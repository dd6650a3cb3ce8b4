"""Reads one sliding-puzzle board that a program hands over. Whether it can be solved is not asked here."""

import math
import reprlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.lines import Shape, only_board
from pocket_arcade.envs.puzzle.board_checks import SIZES, checked_board, read_tile
from pocket_arcade.envs.puzzle.board_files import read_boards
from pocket_arcade.envs.puzzle.rules import MAX_SIDE

MOST_CELLS = MAX_SIDE**2


def read_tiles(board: Any, shape: Shape | None = None) -> Array:
    """Text, lists or an array as (rows, columns) of int16. Without `shape`, a flat board is square."""
    if isinstance(board, str):
        return checked_board(only_board(board, lambda text: read_boards(text, shape=shape)).tolist(), shape)
    if (items := _items(board)) is None:
        raise ValueError(f"a board is text, a list or an array, not {reprlib.repr(board)}")
    rows = [_items(row) or [row] for row in items] if items and _items(items[0]) is not None else [items]
    return checked_board([[_tile_of(tile) for tile in row] for row in rows], shape)


def _items(value: Any) -> Sequence[Any] | None:
    if type(value) is list and len(value) <= MOST_CELLS:
        return value
    is_array = getattr(value, "ndim", 0) > 0
    if isinstance(value, str | bytes) or not (is_array or isinstance(value, Sequence)):
        return None
    if (math.prod(value.shape) if is_array else len(value[: MOST_CELLS + 1])) > MOST_CELLS:
        raise ValueError(f"the board is too large: {SIZES}")
    return list(np.asarray(value).tolist() if is_array else value)


def _tile_of(value: Any) -> int | str:
    if type(value) is int and 0 <= value <= MOST_CELLS:
        return value
    return read_tile(str(value).strip() if isinstance(value, str | Real) else reprlib.repr(value))
