"""Finds the boards in text as people write it. Whether they are sound is for `boards.py` to say."""

import re
from collections import Counter
from collections.abc import Iterator
from math import isqrt

from pocket_arcade.envs.puzzle.board_lines import Line, Row, read_lines
from pocket_arcade.envs.puzzle.rules import MAX_SIDE

MAX_LABEL_COLUMNS = 3
_ROWS_SAMPLED = 50
_SPOILT_BOARD = re.compile(r"[\d_x]{7,}|\D*+(?:\d++\D*+){8,}")  # such as 86725430 or 8-6-7-2-5-4-3-0-1


def rows_of_board(text: str) -> list[Row]:
    """The rows of a text that holds one board."""
    lines = [line for line in read_lines(text) if line.rows]
    while len(lines) > 1 and _is_heading(lines[0]):
        del lines[0]
    return [row for line in lines for row in line.rows]


def split_boards(text: str) -> Iterator[tuple[int, list[Row], bool]]:
    """Each board's line number and rows, and whether they are a leftover among other boards."""
    lines = list(_without_headings(list(read_lines(text))))
    _drop_label_columns(lines)
    for block in _rejoined(list(_blocks(lines))):
        rows = [row for line in block for row in line.rows]
        numbers = [line.number for line in block for _ in line.rows]
        for start, stop, is_leftover in _cuts(rows):
            yield numbers[start], rows[start:stop], is_leftover


def _is_heading(line: Line) -> bool:
    """Words with at most a few numbers among them, or a count or a square's size alone."""
    words = [word for row in line.rows for word in row]
    if len(words) == 1:
        return not _SPOILT_BOARD.fullmatch(str(words[0]))
    if words[1:] in ([words[0]], [0, words[0]]):  # "4 4" or "4 x 4"
        return True
    numbers = sum(isinstance(word, int) and word != 0 for word in words)
    names = sum(isinstance(word, str) and (len(word) > 1 or not numbers) for word in words)
    return names > 0 and numbers < names + 3


def _without_headings(lines: list[Line]) -> Iterator[Line]:
    """A heading stands at the top, after an empty line or above a grid. Elsewhere it is a bad board."""
    at_start, after_gap = True, True
    for line, following in zip(lines, [*lines[1:], Line(0, [])], strict=False):
        above_grid = _is_grid_row(following) and not _is_board(following.rows)
        if line.rows and (at_start or after_gap or above_grid) and _is_heading(line):
            in_grid = above_grid and _is_spoilt_row(line, following)
            line = line if in_grid else Line(line.number, [])
        at_start, after_gap = at_start and not line.rows, not line.rows
        yield line


def _is_spoilt_row(line: Line, next_row: Line) -> bool:
    tiles = sum(isinstance(word, int) for word in line.rows[0])
    return 2 < len(line.rows[0]) == len(next_row.rows[0]) <= tiles + 1


def _is_grid_row(line: Line) -> bool:
    return len(line.rows) == 1 and len(line.rows[0]) <= MAX_SIDE


def _is_board(rows: list[Row], needs_blank: bool = False) -> bool:
    """Whether they hold each tile once. Unless `needs_blank`, the highest number may stand for the blank."""
    cells = len(rows) * len(rows[0])
    if any(len(row) != len(rows[0]) for row in rows) or (len(rows) == 1 and isqrt(cells) ** 2 != cells):
        return False
    tiles = {tile for row in rows for tile in row}
    return tiles.issuperset(range(1, cells)) and (0 in tiles or (cells in tiles and not needs_blank))


def _drop_label_columns(lines: list[Line]) -> None:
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


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Each run of grid rows, and each other line alone."""
    block: list[Line] = []
    for line in lines:
        if _is_grid_row(line) and len(line.rows[0]) > 1:
            block.append(line)
            continue
        yield from filter(None, (block, [line] if line.rows else []))
        block = []
    if block:
        yield block


def _rejoined(blocks: list[list[Line]]) -> Iterator[list[Line]]:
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
        flat = [1] if side > 4 else []  # four tiles in a line are likelier a row than a 2x2 board
        for height in (usual_height, side, *flat):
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
