"""Finds the boards among a file's lines, in the same way for every game."""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_high, mode
from typing import Any, NamedTuple, TypeAlias

from pocket_arcade.cli.board_lines import BY_COLUMN, END, Line, Note, counts_from, read_lines
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.notation import WORD, Shape

MAX_OTHER_COLUMNS = 3
FEWEST_ROWS = 3  # of a board whose tiles may repeat
SHORTEST_LINE = 9  # in tiles, of a board that may have names and other columns beside it
# Where two readings both give boards, each of these is an error.
_HEADER_OR_TILES = (
    "the first row may be tiles or pandas's header; put # before a header, or part the tiles by spaces"
)
_INDEX_OR_TILES = "the first column may be tiles or row numbers; add a header, or part the tiles by spaces"
_ROWS_OR_COLUMNS = (
    'the outer keys may be columns or rows; save lists of rows, as to_json(orient="values") does'
)
_SIZE = re.compile(r"(?:\D*[:=])?\s*(\d\d?)(?:\s*[\s,;x\xd7]\s*(\d\d?))?[\s,;]*", re.IGNORECASE)


class Board(NamedTuple):
    number: int  # of its first line
    text: str
    tiles: Array


Found: TypeAlias = list[Board | Note]


class _Trim(NamedTuple):
    """A table without what may be its header, or columns that are no tiles."""

    rows: list[Line]
    message: str
    doubt: str = ""  # the error if the whole table can be read too; without one, the whole table counts
    is_sure: bool = False  # what is left out is written unlike the tiles


@dataclass(frozen=True)
class BoardReader:
    """What a game says of its notation, and the reading of files that follows from that."""

    split: Callable[[str], Sequence[Sequence[Any]]]  # text as rows of tiles, unchecked
    read: Callable[[str, Shape | None], Array]
    tile_word: re.Pattern[str]
    board_like: re.Pattern[str]  # finds text that is meant as a whole board, sound or spoilt
    line_shapes: Mapping[int, Shape]
    max_side: int
    tiles_differ: bool  # so a grid shows where it ends
    example: str
    can_be_solved: Callable[[Array], bool] = lambda tiles: True

    def boards(self, text: str, shape: Shape | None = None) -> Found:
        """Boards and notes, in the file's order. `shape` is for boards without row breaks."""
        found = self._read(text, shape, by_column=True)
        if table := next((item for item in found if item[1] == BY_COLUMN), None):
            by_row = self._read(text, shape, by_column=False)
            if _sound(by_row) and not _faults(by_row):
                if _faults(found):
                    return by_row
                if _grids_in(by_row) != _grids_in(found):
                    return [Note(table.number, _ROWS_OR_COLUMNS, is_fault=True)]
        return found

    def _read(self, text: str, shape: Shape | None, by_column: bool) -> Found:
        items = list(read_lines(text, self.board_like, by_column))
        found = self._among([item for item in items if isinstance(item, Line)], shape)
        return sorted([*(item for item in items if isinstance(item, Note)), *found], key=lambda item: item[0])

    def _among(self, lines: list[Line], shape: Shape | None) -> Iterator[Board | Note]:
        rows, lines, after_board = list[Line](), [END, *lines, END, END], False
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
            line, found = line._replace(shape=line.shape or shape), list[Board | Note]()
            if size := self._size_heading(above, line, below):
                shape = (int(size[1]), int(size[2])) if size[2] else shape
                found = [Note(line.number, f"read {size[0].strip()!r} as a size or a count")]
            elif line.cells and not (found := self._whole_board(line)):
                if row := self._row(above, line, below):
                    rows.append(row)
                    continue
                found = [self._title(line, below, line.after_gap or not (rows or after_board))]
            yield from self._tables(rows) + found if rows else found
            rows, after_board = [], any(isinstance(item, Board) for item in found)

    def _size_heading(self, above: Line, line: Line, below: Line) -> re.Match[str] | None:
        """A line such as "3", "3 4" or "3x4", unless it is as wide as the rows beside it."""
        if not (line.delimiter and below.cells and (size := _SIZE.fullmatch(line.text[:100]))):
            return None
        before, width, after = (len(self._tiles(each.text)) for each in (above, line, below))
        if size[2] and not re.search(r"\d[x\xd7]\d", line.text, re.IGNORECASE):
            fits = after in (0, 1, int(size[2]), int(size[1]) * int(size[2])) or not self._is_tiles(below)
            return size if fits and width != after and (line.after_gap or width != before) else None
        return size if size[2] or (after != 1 and (line.after_gap or before != 1)) else None

    def _title(self, line: Line, below: Line, is_apart: bool) -> Note:
        """Right below a board, with no grid of its own, words may be a spoilt board."""
        is_above_grid = self._is_tiles(below) and isinstance(self._board(below, below.text), Note)
        words = reprlib.repr(line.text.strip())
        if is_apart or is_above_grid or line.text.rstrip().endswith(":"):
            return Note(line.number, f"skipped {words} as a title")
        return Note(line.number, f"{words} is no board; put # before a title", is_fault=True)

    def _whole_board(self, line: Line) -> Found:
        """For a line that has row breaks, or a board in one cell. Other lines are rows of a table."""
        if not self.board_like.search(line.text):
            return []
        in_cells = [cell for cell in line.cells if self.board_like.search(cell)]
        between_names = " ".join(run := line.cells[self._between_names(line.cells)])
        if not in_cells and all(len(self._rows(text)) == 1 for text in {line.text, between_names}):
            return []
        for texts in ([line.text], in_cells, [between_names] * (len(run) < len(line.cells))):
            sound = [board for text in texts if isinstance(board := self._board(line, text), Board)]
            if len(sound) > 1:
                return [Note(line.number, f"the line holds {len(sound)} boards; write one per line", True)]
            if sound:
                return [sound[0]]
        is_row = len(self._rows(between_names)) == 1 and len(between_names.split()) >= SHORTEST_LINE
        if is_row and not set(in_cells) & set(run):
            return []
        return [self._board(line, in_cells[0] if len(in_cells) == 1 else line.text)]

    def _row(self, above: Line, line: Line, below: Line) -> Line | None:
        """Nothing for a title. Words that are shaped like the tiles beside them are a spoilt row."""
        beside = [above] * (not line.after_gap) + [below] * (not below.after_gap)
        is_row = self._is_tiles(line) or self.board_like.search(line.text)
        if not is_row and not any(_lengths(line) == _lengths(row) and self._is_tiles(row) for row in beside):
            return None
        cells = line.cells[self._between_names(line.cells)]
        for row in (above, below):  # a name that is a number shows only in the rows beside it
            run = self._between_names(row.cells) if len(row.cells) == len(cells) else slice(None)
            if run != slice(None) and isinstance(self._board(line, " ".join(cells)), Note):
                cells = cells[run]
        return line._replace(cells=cells[: max((at for at, cell in enumerate(cells) if cell), default=0) + 1])

    def _between_names(self, cells: list[str]) -> slice:
        """The longest run of tiles, if it is enough for a board and few numbers stand beside it."""
        others = [at for at, cell in enumerate(cells) if cell and not self.tile_word.fullmatch(cell)]
        if not others:
            return slice(None)
        length, is_upper = mode((len(cell), cell.isupper()) for cell in cells)
        names = [
            at for at in others if length < 3 or (len(cells[at]), cells[at].isupper()) != (length, is_upper)
        ]
        before, after = max(pairwise([-1, *names, len(cells)]), key=lambda ends: ends[1] - ends[0])
        run = cells[before + 1 : after]
        is_board = len(run) > 1 and len(self._tiles(" ".join(run))) >= SHORTEST_LINE
        numbers_beside = sum(map(bool, cells)) - len(names) - len(run)
        return slice(before + 1, after) if is_board and numbers_beside <= MAX_OTHER_COLUMNS else slice(None)

    def _tables(self, rows: list[Line]) -> Found:
        """Empty lines part boards, unless the rows make boards only when they are taken together."""
        header = rows[0].cells if _is_pandas_header(rows[0]) else None
        repeated = None if header and self._may_be_a_row(rows[0], rows[1:]) else header
        headers = {at for at, row in enumerate(rows) if row.cells == (repeated if at else header)}
        starts = [
            at
            for at, row in enumerate(rows)
            if not at or at in headers or (row.after_gap and at - 1 not in headers)
        ]
        trims = [self._without_header, self._without_index, self._without_other_columns]
        pieces = pairwise([*starts, len(rows)])
        parted = [row._replace(is_parted=True) for row in rows] if len(starts) > 1 else rows
        apart = [item for start, stop in pieces for item in self._table(parted[start:stop], trims)]
        if len(starts) > 1 and _faults(apart):
            joined = self._table(rows, trims)
            if _can_be_read(joined) and _sound(joined) >= _sound(apart):
                return [Note(rows[0].number, "read the rows from here on across empty lines"), *joined]
        return apart

    def _may_be_a_row(self, head: Line, body: list[Line]) -> bool:
        """Whether 0,1,2 could stand in a grid among these rows, even more than once."""
        grid = "\n".join([head.text] * FEWEST_ROWS)
        return _is_written_like(head, body) and isinstance(self._board(head, grid), Board)

    def _table(self, rows: list[Line], trims: Sequence[Callable[[list[Line]], _Trim | None]]) -> Found:
        """The boards of the whole table, or of a trimmed one if that gives more of them."""
        best = self._grids(rows)
        for later, trim in enumerate(trims, 1):
            if not (trimmed := trim(rows)) or (_can_be_read(best) and not trimmed.doubt):
                continue
            first, rest = rows[0].number, self._table(trimmed.rows, trims[later:])
            other = [Note(first, f"skipped {trimmed.message}"), *rest]
            if not _can_be_read(best):
                is_no_worse = trimmed.doubt and _faults(other) <= _faults(best)
                best = other if _can_be_read(other) or _sound(other) > _sound(best) or is_no_worse else best
            elif _can_be_read(other):
                if trimmed.is_sure or (isinstance(best[0], Board) and not self.can_be_solved(best[0].tiles)):
                    return other
                both_have = best[1:] if _sound(best) > max(_sound(other), 1) else []
                return [Note(first, trimmed.doubt, is_fault=True, is_doubt=True), *both_have]
        return best

    def _without_header(self, rows: list[Line]) -> _Trim | None:
        head, *body = rows
        if not body:
            return None
        if len(head.cells) > 1 and (counts_from(0, head.cells) or counts_from(1, head.cells)):
            is_likely = _is_pandas_header(head) and head.delimiter == body[0].delimiter
            is_sure = not _is_written_like(head, body)
            labels = int(len(body[0].cells) == len(head.cells) + 1)  # as in a printed table
            body = [row._replace(cells=row.cells[labels:], delimiter=" ") for row in body]
            return _Trim(body, "the numbers of the columns", _HEADER_OR_TILES * is_likely, is_sure)
        sides = (
            [int(side) for side in size.groups() if side]
            if (size := _SIZE.fullmatch(" ".join(head.cells)))
            else []
        )
        is_size = sides == [len(body), len(self._tiles(body[0].text))]
        is_count = len(sides) == 1 and len(body) in (sides[0], sides[0] ** 2)
        return _Trim(body, "the first line, as a heading") if is_size or is_count or sides == [0] else None

    def _without_index(self, rows: list[Line]) -> _Trim | None:
        labels = [re.sub(r"\D", "", row.cells[0]) for row in rows]
        is_likely = counts_from(0, labels) and _is_csv(rows[0]) and len(rows) > 1
        if not (counts_from(0, labels) or (counts_from(1, labels) and len(rows) > 1)):
            return None
        kept = [row._replace(cells=row.cells[1:]) for row in rows]
        is_sure = all(row.cells[0].isdecimal() and not "".join(row.cells[1:2]).isdecimal() for row in rows)
        return _Trim(kept, "the numbers of the rows", _INDEX_OR_TILES * is_likely, is_sure)

    def _without_other_columns(self, rows: list[Line]) -> _Trim | None:
        """Where each line holds a board and a few more numbers, such as an id and a length."""
        width, shape = mode(len(row.cells) for row in rows), rows[0].shape
        sizes = [*self.line_shapes, *([shape[0] * shape[1]] if shape else [])]
        if not (cells := next((n for n in sizes[::-1] if 0 < width - n <= MAX_OTHER_COLUMNS and n > 4), 0)):
            return None
        tiles = {str(tile) for tile in range(width + 1)}
        sample = [  # less the rows that are more likely an oblong board, or a board with one tile too many
            row
            for row in rows[:50]
            if not set(row.cells) <= tiles or (len(set(row.cells)) < width and len(rows) + width - cells > 2)
        ]
        votes = Counter(
            start
            for start in range(width - cells + 1)
            for row in sample
            if isinstance(self._board(row, " ".join(row.cells[start : start + cells])), Board)
        )
        (start, most), (_, second), *_ = [*votes.most_common(2), (0, 0), (0, 0)]
        if most == second or 2 * most <= len(rows[:50]):
            return None
        kept = [
            row._replace(cells=row.cells[start:][:cells]) if len(row.cells) == width else row for row in rows
        ]
        return _Trim(kept, "the columns of numbers beside the tiles")

    def _grids(self, rows: list[Line]) -> Found:
        """Boards that follow one another. A row that is too long for a grid is a board."""
        tiled = [(row, self._tiles(" ".join(row.cells))) for row in rows]
        runs = groupby(tiled, lambda pair: len(pair[1]) > self.max_side or self.tiles_differ * len(pair[1]))
        found = [item for _, run in runs for item in self._stacked(list(run))]
        if self.tiles_differ and _faults(found):  # no part of a spoilt grid may pass for a smaller board
            runs = groupby(tiled, lambda pair: len(pair[1]) > self.max_side)
            return [item for _, run in runs for item in self._stacked(list(run))]
        return found

    def _stacked(self, tiled: list[tuple[Line, list[Any]]]) -> Found:
        rows, width = [row for row, _ in tiled], len(tiled[0][1])
        first, height, notes = rows[0], len(rows), list[Board | Note]()
        if width > self.max_side:
            height = 1
        elif self.tiles_differ:  # each board has each tile once
            counts = Counter(tile for _, tiles in tiled for tile in tiles)
            height = max(
                round(len(rows) / median_high([counts[tile] for tile in counts.elements()] or [1])), 1
            )
        elif first.shape and width in (1, first.shape[1], first.shape[0] * first.shape[1]):
            height = first.shape[0] * first.shape[1] // width
        elif 1 < width < height - 1 and first.delimiter and not first.is_parted and "[[" not in first.text:
            notes = [
                Note(first.number, f"read {height} rows of {width} as one board; empty lines part boards")
            ]
        if len(rows) % height:
            return [Note(first.number, f"these {len(rows)} rows do not make boards of {height} rows", True)]
        return notes + [self._grid(rows[at : at + height]) for at in range(0, len(rows), height)]

    def _grid(self, rows: list[Line]) -> Board | Note:
        """Dropping a table's empty cells would move tiles to other columns."""
        margin = min(next((at for at, cell in enumerate(row.cells) if cell), 0) for row in rows)
        if any("" in row.cells[margin:] for row in rows):
            return Note(rows[0].number, f"a cell is missing: write every tile, as in {self.example}", True)
        board = self._board(rows[0], "\n".join(" ".join(row.cells) for row in rows))
        if isinstance(board, Note) and self.tiles_differ and (len(rows) > 1 or not rows[0].delimiter):
            for cell in (cell for row in rows for cell in row.cells[margin:]):
                if not self.tile_word.fullmatch(cell):  # the notation took it for a name
                    return board._replace(message=f"{reprlib.repr(cell)} is not a tile")
        return board

    def _board(self, line: Line, text: str) -> Board | Note:
        rows, shape = self._rows(text) if line.shape else [], line.shape
        is_flat = shape and shape[0] * shape[1] in (len(rows), len(rows[0]) * (len(rows) == 1))
        try:
            return Board(line.number, text, self.read(text, shape if is_flat else None))
        except ValueError as error:
            return Note(line.number, str(error), is_fault=True)

    def _rows(self, text: str) -> Sequence[Sequence[Any]]:
        try:
            return self.split(text) or [[]]
        except ValueError:  # `read` will say why
            return [[], []]

    def _tiles(self, text: str) -> list[Any]:
        return [tile for row in self._rows(text) for tile in row]

    def _is_tiles(self, line: Line) -> bool:
        parts = WORD.findall(line.text), [cell for cell in line.cells if cell]
        return any(2 * len([*filter(self.tile_word.fullmatch, words)]) > len(words) for words in parts)


def _is_csv(row: Line) -> bool:
    return row.delimiter in (",", ";", "\t") and not re.search(r"[\[({]", row.text)


def _is_pandas_header(row: Line) -> bool:
    return _is_csv(row) and len(row.cells) > 1 and counts_from(0, row.cells)


def _is_written_like(line: Line, others: list[Line]) -> bool:
    """With the same quotes, decimal points and spaces as one of the others."""
    marks = [set(re.sub(r"\d", "", each.text.strip())) for each in (line, *others)]
    return marks[0] in marks[1:]


def _lengths(line: Line) -> list[int]:
    return list(map(len, WORD.findall(line.text)))


def _sound(found: Found) -> int:
    return sum(isinstance(item, Board) for item in found)


def _grids_in(found: Found) -> list[Any]:
    return [item.tiles.tolist() for item in found if isinstance(item, Board)]


def _can_be_read(found: Found) -> bool:
    """In one way, or in several."""
    return not any(isinstance(item, Note) and item.is_fault and not item.is_doubt for item in found)


def _faults(found: Found) -> int:
    return sum(isinstance(item, Note) and item.is_fault for item in found)
