"""Reads one match-3 board as players write it, and writes boards back."""

import re
import reprlib
from typing import Any

import numpy as np

from pocket_arcade.envs import notation
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import MAX_COLORS, MAX_SIDE, MIN_SIDE
from pocket_arcade.envs.notation import Shape

LETTERS = "RBGLDHJP"  # red, blue, green, light, dark, heart, jammer, poison
KANJI = "火水木光闇回邪毒赤青緑黄紫心暗"
DIGITS, EMPTY_MARK = "0123456789", "."
LINE_SHAPES = {20: (4, 5), 30: (5, 6), 42: (6, 7)}  # what a board on one line can be, by its tiles
TILE_WORD = re.compile(rf"{notation.NUMBER}|[\d.]+|[{LETTERS}{KANJI}.]+", re.IGNORECASE)
_LETTER_OF_KANJI = str.maketrans(KANJI, "RBGLDHJPRBGLDHD")
_ONE_NUMBER = re.compile(r"\d\d?(\.0*)?(e[+-]0[01])?|\.", re.IGNORECASE)
_LINK = re.compile(r"""(?:dawnglare\.com/?\w{0,9}\?|\?(?=[^\s?]*patt=))([^\s#<>()\[\]"',]*)""", re.IGNORECASE)


def read_board(board: Any, shape: Shape | None = None, colors: int = MAX_COLORS) -> Array:
    """Text or numbers as a (rows, columns) array of int16: colours from 0, and `colors` for an empty cell."""
    tiles = _colours(board, colors)
    if 1 in tiles.shape:
        rows, columns = notation.observed_shape(board) or shape or LINE_SHAPES.get(tiles.size, (0, 0))
        if tiles.size != rows * columns:
            wanted = rows * columns or "20, 30 or 42 (or write one row per line)"
            raise ValueError(f"the board has {tiles.size} tiles, not {wanted}")
        tiles = tiles.reshape(rows, columns)
    size = "the board has {} rows of {}".format(*tiles.shape)
    if shape not in (None, tiles.shape):
        raise ValueError(size + ", not {} rows of {}".format(*shape or ()))
    if min(tiles.shape) < MIN_SIDE or max(tiles.shape) > MAX_SIDE:
        raise ValueError(f"{size}; each side must be from {MIN_SIDE} to {MAX_SIDE}")
    if (tiles < 0).any():
        row, column = np.argwhere(tiles < 0)[0] + 1
        names = f"0 to {colors - 1}" + f" ({LETTERS[:colors]})" * (colors <= len(LETTERS))
        raise ValueError(f"the tile in row {row}, column {column} is not one of the colours {names}")
    if (empty := tiles == colors).all():
        raise ValueError("the board has no tiles")
    if (floating := empty[1:] & ~empty[:-1]).any():
        row, column = np.argwhere(floating)[0] + 1
        raise ValueError(f"the tile in row {row}, column {column} floats above an empty cell")
    return tiles


def _colours(board: Any, colors: int) -> Array:
    """By row as they were written, with -1 for a tile that is no colour of this game."""
    rows = (
        marks_by_row(notation.checked_text(board)) if isinstance(board, str) else notation.items_by_row(board)
    )
    if not (items := [item for row in rows for item in row]):
        raise ValueError("the board is empty")
    codes: dict[Any, int] = {number: number for number in range(colors + 1)}
    if all(isinstance(item, str) for item in items):
        if not isinstance(board, str):
            return _colours("\n".join(" ".join(row) for row in rows), colors)
        codes = {mark: colour for colour, mark in enumerate(_alphabet(rows)[:colors])} | {EMPTY_MARK: colors}
    elif not all(isinstance(item, int | float | np.number) and not isinstance(item, bool) for item in items):
        raise ValueError(f"a board must be text or rows of whole numbers, not {reprlib.repr(board)}")
    notation.require_equal_rows(rows)
    return np.array([[codes.get(item, -1) for item in row] for row in rows], np.int16)


def _alphabet(rows: list[list[str]]) -> str:
    marks = {mark for row in rows for mark in row} - {EMPTY_MARK}
    for number, row in enumerate(rows, 1):
        for place, mark in enumerate(row, 1):
            if len(mark) != 1 or mark not in LETTERS + DIGITS + EMPTY_MARK:
                where = f"{reprlib.repr(mark)} ({f'row {number}, ' * (len(rows) > 1)}tile {place})"
                raise ValueError(f"{where} is not a colour; use {LETTERS}, or one digit per tile")
    if not (marks <= set(LETTERS) or marks <= set(DIGITS)):
        raise ValueError("a board must be all letters or all digits")
    return LETTERS if marks <= set(LETTERS) else DIGITS


def marks_by_row(text: str) -> list[list[str]]:
    """The rows of plain text, unchecked. A word is one number, a row, or letters that belong to a row."""
    if queries := set(_LINK.findall(text)):
        return _linked_rows(queries)
    rows = notation.words_by_row(text.translate(_LETTER_OF_KANJI).upper())
    words = [word for row in rows for word in row]
    if all(map(_ONE_NUMBER.fullmatch, words)):
        return [list(map(_mark_of_number, row)) for row in rows]
    are_rows = all(len(word) >= MIN_SIDE and not _ONE_NUMBER.fullmatch(word) for word in words)
    if len(rows) == 1 and len(words) >= MIN_SIDE and are_rows:
        rows = [[word] for word in words]
    return [[mark for word in row for mark in _marks(word, len(row) == 1)] for row in rows]


def _marks(word: str, is_whole_row: bool) -> list[str]:
    return list(word) if is_whole_row or not re.search(r"\d", word) else [_mark_of_number(word)]


def _mark_of_number(word: str) -> str:
    """A printed array has 10 for an empty cell."""
    return EMPTY_MARK if (number := notation.whole_number_in(word)) == MAX_COLORS else str(number)


def _linked_rows(queries: set[str]) -> list[list[str]]:
    """A Dawnglare link may give a height and a width."""
    if len(queries) > 1:
        raise ValueError(f"there are {len(queries)} links together; write one per line")
    fields = dict(re.findall(r"\b(PATT|HEIGHT|WIDTH)=([^&]*)", queries.pop().upper()))
    if not (tiles := fields.pop("PATT", "")):
        raise ValueError("a short link holds no board: open it, and paste its tiles or a link with patt=")
    if not fields:
        return [list(tiles)]
    for width in range(MIN_SIDE, MAX_SIDE + 1):
        if fields.items() <= {"HEIGHT": f"{len(tiles) / width:g}", "WIDTH": str(width)}.items():
            return [list(tiles[start : start + width]) for start in range(0, len(tiles), width)]
    raise ValueError(f"the link's {len(tiles)} tiles do not fit its height and width")


def tile_marks(tiles: Array, colors: int, digits: bool = False) -> list[list[str]]:
    """One character a cell: letters, unless digits are asked for or there are more colours than letters."""
    alphabet = DIGITS if digits or ((tiles >= len(LETTERS)) & (tiles < colors)).any() else LETTERS
    return [[EMPTY_MARK if tile == colors else alphabet[tile] for tile in row] for row in tiles.tolist()]
