"""Turns the lines of a sliding-puzzle file into rows of tiles, for the formats to choose from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import isqrt
from statistics import mode

from pocket_arcade.envs.files.lines import WORD, Line, Remark, read_lines
from pocket_arcade.envs.puzzle.board_checks import HEXADECIMAL, Tiles, is_board, read_tile
from pocket_arcade.envs.puzzle.rules import MAX_SIDE

MAX_OTHER_COLUMNS = 3
_POSSIBLE_TILES = {*range(MAX_SIDE**2 + 1), *HEXADECIMAL}
_LABEL = re.compile(r"^(?:(?:[^\d:=]*+\d++){0,2}+[^\d:=]*+[:=])++|^\s*\d+\)")  # "run 2:", "board =" or "2)"
_ROW_BREAKS = [re.compile(rf"(?<![g-wyz])/|[\])}}{more}]", re.IGNORECASE) for more in (";|│", "")]
_PACKED = r"(?<![\w.])(?:T{7,17}|T{3}(?:[/, ]T{3}){2}|T{4}(?:[/, ]T{4}){3})(?!\w)".replace("T", r"[\da-f_x]")
_JSON_FIELD = re.compile(r'"(\w+)": *+("[^"\n]*"(?= *(?:[,}]|$))|[-\w.]++(?= *(?:}|$|, *(?:"|$))))?', re.M)
_LIST_OVER_LINES = re.compile(r"\[[-\w.,\t ]*+\n[-\w.,\s]*+\]")


@dataclass(slots=True)
class Row(Line):
    """A line has one row or several. A block is the rows of such a line, or of short lines in a run."""

    tiles: Tiles
    is_words: bool
    starts_block: bool
    left: int = 1  # rows to the block's end, with this one
    height: int = 1  # of the block's usual board


def read_rows(text: str, remark: Remark) -> list[Row]:
    text = _LIST_OVER_LINES.sub(_unwrapped, _without_json_fields("\n".join(text.splitlines()), remark))
    rows = list(_rows(read_lines(text, remark)))
    _drop_other_columns(rows, remark)
    _measure_blocks(rows)
    return rows


def packed_words(text: str) -> list[str]:
    """Runs of one-character tiles, sound or spoilt. A date or a count has fewer different digits."""
    words = [re.sub("[/, ]", "", word) for word in re.findall(_PACKED, text, re.IGNORECASE)]
    return [word for word in words if len(set(word)) > 6 or word == text.strip()]


def split_rows(text: str) -> list[Tiles]:
    """A semicolon or bar parts rows in "1 2; 3 0", but tiles in "1;2;3;0"."""
    for row_break in _ROW_BREAKS:
        rows = [list(map(read_tile, words)) for words in map(WORD.findall, row_break.split(text)) if words]
        if 2 * sum(len(row) == 1 for row in rows) <= len(rows):
            return rows
    return [[tile for row in rows for tile in row]]


def _rows(lines: list[Line]) -> Iterator[Row]:
    last_kind = None
    for line in lines:
        rows = split_rows(_LABEL.sub("", line.text))
        words = [word for row in rows for word in row]
        names = [word for word in words if isinstance(word, str)]
        is_words = len(names) == len(words) or (
            3 * len(names) > len(words) and not {*names} <= {*HEXADECIMAL}
        )
        is_words = is_words and len(re.findall(r"\d+", line.text)) < 8
        kind = None if is_words or len(rows) > 1 or len(words) > MAX_SIDE else len(words) == 1
        starts_block, last_kind = line.after_gap or kind is None or kind != last_kind, kind
        first, *later = [words] if is_words or not rows else rows
        yield Row(line.number, line.text, line.after_gap, first, is_words, starts_block)
        yield from (Row(line.number, "", False, tiles, False, False) for tiles in later)


def _measure_blocks(rows: list[Row]) -> None:
    """Boards of one size repeat the same tiles, so the number of different ones gives their height."""
    for start, stop in pairwise([*(at for at, row in enumerate(rows) if row.starts_block), len(rows)]):
        if len(block := rows[start:stop]) > 1:
            different = {tile for row in block for tile in row.tiles} & _POSSIBLE_TILES
            height = max(round(len(different) / mode(len(row.tiles) for row in block)), 1)
            for place, row in enumerate(block):
                row.left, row.height = len(block) - place, height


def _drop_other_columns(rows: list[Row], remark: Remark) -> None:
    """Where most lines hold a square board and a few more columns, such as an id and a length."""
    width = mode([len(row.tiles) for row in rows if not row.is_words] or [0])
    cells, rows = isqrt(width) ** 2, [row for row in rows if len(row.tiles) == width]
    if width < MAX_SIDE or not 0 < width - cells <= MAX_OTHER_COLUMNS:
        return
    if len(rows) == 1 and set(rows[0].tiles) <= set(range(width + 1)):
        return  # more likely a tile too many
    sample = [row.tiles for row in rows[:50] if set(row.tiles) != set(range(width))]  # else an oblong board
    votes = {
        start: sum(is_board([tiles[start : start + cells]]) for tiles in sample if 0 in tiles or cells > 9)
        for start in range(width - cells, -1, -1)
    }
    if 2 * votes[start := max(votes, key=votes.__getitem__)] > len(rows[:50]):
        remark(rows[0].number, f"read only columns {start + 1} to {start + cells} as tiles")
        for row in rows:
            row.tiles = row.tiles[start : start + cells]


def _without_json_fields(text: str, remark: Remark) -> str:
    """Keys go, and so do the numbers and names that stand beside a board."""
    ignored: dict[str, int] = {}

    def kept(field: re.Match[str]) -> str:
        value = field[2] or ""
        if not value or len(re.findall(r"\d+", value)) >= 4 or packed_words(value):
            return value.replace('"', "]")  # which ends a row
        ignored.setdefault(field[1], field.start())
        return ""

    plain = _JSON_FIELD.sub(kept, text)
    if ignored:
        remark(text.count("\n", 0, min(ignored.values())) + 1, f"ignored the fields {', '.join(ignored)}")
    return plain


def _unwrapped(broken: re.Match[str]) -> str:
    """A list that a printer broke over lines is one row, unless the lines make a grid."""
    widths = {len(WORD.findall(line)) for line in broken[0].split("\n")} - {0}
    is_grid = len(widths) == 1 and 1 < max(widths) <= MAX_SIDE
    return broken[0] if is_grid else broken[0].replace("\n", " ") + "\n" * broken[0].count("\n")
