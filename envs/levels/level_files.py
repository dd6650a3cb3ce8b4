"""Reads a level's TOML file. A mistake names its line."""

import os
import re
import reprlib
from collections.abc import Mapping
from functools import cache
from importlib import resources
from numbers import Integral
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import VERSION_KEY, Format
from pocket_arcade.envs.files.reading import parse_toml, read_text
from pocket_arcade.envs.levels.board import (
    CELLS,
    COLORS,
    COUNTERS,
    CRATE_GOAL,
    GOAL_NAMES,
    HOLE,
    ICE,
    ICE_GOAL,
    LAYERS,
    MAX_COLORS,
    MAX_GOAL,
    MAX_MOVES,
    MIN_COLORS,
    MOVES_LEFT,
    PIECE,
    SIDE,
)

LEVEL_FORMAT = Format("levels")
PIECE_MARKS = "_.-|*@#123"  # by the piece's number. A file has no empty cell.
MAX_NAME = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_OPENING = re.compile(r"""=\s*(["'])\1\1""")
_TOML_HINT = 'write name = "Pond", a drawing between two lines of """, and ice = true below the line [goals]'
_KEYS = (VERSION_KEY, "name", "moves", "colors", "board", "ice", "goals")
_MARKS = {
    "board": (
        {mark: piece for piece, mark in enumerate(PIECE_MARKS) if piece},
        ". is a tile, # a hole, 1 to 3 a crate, - and | a line clearer, * a bomb and @ a colour bomb",
    ),
    "ice": ({".": 0, "#": 0, "0": 0, "1": 1, "2": 2, "3": 3}, ". is no ice, and 1 to 3 are its layers"),
}
_SPELLINGS = {"colours": "colors", "crate": "crates", "goal": "goals"}


class Level(NamedTuple):
    name: str
    board: Array  # its tiles have no colours yet
    counters: Array

    @property
    def moves(self) -> int:
        return int(self.counters[MOVES_LEFT])


class _LevelFile:
    def __init__(self, path: Path) -> None:
        self._path, text = path, read_text(path)
        self._lines = text.split("\n")
        try:
            record = parse_toml(text, _TOML_HINT)
        except ValueError as error:
            openings = [at for at, line in enumerate(self._lines) if _OPENING.search(line)]
            if openings and "Unterminated string (at end" in str(error):  # TOML names no line for this
                raise self._fault(
                    openings[-1], "the drawing that starts here lacks its closing quotes"
                ) from None
            raise self._fault(None, error) from None
        fields = self._known(record, _KEYS, 0, "key")
        self._fields = LEVEL_FORMAT.upgrade(fields, self._place(self._line_of(VERSION_KEY)), typed=True)

    def _line_of(self, key: str, first: int = 0) -> int | None:
        """The index of the first line, from `first` on, that sets a key in any of its spellings."""
        names = "|".join(map(re.escape, [key, *(other for other in _SPELLINGS if _SPELLINGS[other] == key)]))
        setting = re.compile(rf"""(^|[^#]*?[\[{{,.])\s*["']?({names})["']?\s*[=\].]""", re.IGNORECASE)
        return next((at for at in range(first, len(self._lines)) if setting.match(self._lines[at])), None)

    def _place(self, line: int | None) -> str:
        return str(self._path) if line is None else f"{self._path}, line {line + 1}"

    def _fault(self, line: int | None, message: object) -> ValueError:
        return ValueError(f"{self._place(line)}: {message}")

    def _known(
        self, table: Mapping[str, Any], keys: tuple[str, ...], first: int, noun: str
    ) -> dict[str, Any]:
        fields = {}
        for given, value in table.items():
            key = _SPELLINGS.get(given.lower(), given.lower())
            if key not in keys:
                advice = f"move {key} above [goals]" if key in _KEYS else f"choose from: {', '.join(keys)}"
                raise self._fault(
                    self._line_of(given, first), f"unknown {noun} {reprlib.repr(given)}; {advice}"
                )
            if key in fields:
                raise self._fault(self._line_of(given, first), f"{key} is given twice")
            fields[key] = value
        return fields

    def _required(self, key: str) -> Any:
        if key not in self._fields:
            raise self._fault(None, f"a level needs moves, colors, board and [goals], and {key} is missing")
        return self._fields[key]

    def _number(self, key: str, low: int, high: int) -> int:
        value = self._required(key)
        try:
            return whole_number(key, value, low, high)
        except ValueError as error:
            raise self._fault(self._line_of(key), error) from None

    def _rows(self, key: str) -> list[tuple[int | None, str]]:
        """A drawing's rows without their spaces, each with its line."""
        drawing, line = self._required(key), self._line_of(key)
        if isinstance(drawing, list) and all(isinstance(row, str) for row in drawing):
            drawing = "\n".join(drawing)
        if not isinstance(drawing, str) or not drawing.strip():
            raise self._fault(line, f'{key} must be drawn as text, between two lines of """')
        written = [row for row in drawing.split("\n") if row.strip()]
        rows, first = [], line or 0
        for row in written[: SIDE + 1]:
            line = next((at for at in range(first, len(self._lines)) if row in self._lines[at]), line)
            first = (line or 0) + 1
            rows.append((line, "".join(row.split())))
        return rows

    def _grid(self, key: str) -> Array:
        (marks, legend), rows = _MARKS[key], self._rows(key)
        width = mode(len(row) for _, row in rows)
        for number, (line, row) in enumerate(rows):
            if unknown := [mark for mark in row if mark not in marks]:
                raise self._fault(line, f"{unknown[0]!r} has no meaning in the {key}: {legend}")
            if number == SIDE or len(row) > SIDE:
                raise self._fault(line, f"a board has at most {SIDE} rows and {SIDE} columns")
            if len(row) != width:
                counts = f"this row has {len(row)} cells, and another has {width}"
                raise self._fault(line, f"{counts}; spaces do not count, so write # for a hole")
        return np.array([[marks[mark] for mark in row] for _, row in rows])

    def _board(self) -> Array:
        board, pieces = np.zeros((LAYERS, SIDE, SIDE), np.int8), self._grid("board")
        rows, columns = pieces.shape
        board[PIECE] = HOLE
        board[PIECE, :rows, :columns] = pieces
        if not has_room(board[PIECE]):
            need = "three cells in a line and one beside them, which new tiles can reach"
            raise self._fault(self._line_of("board"), f"the board has no room for a move; it needs {need}")
        if "ice" in self._fields:
            ice = self._grid("ice")
            if ice.shape != pieces.shape:
                shapes = "the ice is {}x{}, and the board is {}x{}".format(*ice.shape, rows, columns)
                raise self._fault(self._line_of("ice"), shapes)
            for row, column in np.argwhere((ice > 0) & (pieces == HOLE)):
                raise self._fault(self._rows("ice")[row][0], f"the ice in column {column + 1} lies in a hole")
            board[ICE, :rows, :columns] = ice
        return board.reshape(LAYERS, CELLS)

    def _goals(self) -> dict[str, Any]:
        table, line = self._required("goals"), self._line_of("goals")
        if not isinstance(table, dict):
            raise self._fault(
                line, "goals must be a table: the line [goals], and then such lines as red = 20"
            )
        return self._known(table, GOAL_NAMES, line or 0, "goal")

    def level(self) -> Level:
        goals, name = self._goals(), self._fields.get("name", self._path.stem[:MAX_NAME])
        if not isinstance(name, str) or len(name) > MAX_NAME or _CONTROL.search(name):
            raise self._fault(
                self._line_of("name"), f"name must be one line of at most {MAX_NAME} characters"
            )
        counters, board = np.zeros(COUNTERS, np.int64), self._board()
        counters[MOVES_LEFT] = self._number("moves", 1, MAX_MOVES)
        counters[COLORS] = self._number("colors", MIN_COLORS, MAX_COLORS)
        for goal, wanted in goals.items():
            try:
                counters[GOAL_NAMES.index(goal)] = _goal_size(goal, wanted, board, int(counters[COLORS]))
            except ValueError as error:
                raise self._fault(self._line_of(goal, self._line_of("goals") or 0), error) from None
        if not counters[: len(GOAL_NAMES)].any():
            raise self._fault(self._line_of("goals"), "a level needs a goal, such as red = 20 or ice = true")
        return Level(name, board, counters)


def _goal_size(name: str, wanted: Any, board: Array, colors: int) -> int:
    goal = GOAL_NAMES.index(name)
    if goal in (ICE_GOAL, CRATE_GOAL):
        if not isinstance(wanted, bool):
            raise ValueError(f"the goal {name} must be true or false; a drawing goes above [goals]")
        layers = int((board[ICE] if goal == ICE_GOAL else (board[PIECE] - HOLE).clip(0)).sum())
        if wanted and not layers:
            raise ValueError(f"the level has no {name} to clear")
        return layers * wanted
    if goal >= colors:
        raise ValueError(f"{name} needs colors = {goal + 1}; this level has {', '.join(GOAL_NAMES[:colors])}")
    return whole_number(name, wanted, 1, MAX_GOAL)


def has_room(pieces: Array) -> bool:
    """Whether a swap could make a run among the cells that new tiles reach. Those are full at every move."""
    reached = np.zeros((SIDE, SIDE), np.bool_)
    supply = np.zeros(SIDE + 2, np.bool_)  # by column, with a margin: whether a tile lies above, past holes
    open_to_top = np.ones(SIDE, np.bool_)
    for row, own in enumerate(pieces.reshape(SIDE, SIDE)):
        reached[row] = (own < HOLE) & (open_to_top | supply[:-2] | supply[1:-1] | supply[2:])
        supply[1:-1] = np.where(own == HOLE, supply[1:-1], reached[row])
        open_to_top &= own <= HOLE
    for grid in (np.pad(reached, 1), np.pad(reached.T, 1)):
        for row, column in np.argwhere(grid[:, :-2] & grid[:, 1:-1] & grid[:, 2:]):
            around = grid[row - 1 : row + 2, column : column + 3].sum() + grid[row, column + 3]
            if around > 3:
                return True
    return False


@cache
def shipped_files() -> list[Path]:
    return sorted(Path(str(resources.files("pocket_arcade.envs.levels")), "shipped").glob("*.toml"))


@cache
def _shipped_level(number: int) -> Level:
    return _LevelFile(shipped_files()[number - 1]).level()


def read_level(level: Any) -> Level:
    """A shipped level by its number, which counts from 1, or the level in a file."""
    if isinstance(level, str) and level.isdecimal():
        level = int(level)
    if isinstance(level, Integral) and not isinstance(level, bool):
        return _shipped_level(whole_number("a shipped level's number", level, 1, len(shipped_files())))
    if not isinstance(level, str | os.PathLike):
        raise ValueError(f"a level is a number or a file's path, not {reprlib.repr(level)}")
    try:
        return _LevelFile(Path(level).expanduser()).level()
    except OSError as error:
        raise ValueError(f"cannot read the level {str(level)[:200]!r}: {error.strerror}") from None
