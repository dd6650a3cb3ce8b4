"""Reads boards as players write them, and writes them back."""

import reprlib
from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.lines import Shape, only_board
from pocket_arcade.envs.match3 import board_files, board_rows
from pocket_arcade.envs.match3.cascade import MAX_COLORS, MAX_SIDE, MIN_SIDE

LETTERS, DIGITS, EMPTY_MARK = board_rows.LETTERS, "0123456789", "."
EMPTY = -1


def is_in_digits(plain_text: str) -> bool:
    return not set(plain_text).isdisjoint(DIGITS)


def _tiles_of_text(text: str, shape: Shape | None) -> Array:
    plain = only_board(text, lambda text: board_files.split_boards(text, shape=shape))
    alphabet = DIGITS if is_in_digits(plain) else LETTERS
    if set(plain) - {*alphabet, EMPTY_MARK, "/"}:
        raise ValueError("a board must be all letters or all digits")
    tiles = np.array([[alphabet.find(mark) for mark in row] for row in plain.split("/")], np.int16)
    return tiles if len(tiles) > 1 else tiles.ravel()


def _tiles_of(board: Any, shape: Shape | None) -> Array:
    if isinstance(board, str):
        return _tiles_of_text(board, shape)
    try:
        tiles = np.asarray(board)
    except ValueError:
        raise ValueError("a board's rows must be equally long") from None
    if tiles.dtype.kind == "U" and tiles.ndim in (1, 2):
        rows = ["".join(row) for row in tiles.tolist()]
        return _tiles_of_text(("/" if max(map(len, rows), default=0) > 1 else "").join(rows), shape)
    if tiles.dtype.kind not in "iu" or tiles.ndim not in (1, 2):
        raise ValueError(f"a board must be text or rows of whole numbers, not {reprlib.repr(board)}")
    return tiles


def read_board(board: Any, shape: Shape | None = None, colors: int = MAX_COLORS) -> Array:
    """Text or numbers as a (rows, columns) array of int16: colours from 0, and `colors` for an empty cell."""
    tiles = _tiles_of(board, shape)
    if tiles.ndim == 1:
        rows, columns = shape or board_rows.LINE_SHAPES.get(tiles.size, (0, 0))
        if tiles.size != rows * columns or not tiles.size:
            wanted = rows * columns or "20, 30 or 42 (or write one row per line)"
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
