"""Reads and checks sliding-puzzle boards."""

from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import is_solvable


def read_board(board: Any, rows: int | None = None, columns: int | None = None) -> Array:
    """A solvable board as a (rows, columns) array of int16."""
    tiles = np.asarray(board.replace("/", " ").split() if isinstance(board, str) else board).astype(np.int64)
    if rows is None or columns is None:
        rows, columns = tiles.shape if tiles.ndim == 2 else (round(tiles.size**0.5),) * 2
    tiles = tiles.ravel()
    if sorted(tiles.tolist()) != list(range(rows * columns)):
        raise ValueError(f"the board must hold each of 0 to {rows * columns - 1} once")
    tiles = tiles.astype(np.int16)
    if not is_solvable(tiles, columns):
        raise ValueError("the board is unsolvable")
    return tiles.reshape(rows, columns)
