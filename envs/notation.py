"""The notation of one board, in every game: rows of tiles, with `/`, a bracket or a line end between rows."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

Shape: TypeAlias = tuple[int, int]
MAX_CHARACTERS, MAX_SIDE = 100_000, 16

WORD = re.compile(r"""[^\s,;|│、/\[\](){}"'\ufeff\u200b]+""")
NUMBER = r"[+-]?\d{1,9}(?:\.\d*)?(?:[eE][+-]?\d\d?)?"
_REMARK = re.compile(
    r"(?:^[ \t]*#(?!N/A|[A-Z/0]{3,5}[!?])|(?<=[\s\d])#(?!\d)|(?<!\S)//|```).*"  # but no spreadsheet's #REF!
    r"|^[-+=*:| \u2500-\u257f]+$"  # the ruling of a drawn grid
    r"|\b(?:array|tensor)(?=\()|\bdtype=[\w.'<]+|\bshape=\([\d, ]*\)",  # as NumPy and torch print
    re.MULTILINE,
)
_NUMPY_SCALAR = re.compile(r"np\.\w{1,9}\(([^()]*)\)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d\d?),(0+)(?![\d,.])")
_LIST = re.compile(r"\[[^\[\]]*+\]")
_ROW_BREAKS = [re.compile(rf"[\n/\])}}{more}]") for more in (";|│", "")]


def plain(text: str) -> str:
    """Without comments and rulings, and with full-width characters and decimal commas made plain."""
    text = _REMARK.sub("", unicodedata.normalize("NFKC", text).replace("\r\n", "\n").replace("\r", "\n"))
    text = _NUMPY_SCALAR.sub(r"\1", text)
    with_points, commas = _DECIMAL_COMMA.subn(r"\1.\2", text)
    return with_points if commas > 1 else text


def words_by_row(text: str) -> list[list[str]]:
    """A semicolon or a bar parts rows in "1 2; 3 0", but tiles in "1;2;3;0"."""
    text = _LIST.sub(_unwrapped, text)
    for row_break in _ROW_BREAKS:
        rows = [words for part in row_break.split(text) if (words := WORD.findall(part))]
        if 2 * sum(len(row) == 1 for row in rows) <= len(rows):
            break
    return rows


def _unwrapped(listed: re.Match[str]) -> str:
    """A list that a printer broke over lines is one row, unless the lines make a grid."""
    widths = {len(WORD.findall(line)) for line in listed[0].split("\n")} - {0}
    return listed[0] if len(widths) == 1 and 1 < max(widths) <= MAX_SIDE else listed[0].replace("\n", " ")


def checked_text(text: str) -> str:
    """The plain text of one board."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text of a board is limited to {MAX_CHARACTERS:,} characters")
    if (text := plain(text)).count("[") != text.count("]"):
        raise ValueError("the board's brackets do not pair up; is it cut short?")
    if re.search(r"\]\s*+\][\s,]*+\[", text):
        raise ValueError("there are several boards together; write one per line")
    return text


def items_by_row(board: Any) -> list[list[Any]]:
    """Of nested lists or an array. A flat board is one row."""
    if (items := _items(board)) is None:
        raise ValueError(f"a board is text, a list or an array, not {reprlib.repr(board)}")
    return [_items(row) or [row] for row in items] if items and _items(items[0]) is not None else [items]


def _items(value: Any) -> list[Any] | None:
    is_array = getattr(value, "ndim", 0) > 0
    if isinstance(value, str | bytes) or not (is_array or isinstance(value, Sequence)):
        return None
    if (math.prod(value.shape) if is_array else len(value[: MAX_SIDE**2 + 1])) > MAX_SIDE**2:
        raise ValueError("the board is too large")
    return list(np.asarray(value).tolist() if is_array else value)


def whole_number_in(word: str) -> int | str:
    """2, 2.0 and 2.0e+00 are all 2. Any other word stays as it is, for a message to quote."""
    return int(float(word)) if re.fullmatch(NUMBER, word) and float(word).is_integer() else word


def require_equal_rows(rows: Sequence[Sequence[Any]]) -> None:
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} tiles, but row 1 has {len(rows[0])}")


def observation_dtype(shape: Shape, line_shapes: Mapping[int, Shape]) -> Any:
    """int16. Where a flat board would pass for another shape, as 2x8 does for 4x4, it carries the shape."""
    is_plain = line_shapes.get(shape[0] * shape[1], shape) == shape
    return np.dtype(np.int16) if is_plain else np.dtype(np.int16, metadata={"board_shape": shape})


def observed_shape(board: Any) -> Shape | None:
    """The shape that `observation_dtype` gave to a flat array. Copies and slices keep it."""
    is_flat_array = isinstance(board, np.ndarray) and board.ndim == 1
    return (board.dtype.metadata or {}).get("board_shape") if is_flat_array else None
