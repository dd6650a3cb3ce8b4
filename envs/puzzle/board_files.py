"""The formats of sliding-puzzle files. Each tile occurs once, which tells a right reading from a wrong."""

import re
from collections.abc import Iterator
from itertools import takewhile
from math import isqrt

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files import lines
from pocket_arcade.envs.files.lines import Cursor, Reading, Remark, Shape
from pocket_arcade.envs.puzzle.board_checks import board_or_error, is_board, read_tile
from pocket_arcade.envs.puzzle.board_rows import MAX_OTHER_COLUMNS, Row, packed_words, read_rows, split_rows
from pocket_arcade.envs.puzzle.rules import MAX_SIDE

_NAME = re.compile(r"""["']|(?<![^\s,;|"'])[^\s,;|"']*?(?:[^\W\d_a-fx]|[a-f]\w|[:=])[^\s,;|"']*""", re.I)


def size_line(cursor: Cursor[Row]) -> Iterator[Reading]:
    """A line such as "3 4" or "3x4" gives the rows and columns of the boards below."""
    if not (size := lines.size_in(cursor[0])) or not (below := cursor.next(max(size), 1)):
        return
    width = len(below[0].tiles)
    if width == len(cursor[0].tiles) == 2:  # it may be the first row of a narrow board
        fits = is_board([row.tiles for row in below]) and cursor[0].left % max(size) != 0
    else:
        fits = width in (0, 1, *size, size[0] * size[1]) or below[0].is_words
    if fits and min(size) > 1:
        cursor.shape = size
        yield lines.size_heading(cursor[0], size)


def column_numbers(cursor: Cursor[Row]) -> Iterator[Reading]:
    """The header 0,1,2 that pandas writes, where whole grids follow it."""
    row = cursor[0]
    if row.left % row.height == 1 < row.left and lines.counts_columns(row) and _board_at(cursor, 1):
        yield lines.heading(row, "the numbers of the columns, not a row of tiles")


def whole_rows(cursor: Cursor[Row]) -> Iterator[Reading]:
    """A board on one line, or a grid, whose rows may have empty lines between them."""
    if reading := _board_at(cursor, 0):
        if cursor.at == 0 and reading.lines == 1 < len(cursor.lines) and lines.counts_columns(cursor[0]):
            reading = reading._replace(remark="read 0, 1, 2, ... as a board; put # before a header")
        yield reading


def run_together(cursor: Cursor[Row]) -> Iterator[Reading]:
    """One character per tile, with A to F for 10 to 15: 867254301, 867/254/301, or such rows as a grid."""
    rows, words = len(cursor[0].text.strip()), []
    if rows in (3, 4):
        words = packed_words("/".join(row.text.strip() for row in cursor.next(rows)))
    if [len(word) for word in words] != [rows * rows]:
        rows, words = _rows_in_line(cursor), packed_words(cursor[0].text)
    boards = [board_or_error([list(map(read_tile, word))]) for word in words]
    sound = [board for board in boards if not isinstance(board, ValueError)]
    if len(sound) > 1:
        yield Reading(rows, ValueError(f"the line holds {len(sound)} boards; write one per line"))
    elif sound or (boards and len(cursor[0].tiles) < 8):
        yield Reading(rows, (sound or boards)[0])


def named_board(cursor: Cursor[Row]) -> Iterator[Reading]:
    """A board on one line, between words or in quotes, with few numbers beside it."""
    parts = [split_rows(part) for part in _NAME.split(cursor[0].text[: lines.MAX_NAMED_CHARACTERS])]
    counts = [sum(map(len, rows)) for rows in parts]
    rows, others = parts[counts.index(max(counts))], sum(counts) - max(counts)
    if len(parts) > 1 and max(counts) > 4 and others <= MAX_OTHER_COLUMNS and is_board(rows, cursor.shape):
        yield Reading(_rows_in_line(cursor), board_or_error(rows, cursor.shape))


def tile_per_line(cursor: Cursor[Row]) -> Iterator[Reading]:
    """Square boards, or boards of the size that is given above them."""
    row = cursor[0]
    if len(row.tiles) != 1 or row.left < 4:
        return
    cells = cursor.shape[0] * cursor.shape[1] if cursor.shape else isqrt(row.height) ** 2
    if row.left % cells == 1 and row.tiles == [isqrt(cells)]:
        yield lines.heading(row, "a size")
    else:
        column = cursor.next(row.left if row.left % cells else cells)
        yield Reading(len(column), board_or_error([[line.tiles[0] for line in column]], cursor.shape))


def title(cursor: Cursor[Row]) -> Iterator[Reading]:
    """Words with at most a few numbers among them, or a count of the boards."""
    if cursor[0].is_words or re.fullmatch(r"\D*\d\d?\W*" if cursor.at else r"\D*\d{1,6}\W*", cursor[0].text):
        below = [row for row in cursor.next(1, 1) if not row.is_words and len(row.tiles) <= MAX_SIDE]
        yield lines.title(cursor, any(row.height > 1 or not is_board([row.tiles]) for row in below))


def spoilt_board(cursor: Cursor[Row]) -> Iterator[Reading]:
    """Whatever is left, up to the next board. No part of it may pass for a smaller board unsaid."""
    row = cursor[0]
    ahead = range(1, min(row.height + 2, row.left))
    count = next((rows for rows in ahead if _board_at(cursor, rows)), min(row.height, row.left))
    rows = [row.tiles for row in cursor.next(count + (row.left - count == 1 < row.height))]
    if isinstance(board := board_or_error(rows, cursor.shape), ValueError):
        yield Reading(len(rows), board)
    elif len(rows) > 1 and any(0 in tiles for tiles in rows):
        yield Reading(len(rows), board, f"read {len(rows)} rows as a board, beside boards of another height")
    else:
        yield Reading(len(rows), ValueError("the board seems to lack a row"))


BOARD_FORMATS = (whole_rows, run_together, named_board, tile_per_line)
FORMATS = (size_line, column_numbers, *BOARD_FORMATS, title, spoilt_board)


def read_boards(
    text: str, remark: Remark = lines.unheard, shape: Shape | None = None
) -> Iterator[tuple[int, Array | ValueError]]:
    """For each board in a file's text: its line number, and the board or what is wrong with it."""
    return lines.scan(Cursor(read_rows(text, remark), shape), FORMATS, remark)


def _board_at(cursor: Cursor[Row], skipped: int) -> Reading | None:
    """Tries the most rows that end with a block, then the block's usual height, a square and one row."""
    first, *later = cursor.next(MAX_SIDE, skipped)
    width = len(first.tiles)
    rows = [first, *takewhile(lambda row: len(row.tiles) == width <= MAX_SIDE, later)]
    is_fresh = first.starts_block or (cursor.after_heading and not skipped)
    whole = [height for height, row in enumerate(rows, 1) if row.left == 1 and is_fresh]
    for height in (*whole[::-1], first.height, width, *[1] * (width > 4)):
        different = set().union(*(tiles := [row.tiles for row in rows[:height]]))
        # An oblong with its highest number for the blank may be the top of a larger board.
        fits = len(different) == height * width and (0 in different or height in (*whole, 1, width))
        if fits and not isinstance(board := board_or_error(tiles, cursor.shape), ValueError):
            return Reading(height, board)
    return None


def _rows_in_line(cursor: Cursor[Row]) -> int:
    return sum(row.number == cursor[0].number for row in cursor.next(MAX_SIDE + 4))
