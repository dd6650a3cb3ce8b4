"""Reads one sliding-puzzle board that a program hands over. Whether it can be solved is not asked here."""

import reprlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.lines import Shape, only_board
from pocket_arcade.envs.puzzle.board_checks import SIZES, checked_board, read_tile
from pocket_arcade.envs.puzzle.board_files import read_boards
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, is_solvable


def read_tiles(board: Any, shape: Shape | None = None) -> Array:
    """Text, lists or an array as (rows, columns) of int16. Without `shape`, a flat board is square."""
    if isinstance(board, str):
        return checked_board(only_board(board, lambda text: read_boards(text, shape=shape)).tolist(), shape)
    if (items := _items(board)) is None:
        raise ValueError(f"a board is text, a list or an array, not {reprlib.repr(board)}")
    rows = [_items(row) or [row] for row in items] if items and _items(items[0]) is not None else [items]
    return checked_board([[_tile_of(tile) for tile in row] for row in rows], shape)


def _items(value: Any) -> Sequence[Any] | None:
    is_array = getattr(value, "ndim", 0) > 0
    if isinstance(value, str | bytes) or not (is_array or isinstance(value, Sequence)):
        return None
    if (np.prod(value.shape) if is_array else len(value[: MAX_SIDE**2 + 1])) > MAX_SIDE**2:
        raise ValueError(f"the board is too large: {SIZES}")
    return list(np.asarray(value).tolist() if is_array else value)


def _tile_of(value: Any) -> int | str:
    if type(value) is int and abs(value) <= MAX_SIDE**2:
        return value
    return read_tile(str(value).strip() if isinstance(value, str | Real) else reprlib.repr(value))


BLANK_LAST, BLANK_FIRST = "blank-last", "blank-first"


def read_board(board: Any, *, goal: str = BLANK_LAST) -> Array:
    """A solvable board. One for the blank-first goal is turned half round, with tile t renamed cells - t."""
    tiles = read_tiles(board)
    turned = (tiles.size - tiles[::-1, ::-1]) % tiles.size
    both = {BLANK_LAST: tiles, BLANK_FIRST: turned}
    reached = [name for name, way in both.items() if is_solvable(way.ravel(), tiles.shape[1])]
    if choice("goal", goal, both) not in reached:
        advice = "".join(f"; it reaches the {name} goal (solve puzzle --goal {name})" for name in reached)
        raise ValueError(f"the board is unsolvable: its tiles' order has the wrong parity{advice}")
    return both[goal]
