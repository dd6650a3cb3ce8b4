"""What makes rows of words a sliding-puzzle board: one shape, and each tile once."""

import re
import reprlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import isqrt
from typing import TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.lines import Shape
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE

Tiles: TypeAlias = list[int | str]  # a word that names no tile stays a string, for a message to quote
SIZES = f"a board has {MIN_SIDE} to {MAX_SIDE} rows and columns"
HEXADECIMAL = {letter: int(letter, 16) for letter in "abcdefABCDEF"}
_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d*)?(e\+?\d\d?)?", re.IGNORECASE)


@lru_cache(1024)
def read_tile(word: str) -> int | str:
    if word.lower() in ("_", "__", "x"):
        return 0
    return int(float(word)) if _NUMBER.fullmatch(word) and float(word).is_integer() else word


def checked_board(rows: Sequence[Tiles], shape: Shape | None = None) -> Array:
    """A (rows, columns) array with 0 for the blank, which may also be written as the number of cells."""
    words = [word for row in rows for word in row]
    if words and set(words).issuperset(range(len(words))):  # the usual case, which needs no more reading
        return np.array(words, np.int16).reshape(_shape(rows, shape))
    if 10 < len(words) <= 16 and set(words).isdisjoint(range(10, 17)):
        words = [HEXADECIMAL.get(word, word) if isinstance(word, str) else word for word in words]
    tiles = [word for word in words if isinstance(word, int)]
    if len(tiles) < len(words):
        word = reprlib.repr(next(word for word in words if isinstance(word, str)))
        raise ValueError(f"{word} is not a tile: write whole numbers, and 0, _ or x for the blank")
    if not (cells := len(tiles)):
        raise ValueError("the board is empty")
    full = len(rows) * max(map(len, rows)) if len(rows) > 1 else isqrt(cells + 1) ** 2
    if cells + 1 == full and set(tiles) == set(range(1, full)) and not (shape and cells == np.prod(shape)):
        raise ValueError("the board has no blank: write it as 0, _ or x, not as an empty cell")
    shape = _shape(rows, shape)
    tiles = tiles if 0 in tiles else [0 if tile == cells else tile for tile in tiles]
    if missing := set(range(cells)).difference(tiles):
        counts = Counter(tiles)
        extra = next(tile for tile in tiles if counts[tile] > 1 or not 0 <= tile < cells)
        fault = "is repeated" if 0 <= extra < cells else "is out of range"
        raise ValueError(
            f"the board must hold a blank and each of 1 to {cells - 1} once, "
            f"but {extra or 'the blank'} {fault} and {min(missing) or 'the blank'} is missing"
        )
    return np.array(tiles, np.int16).reshape(shape)


def board_or_error(rows: Sequence[Tiles], flat_shape: Shape | None = None) -> Array | ValueError:
    """`flat_shape` is for a single row with that many tiles."""
    fits = flat_shape and len(rows) == 1 and len(rows[0]) == flat_shape[0] * flat_shape[1]
    try:
        return checked_board(rows, flat_shape if fits else None)
    except ValueError as error:
        return error


def is_board(rows: Sequence[Tiles], flat_shape: Shape | None = None) -> bool:
    return not isinstance(board_or_error(rows, flat_shape), ValueError)


def _shape(rows: Sequence[Tiles], wanted: Shape | None) -> Shape:
    shape = len(rows), (width := len(rows[0]))
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise ValueError(f"the board's row {number} has {len(row)} tiles, but its row 1 has {width}")
    if len(rows) == 1:
        shape = wanted or (isqrt(width), isqrt(width))
        if width != shape[0] * shape[1]:
            advice = "which make no square; for another shape, split the rows with /"
            need = f"but {shape[0]}x{shape[1]} needs {shape[0] * shape[1]}" if wanted else advice
            raise ValueError(f"the board has {width} tiles with its blank, {need}")
    if wanted and shape != wanted:
        raise ValueError(f"the board is {shape[0]}x{shape[1]}, but must be {wanted[0]}x{wanted[1]}")
    if min(shape) < MIN_SIDE or max(shape) > MAX_SIDE:
        raise ValueError(f"the board is {shape[0]}x{shape[1]}, but {SIZES}")
    return shape
