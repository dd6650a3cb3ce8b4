"""Turns text as people write it into lines, each holding rows of tiles."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

# Tiles, with 0 for the blank. A word that names no tile stays a string, for the error message to quote.
Row: TypeAlias = list[int | str]

# Neither a spreadsheet's #REF! nor the sign in "Puzzle #1" starts a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]{3,5}[!?])(?!(?<=[A-Za-z]{2} #)\d)|//|```")
_LABEL = re.compile(r"^(?:(?:[^\d:=]*+\d++){0,2}+[^\d:=]*+[:=])++|^\d+\)")  # "run 2:", "board =" or "2)"
_ROW_END = re.compile(r"(?<![a-wyz])/|[\])}]", re.IGNORECASE)  # not within a word, as in n/a
_DIVIDER = re.compile(r"[;|│]")  # between rows in "1 2; 3 0", but between tiles in "1;2;3;0"
_WORD = re.compile(r"[^\s,\[({\"'\ufeff]+")
_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d*)?(e\+?\d\d?)?", re.IGNORECASE)
_RULING = re.compile(r"[-+=|:\s\u2500-\u257f]+")
_RUN_TOGETHER = re.compile(r"[\d_x]{9}|[\d_x]{3}([/, ])[\d_x]{3}\1[\d_x]{3}", re.IGNORECASE)
_RUN_TOGETHER_GRID = re.compile(r"^[\d_x]{3}(?:\n[\d_x]{3}){2}$", re.IGNORECASE | re.MULTILINE)

# What programs print around a board: NumPy's and torch's type names, and the other fields of a JSON record.
_TYPE_NAME = re.compile(r"\b(?:np\.\w{1,9}|array|tensor)(?=\()|\bdtype=[\w.]+")
_SHORT_VALUE = r'-?\d{1,7}(?:\.\d+)?|true|false|null|"(?:[^\d"\n]*+\d++){0,3}+[^\d"\n]*+"'
_OTHER_FIELD = re.compile(rf'"\w+": *(?:{_SHORT_VALUE})(?= *(?:}}|$|, *(?:"|$)))', re.MULTILINE)
_LIST_OVER_LINES = re.compile(r"\[[-\w.,\t ]*+\n[-\w.,\s]*+\]")


class Line(NamedTuple):
    number: int
    rows: list[Row]


@lru_cache(1024)
def read_tile(word: str) -> int | str:
    if word.lower() in ("_", "__", "x"):
        return 0
    return int(float(word)) if _NUMBER.fullmatch(word) and float(word).is_integer() else word


def read_lines(text: str) -> Iterator[Line]:
    """An empty line has no rows. Comment lines and the rulings of drawn grids are left out."""
    text = _OTHER_FIELD.sub("", _TYPE_NAME.sub("", "\n".join(text.splitlines())))
    text = _LIST_OVER_LINES.sub(_unwrapped, text)
    text = _RUN_TOGETHER_GRID.sub(lambda grid: " ".join(grid[0]), text)
    for number, written in enumerate(text.split("\n"), 1):
        line = _COMMENT.split(written, maxsplit=1)[0].strip()
        if not written.strip() or (line and not _RULING.fullmatch(line)):
            yield Line(number, _rows(_LABEL.sub("", line).strip()))


def _unwrapped(match: re.Match[str]) -> str:
    """A list that a printer broke over lines is one row, unless the lines make a grid."""
    lines = match[0].split("\n")
    widths = {len(_WORD.findall(line.replace("]", ""))) for line in lines} - {0}
    if len(widths) == 1 and widths != {1}:
        return match[0]
    return " ".join(lines) + "\n#" * (len(lines) - 2) + "\n"  # comments keep the later lines' numbers


def _rows(line: str) -> list[Row]:
    if _RUN_TOGETHER.fullmatch(line):
        line = " ".join(line)
    rows = []
    for part in _ROW_END.split(line):
        rows += _unless_single_tiles([list(map(read_tile, _WORD.findall(at))) for at in _DIVIDER.split(part)])
    return _unless_single_tiles(rows)


def _unless_single_tiles(rows: list[Row]) -> list[Row]:
    rows = [row for row in rows if row]
    if 2 * sum(len(row) == 1 for row in rows) > len(rows):
        return [[tile for row in rows for tile in row]]
    return rows
