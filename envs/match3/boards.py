"""Reads boards as players write them, and writes them back."""

import re
import reprlib
from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import MAX_COLORS, MAX_SIDE, MIN_SIDE

LETTERS = "RBGLDHJP"  # red, blue, green, light, dark, heart, jammer, poison
DIGITS = "0123456789"
EMPTY_MARK = "."
EMPTY = -1
LINE_SHAPES = {20: (4, 5), 30: (5, 6), 42: (6, 7)}  # what a board on one line can be, by its tiles
MAX_TEXT = 10_000

LINK = re.compile(r"[?&]patt=([^&#\s]*)", re.IGNORECASE)
ROW_BREAK = re.compile(r"[\r\n/]|\]\s*,?\s*\[")
SEPARATORS = re.compile(r"""[\s,;|"'\[\]()\ufeff\u200b]""")


def split_rows(text: str) -> list[str]:
    """A board's rows with no separators, or all its tiles as one row if the text does not divide them."""
    if link := LINK.search(text):
        return [link[1]]
    rows = [row for line in ROW_BREAK.split(text) if (row := SEPARATORS.sub("", line))]
    if len(rows) == 1:  # the rows may be words, as in "RRB GGB LLB"
        words = [word for word in SEPARATORS.split(text) if word]
        if len(words) >= MIN_SIDE and {len(word) for word in words} == {len(rows[0]) / len(words)} != {1}:
            return words
    return rows


def is_in_digits(text: str) -> bool:
    return bool(set("".join(split_rows(text))) & set(DIGITS))


def _tiles_of_text(text: str) -> Array:
    if len(text) > MAX_TEXT:
        raise ValueError(f"a board's text is over the limit of {MAX_TEXT:,} characters")
    if decimal := re.search(r"\d\.0+[,;\t ]+\d\.0+[,;\t ]+\d\.0", text):  # a dot would read as an empty cell
        raise ValueError(f"write each colour as one digit, not as in {decimal[0]!r}")
    rows = split_rows(text)
    for number, row in enumerate(rows, 1):
        if stray := re.search(f"[^{LETTERS}{LETTERS.lower()}{DIGITS}{EMPTY_MARK}]", row):
            place = f"row {number}, " * (len(rows) > 1) + f"tile {stray.start() + 1}"
            raise ValueError(f"{stray[0]!r} ({place}) is not a colour; use {LETTERS} or digits")
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} tiles, but row 1 has {len(rows[0])}")
    marks = "".join(rows).upper()
    alphabet = DIGITS if is_in_digits(text) else LETTERS
    if set(marks) - set(alphabet + EMPTY_MARK):
        raise ValueError("a board must be all letters or all digits")
    tiles = np.array([alphabet.find(mark) for mark in marks], np.int16)
    return tiles.reshape(len(rows), -1) if len(rows) > 1 else tiles


def _tiles_of(board: Any) -> Array:
    if isinstance(board, str):
        return _tiles_of_text(board)
    try:
        tiles = np.asarray(board)
    except ValueError:
        raise ValueError("a board's rows must be equally long") from None
    if tiles.dtype.kind == "U" and tiles.ndim in (1, 2):
        rows = ["".join(row) for row in tiles.tolist()]
        return _tiles_of_text(("\n" if max(map(len, rows), default=0) > 1 else "").join(rows))
    if tiles.dtype.kind not in "iu" or tiles.ndim not in (1, 2):
        raise ValueError(f"a board must be text or rows of whole numbers, not {reprlib.repr(board)}")
    return tiles


def read_board(board: Any, shape: tuple[int, int] | None = None, colors: int = MAX_COLORS) -> Array:
    """Text or numbers as a (rows, columns) array of int16: colours from 0, and `colors` for an empty cell."""
    tiles = _tiles_of(board)
    if tiles.ndim == 1:
        rows, columns = shape or LINE_SHAPES.get(tiles.size, (0, 0))
        if tiles.size != rows * columns or not tiles.size:
            wanted = rows * columns or "20, 30 or 42 (or write one row a line)"
            raise ValueError(f"the board has {tiles.size} tiles, not {wanted}")
        tiles = tiles.reshape(rows, columns)
    size = "the board has {} rows of {}".format(*tiles.shape)
    if shape not in (None, tiles.shape):
        raise ValueError(size + ", not {} rows of {}".format(*shape or ()))
    if min(tiles.shape) < MIN_SIDE or max(tiles.shape) > MAX_SIDE:
        raise ValueError(f"{size}; each side must be from {MIN_SIDE} to {MAX_SIDE}")
    written = isinstance(board, str) or np.asarray(board).dtype.kind == "U"
    outside = (tiles >= colors) if written else (tiles < 0) | (tiles > colors)
    if outside.any():
        row, column = np.argwhere(outside)[0] + 1
        names = f"0 to {colors - 1}" + f" ({LETTERS[:colors]})" * (colors <= len(LETTERS))
        raise ValueError(f"the tile in row {row}, column {column} is not one of the colours {names}")
    tiles = np.where(tiles == EMPTY, colors, tiles).astype(np.int16, order="C")
    empty = tiles == colors
    if empty.all():
        raise ValueError("the board has no tiles")
    if (floating := empty[1:] & ~empty[:-1]).any():
        row, column = np.argwhere(floating)[0] + 1
        raise ValueError(f"the tile in row {row}, column {column} floats above an empty cell")
    return tiles


def tile_marks(tiles: Array, colors: int, digits: bool = False) -> list[list[str]]:
    """One character a cell: letters, unless digits are asked for or there are more colours than letters."""
    alphabet = DIGITS if digits or ((tiles >= len(LETTERS)) & (tiles < colors)).any() else LETTERS
    return [[EMPTY_MARK if tile == colors else alphabet[tile] for tile in row] for row in tiles.tolist()]
