"""Finds the boards in text as people write it. Whether they are sound is for `boards.py` to say."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from math import isqrt
from typing import NamedTuple, TypeAlias

from pocket_arcade.envs.puzzle.rules import MAX_SIDE

# Tiles, with 0 for the blank. A word that names no tile stays a string, for the error message to quote.
Row: TypeAlias = list[int | str]

MAX_LABEL_COLUMNS = 3
_ROWS_SAMPLED = 50

_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]{3,5}[!?])|//|```")  # but a spreadsheet's #REF! is a bad tile
_LABEL = re.compile(r"^(?:(?:[^\d:=]*+\d++){0,2}+[^\d:=]*+[:=])++|^\d+\)")  # "run 2:", "board =" or "2)"
_ROW_END = re.compile(r"(?<![a-wyz])/|[\])}]", re.IGNORECASE)  # not within a word, as in n/a
_DIVIDER = re.compile(r"[;|│]")  # between rows in "1 2; 3 0", but between tiles in "1;2;3;0"
_WORD = re.compile(r"[^\s,\[({\"'\ufeff]+")
_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d*)?(e\+?\d\d?)?", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"[\d_x]{9}|[\d_x]{3}/[\d_x]{3}/[\d_x]{3}", re.IGNORECASE)
_RULING = re.compile(r"[-+=|:\s\u2500-\u257f]+")


class _Line(NamedTuple):
    number: int
    rows: list[Row]


@lru_cache(1024)
def read_tile(word: str) -> int | str:
    if word.lower() in ("_", "__", "x"):
        return 0
    return int(float(word)) if _NUMBER.fullmatch(word) and float(word).is_integer() else word


def rows_of_board(text: str) -> list[Row]:
    """The rows of a text that holds one board."""
    lines = [line for line in _lines(text) if line.rows]
    while len(lines) > 1 and _is_heading(lines[0]):
        del lines[0]
    return [row for line in lines for row in line.rows]


def split_boards(text: str) -> Iterator[tuple[int, list[Row], bool]]:
    """Each board's line number and rows, and whether they are a leftover among other boards."""
    lines = list(_without_headings(list(_lines(text))))
    _drop_label_columns(lines)
    for block in _rejoined(list(_blocks(lines))):
        rows = [row for line in block for row in line.rows]
        numbers = [line.number for line in block for _ in line.rows]
        for start, stop, is_leftover in _cuts(rows):
            yield numbers[start], rows[start:stop], is_leftover


def _lines(text: str) -> Iterator[_Line]:
    """An empty line has no rows. Comment lines and the rulings of drawn grids are left out."""
    for number, written in enumerate(text.splitlines(), 1):
        line = _COMMENT.split(written, maxsplit=1)[0].strip()
        if not written.strip() or (line and not _RULING.fullmatch(line)):
            yield _Line(number, _rows(_LABEL.sub("", line).strip()))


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


def _is_heading(line: _Line) -> bool:
    """Words with at most a few numbers among them, or one number alone, such as a size or a count."""
    words = [word for row in line.rows for word in row]
    numbers = sum(isinstance(word, int) and word != 0 for word in words)
    names = sum(isinstance(word, str) and (len(word) > 1 or not numbers) for word in words)
    return len(words) == 1 or (names > 0 and numbers < names + 3)


def _without_headings(lines: list[_Line]) -> Iterator[_Line]:
    """A heading stands at the top, after an empty line or above a grid. Elsewhere it is a bad board."""
    at_start, after_gap = True, True
    for line, following in zip(lines, [*lines[1:], _Line(0, [])], strict=False):
        above_grid = _is_grid_row(following) and not _is_board(following.rows)
        if line.rows and (at_start or after_gap or above_grid) and _is_heading(line):
            in_grid = above_grid and _is_spoilt_row(line, following)
            line = line if in_grid else _Line(line.number, [])
        at_start, after_gap = at_start and not line.rows, not line.rows
        yield line


def _is_spoilt_row(line: _Line, next_row: _Line) -> bool:
    tiles = sum(isinstance(word, int) for word in line.rows[0])
    return 2 < len(line.rows[0]) == len(next_row.rows[0]) <= tiles + 1


def _is_grid_row(line: _Line) -> bool:
    return len(line.rows) == 1 and len(line.rows[0]) <= MAX_SIDE


def _is_board(rows: list[Row], needs_blank: bool = False) -> bool:
    """Whether they hold each tile once. Unless `needs_blank`, the highest number may stand for the blank."""
    cells = len(rows) * len(rows[0])
    if any(len(row) != len(rows[0]) for row in rows) or (len(rows) == 1 and isqrt(cells) ** 2 != cells):
        return False
    tiles = {tile for row in rows for tile in row}
    return tiles.issuperset(range(1, cells)) and (0 in tiles or (cells in tiles and not needs_blank))


def _drop_label_columns(lines: list[_Line]) -> None:
    """Where most lines hold a square board and a few more columns, such as an id and a length."""
    rows = [line.rows[0] for line in lines if len(line.rows) == 1]
    if not rows:
        return
    width = Counter(map(len, rows)).most_common(1)[0][0]
    cells, rows = isqrt(width) ** 2, [row for row in rows if len(row) == width]
    if width < MAX_SIDE or not 0 < width - cells <= MAX_LABEL_COLUMNS:
        return
    sample = rows[:_ROWS_SAMPLED]
    if len(sample) == 1 and set(sample[0]) <= set(range(width + 1)):
        return  # more likely a tile too many
    sample = [row for row in sample if set(row) != set(range(width))]  # an oblong board, on one line

    def votes(first: int) -> int:
        return sum(_is_board([row[first : first + cells]], needs_blank=width == MAX_SIDE) for row in sample)

    first = max(range(width - cells, -1, -1), key=votes)
    if 2 * votes(first) > min(len(rows), _ROWS_SAMPLED):
        for row in rows:
            row[:] = row[first : first + cells]


def _blocks(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Each run of grid rows, and each other line alone."""
    block: list[_Line] = []
    for line in lines:
        if _is_grid_row(line) and len(line.rows[0]) > 1:
            block.append(line)
            continue
        yield from filter(None, (block, [line] if line.rows else []))
        block = []
    if block:
        yield block


def _rejoined(blocks: list[list[_Line]]) -> Iterator[list[_Line]]:
    """Joins blocks that make one board together, such as a grid with empty lines between its rows."""
    start = 0
    while start < len(blocks):
        stop, rows = start + 1, []
        for end, block in enumerate(blocks[start : start + MAX_SIDE], start + 1):
            rows += [row for line in block[: MAX_SIDE + 1] for row in line.rows]
            if len(rows) > MAX_SIDE or len(rows[-1]) > MAX_SIDE:
                break
            if end > stop and _is_board(rows):
                stop = end
        yield [line for block in blocks[start:stop] for line in block]
        start = stop


def _cuts(rows: list[Row]) -> Iterator[tuple[int, int, bool]]:
    """Parts boards that follow each other without a gap, and finds its feet again after a bad one."""
    if len(rows) == 1 or _is_board(rows):
        yield 0, len(rows), False
        return
    width = Counter(map(len, rows)).most_common(1)[0][0]
    # Boards of one size repeat the same tiles, so the number of different ones gives their height.
    different = {tile for row in rows for tile in row if isinstance(tile, int) and tile < width * MAX_SIDE}
    usual_height = 1 if width > MAX_SIDE else max(round(len(different) / width), 1)

    def board_height(start: int) -> int:
        side = len(rows[start])
        for height in (
            (usual_height, side, 1) if side > 4 else (usual_height, side)
        ):  # a square, or a flat one
            part = rows[start : start + height]
            if len(part) == height and _is_board(part, needs_blank=height not in (1, side)):
                return height
        return 0

    start = 0
    while start < len(rows):
        stop = start + board_height(start)
        if is_leftover := stop == start:
            starts = range(start + 1, min(start + usual_height + 2, len(rows)))
            stop = next(filter(board_height, starts), min(start + usual_height, len(rows)))
            stop += len(rows) - stop == 1 < usual_height  # a row too many belongs to the last board
        yield start, stop, is_leftover
        start = stop
