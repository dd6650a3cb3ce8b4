"""Reads one sliding-puzzle board. Whether it can be solved is not asked here."""

import re
import reprlib
from collections import Counter
from functools import lru_cache
from itertools import dropwhile
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from pocket_arcade.envs import notation
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.notation import Shape
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE

Tiles: TypeAlias = list[int | str]  # a word that names no tile stays a string, for a message to quote
LINE_SHAPES = {side * side: (side, side) for side in range(MIN_SIDE, MAX_SIDE + 1)}
TILE_WORD = re.compile(rf"{notation.NUMBER}|__|[a-fx_]|(?=.*[\d_])[\da-fx_]+|(?-i:[A-FX]+)", re.IGNORECASE)
_PACKED = re.compile(r"(?!100$)[\da-fx_]{3,}", re.IGNORECASE)  # one character a tile
_HEXADECIMAL = {letter: int(letter, 16) for letter in "abcdefABCDEF"}


def read_tiles(board: Any, shape: Shape | None = None) -> Array:
    """Text, lists or an array as (rows, columns) of int16. Without `shape`, a flat board is square."""
    if isinstance(board, str):
        rows = tiles_by_row(notation.checked_text(board))
    else:
        rows = [list(map(_tile_of, row)) for row in notation.items_by_row(board)]
    tiles = words = [tile for row in rows for tile in row]
    if not tiles:
        raise ValueError("the board is empty, or names no tiles")
    if len(tiles) > MAX_SIDE**2:
        raise ValueError(f"the board is too large: a side has at most {MAX_SIDE} tiles")
    if not set(tiles).issuperset(range(len(tiles))):
        tiles = _with_other_spellings(tiles)
    if set(words) == set(range(1, len(words) + 1)) and len(words) + 1 == len(rows) * max(map(len, rows)):
        raise ValueError("the board has no blank: write it as 0, _ or x, not as an empty cell")
    notation.require_equal_rows(rows)
    is_flat = len(rows) == 1 or len(rows[0]) == 1
    flat_shape = notation.observed_shape(board) or shape
    found = _flat_shape(len(tiles), flat_shape) if is_flat else (len(rows), len(rows[0]))
    if shape and found != shape:
        raise ValueError(f"the board is {found[0]}x{found[1]}, but must be {shape[0]}x{shape[1]}")
    if max(found) > MAX_SIDE:
        raise ValueError(f"the board is {found[0]}x{found[1]}, but a side has at most {MAX_SIDE} tiles")
    return np.array(tiles, np.int16).reshape(found)


def tiles_by_row(text: str) -> list[Tiles]:
    """The rows of plain text, unchecked. Words before the first tile and after the last are its name."""
    rows = list(dropwhile(lambda row: all(map(_is_name, row)), notation.words_by_row(text)))
    if rows:
        rows[0] = list(dropwhile(_is_name, rows[0]))
        rows[-1] = list(dropwhile(_is_name, rows[-1][::-1]))[::-1] or rows[-1]
    words = [word for row in rows for word in row]
    if len(words) in (1, len(rows), len("".join(words[:1]))) and all(map(_PACKED.fullmatch, words)):
        rows = [list(word) for word in words]
    return [list(map(_tile, row)) for row in rows]


def _is_name(word: str) -> bool:
    return not TILE_WORD.fullmatch(word)


@lru_cache(1024)
def _tile(word: str) -> int | str:
    return 0 if word.lower() in ("_", "__", "x") else notation.whole_number_in(word)


def _tile_of(value: Any) -> int | str:
    if type(value) is int and 0 <= value <= MAX_SIDE**2:
        return value
    return _tile(str(value).strip() if isinstance(value, str | Real) else reprlib.repr(value))


def _with_other_spellings(words: Tiles) -> Tiles:
    """Reads A to F, and the number of cells as the blank. Then each tile must be there once."""
    cells = len(words)
    if 10 < cells <= 16 and set(words).isdisjoint(range(10, 17)):
        words = [_HEXADECIMAL.get(word, word) if isinstance(word, str) else word for word in words]
    for word in words:
        if isinstance(word, str):
            raise ValueError(
                f"{reprlib.repr(word)} is not a tile: write numbers, and 0, _ or x for the blank"
            )
    tiles = words if 0 in words else [0 if tile == cells else tile for tile in words]
    if missing := set(range(cells)).difference(tiles):
        counts = Counter(tiles)
        extra = next(tile for tile in tiles if counts[tile] > 1 or tile not in range(cells))
        fault = "is repeated" if extra in range(cells) else "is out of range"
        raise ValueError(
            f"a board of {cells} tiles must hold a blank and each of 1 to {cells - 1} once, "
            f"but {extra or 'the blank'} {fault} and {min(missing) or 'the blank'} is missing"
        )
    return tiles


def _flat_shape(cells: int, wanted: Shape | None) -> Shape:
    if (shape := wanted or LINE_SHAPES.get(cells)) and shape[0] * shape[1] == cells:
        return shape
    advice = "which make no square; give its shape, or split the rows with /"
    if wanted:
        advice = f"but {wanted[0]}x{wanted[1]} needs {wanted[0] * wanted[1]}"
    elif cells + 1 in LINE_SHAPES:
        advice = "one too few for a square; write the blank as 0, _ or x"
    raise ValueError(f"the board has {cells} tiles, {advice}")
