"""Reads and checks sliding-puzzle boards."""

from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import is_solvable


def read_board(board: Any, rows: int, columns: int) -> Array:
    """A solvable board as a (rows, columns) array of int16."""
    tiles = np.asarray(board).ravel()
    if sorted(tiles.tolist()) != list(range(rows * columns)):
        raise ValueError(f"the board must hold each of 0 to {rows * columns - 1} once")
    tiles = tiles.astype(np.int16)
    if not is_solvable(tiles, columns):
        raise ValueError("the board is unsolvable")
    return tiles.reshape(rows, columns)
