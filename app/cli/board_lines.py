"""Turns a file of boards into lines of cells, whether it is JSON, CSV or typed. It knows no game."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pocket_arcade.envs.notation import MAX_CHARACTERS, WORD, Shape, plain

MAX_LINES = 1_000_000
BOARD_KEYS = ("board", "boards", "tiles", "data")  # pandas writes "data"
BY_COLUMN = "read each outer key as a column, which is what pandas writes by default"
_QUOTED = r'(?<![^\n,;\t])"(?:[^"]|"")*+"(?![^\n,;\t])'
_RECORD = re.compile(rf"(?:{_QUOTED}|\[[-+\w\s,.]*+\]|.)*+\n")  # a cell or a list may go on over lines
_ENCLOSED = re.compile(r'"[^"]*+"|\[[^\[\]]*+\]')
_RULING = re.compile(r"(?=.*[-=─━═])\W*[+|\u2502-\u256c]\W*")  # of a drawn grid, which is no gap
_JSON_START = re.compile(r'^(?:\[\s*)?\{\s*"|^\[$', re.MULTILINE)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[{\n]|[^\s,:\]}]+')


class Line(NamedTuple):
    number: int
    text: str
    cells: list[str]
    delimiter: str = ""  # none in JSON, and where a header has said what the cells are
    after_gap: bool = False
    shape: Shape | None = None  # of a board without row breaks
    is_parted: bool = False  # empty lines part the grids of its table


END = Line(0, "", [])  # of a table


class Note(NamedTuple):
    """What the user should know of how a line was read."""

    number: int
    message: str
    is_fault: bool = False
    is_doubt: bool = False  # the fault is that there are two readings


class _Value(NamedTuple):
    line: int
    content: Any  # text, or a list or dict of values


def read_lines(text: str, board_like: re.Pattern[str], by_column: bool) -> Iterator[Line | Note]:
    """`board_like` finds text that is meant as a whole board. `by_column` is for tables in JSON."""
    if text.count("\n") >= MAX_LINES:
        raise ValueError(f"the input is over the limit of {MAX_LINES:,} lines")
    bare = re.sub(r"(?m)^(?:#|//|```).*", "", text)
    whole = _parsed(bare, 1) if bare.lstrip().startswith(("[", "{")) else None
    if isinstance(whole, _Value):
        yield from _json_lines(whole, board_like, by_column)
    elif not _JSON_START.search(bare):
        yield from _text_lines(text, 1, board_like)
    else:  # JSON Lines, perhaps under a title
        number = 1
        for part in re.split(r"(?m)^(?=[\[{])", bare):
            if not part.lstrip().startswith(("[", "{")):
                yield from _text_lines(part, number, board_like)
            else:
                value = _parsed(part, number)
                yield from _json_lines(value, board_like, by_column) if isinstance(value, _Value) else [value]
            number += part.count("\n")


def counts_from(first: int, cells: list[str]) -> bool:
    return cells == [str(number) for number in range(first, first + len(cells))]


def _text_lines(text: str, number: int, board_like: re.Pattern[str]) -> Iterator[Line | Note]:
    header, columns, above, after_gap = END, list[int](), END, True
    for record in _RECORD.findall(text + "\n"):
        if len(record) > MAX_CHARACTERS:
            raise ValueError(f"line {number} is over the limit of {MAX_CHARACTERS:,} characters")
        line = _line(number, record, above, after_gap or "[[" in record)
        if line.cells and (tile_columns := _header_columns(line, has_header=bool(columns))):
            header, columns = line, tile_columns
            yield from (Note(number, "read the names of the columns here"), END)
        elif tiles := columns and _under(header, columns, record, board_like):
            yield (line := Line(number, " ".join(tiles), tiles, after_gap=after_gap))
        elif line.cells:
            yield (above := line)
        elif re.match(r" *#\w", record) and board_like.search(record):
            yield Note(number, f"skipped {record.strip()[:20]!r} as a comment; put a name with # in quotes")
        if line.cells or not _RULING.fullmatch(record[:200]):
            after_gap = not line.cells
        number += record.count("\n")


def _line(number: int, record: str, above: Line, after_gap: bool) -> Line:
    """A name may hold another delimiter, so one that gives as many cells as the line above goes first."""
    if not WORD.search(text := re.sub(r"^ *\d+\) ", "", plain(record)).rstrip("\n")):
        return END
    inner = text.strip("[](){} ,") if text.lstrip().startswith(("[", "(", "{")) else text
    outside = _ENCLOSED.sub("", inner)
    marks = [mark for mark in "\t;,、|│" if mark in outside] or [" "]
    is_alike = above.delimiter in marks[1:] and len(_cells(inner, above.delimiter)) == len(above.cells)
    delimiter = above.delimiter if is_alike else marks[0]
    return Line(number, text, _cells(inner, delimiter), delimiter, after_gap)


def _cells(text: str, delimiter: str) -> list[str]:
    one_line = text.replace("\n", " / " if '"' in text and "[" not in text else " ").strip(" ")
    return [cell.strip() for cell in next(csv.reader([one_line], delimiter=delimiter, skipinitialspace=True))]


def _header_columns(line: Line, has_header: bool) -> list[int]:
    """The columns of the tiles, if the line is plainly a header. A bare 0,1,2 may also be a row."""
    columns = _numbered(line.cells)
    names = [line.cells[column] for column in columns]
    if not any(name.isdecimal() for name in names):
        return columns if line.delimiter != " " or len(names) > 2 else []
    is_pandas = line.cells[0] == "" or (not has_header and line.after_gap and len(names) >= 9)
    has_more = len(names) < len("\n".join(line.cells).rstrip("\n").split("\n"))
    return columns if line.delimiter in ",;\t" and is_pandas and has_more and counts_from(0, names) else []


def _numbered(names: list[str]) -> list[int]:
    """The most columns that are named in turn, as in t1, t2, t3 or r1c1, r1c2, r2c1 or a, b, c."""
    letters = [column for column, name in enumerate(names) if len(name) == 1 and name.isalpha()]
    if (
        len(letters) > 2
        and not any(map(str.isdecimal, names))
        and "abcdefghijklmnopqrstuvwxyz".startswith("".join(names[at] for at in letters).lower())
    ):
        return letters
    stems = [re.sub(r"\d{1,3}", "\n", name) for name in names]
    kinds = Counter(
        stem for stem in stems if re.fullmatch(r"\n|[^\W\d][\w \n.\[\]-]*", stem) and "\n" in stem
    )
    stem, count = max(kinds.items(), key=lambda kind: kind[1], default=("", 0))
    columns = [column for column in range(len(names)) if stems[column] == stem]
    if count < 2 and names != ["", "0"]:
        return []
    if stem == "\n" or stem.count("\n") > 1:
        return columns
    return sorted(columns, key=lambda column: int(re.findall(r"\d+", names[column])[0]))  # t2 before t10


def _under(header: Line, columns: list[int], record: str, board_like: re.Pattern[str]) -> list[str]:
    """The tiles of a row that fits the header. Its other cells may hold anything, even a #."""
    cells = _cells(record.rstrip("\n"), header.delimiter)
    if header.delimiter == " " and len(cells) == len(header.cells) + 1:
        del cells[0]  # a printed table has no name for the labels of its rows
    if len(cells) != len(header.cells) or re.match(r" *(# |//|#\d+\W\d)", record):
        return []
    if len(columns) < 9 and any(map(board_like.search, cells)):
        return []
    tiles = [re.sub(r"^(\d+),(0+)$", r"\1.\2", plain(cells[column]).strip()) for column in columns]
    return tiles if any(tiles[1:] or tiles) else []


def _parsed(text: str, first_line: int) -> _Value | Note:
    def token_lines() -> Iterator[int]:
        number = first_line
        for token in _JSON_TOKEN.finditer(text):
            if token[0] == "\n":
                number += 1
            else:
                yield number

    def placed(value: Any) -> _Value:
        """`json` keeps no positions, so each key and value takes the line of the next token."""
        line = next(lines)
        if isinstance(value, tuple):
            if len(fields := {placed(key).content: placed(item) for key, item in value}) < len(value):
                raise ValueError("an object has the same key twice")
            return _Value(line, fields)
        if isinstance(value, list):
            return _Value(line, list(map(placed, value)))
        return _Value(line, "" if value is None else plain(str(value).removesuffix(".0")).strip())

    lines = token_lines()
    try:
        return placed(json.loads(text, object_pairs_hook=tuple))
    except json.JSONDecodeError as error:
        return Note(first_line + error.lineno - 1, f"this is not valid JSON: {error.msg}", is_fault=True)
    except (ValueError, RecursionError) as error:
        return Note(first_line, f"this JSON cannot be read: {error}", is_fault=True)


def _json_lines(
    value: _Value, board_like: re.Pattern[str], by_column: bool, shape: Shape | None = None
) -> Iterator[Line | Note]:
    """A list or an object of plain values is a line, and one of such lines is a table."""
    number, content = value
    if isinstance(content, str):
        yield Line(number, content, [content], shape=shape)
        return
    parts, keys = (list(content.values()), list(content)) if isinstance(content, dict) else (content, [])
    kept = [key for key in keys if _may_hold_board(content[key], board_like)]
    if kept := [key for key in kept if key.lower() in BOARD_KEYS] or kept:
        if ignored := sorted(set(keys) - set(kept)):
            yield Note(number, f"ignored the fields {', '.join(ignored)[:200]}")
        if "goal" in content:
            yield Note(content["goal"].line, "a file's goal is not read: delete it, and give --goal", True)
        parts, shape = [content[key] for key in kept if key != "goal"], _stated_shape(content) or shape
        if by_column and (table := _by_index(content)):
            yield Note(number, BY_COLUMN)
            parts = table
    elif not keys and not all(isinstance(part.content, str) for part in parts):
        parts = [part for part in parts if _may_hold_board(part, board_like)]  # the rest are names
    elif keys or any(len(part.content) < 3 for part in parts):
        cells = [parts[column].content for column in _numbered(keys) or range(len(parts))]
        yield from [Line(number, " ".join(cells), cells, shape=shape)] * any(cells)
        return
    yield END
    for part in parts:
        yield from _json_lines(part, board_like, by_column, shape)
    yield END


def _may_hold_board(value: _Value, board_like: re.Pattern[str]) -> bool:
    return not isinstance(value.content, str) or bool(board_like.search(value.content))


def _stated_shape(fields: dict[str, _Value]) -> Shape | None:
    sides = [fields[key] for key in ("rows", "height", "columns", "cols", "width") if key in fields]
    sides = fields["shape"].content if "shape" in fields else sides
    numbers = [str(side.content) for side in sides if isinstance(side, _Value)]
    return (int(numbers[0]), int(numbers[1])) if re.fullmatch(r"\d\d? \d\d?", " ".join(numbers)) else None


def _by_index(columns: dict[str, _Value]) -> list[_Value]:
    """The rows of {column: {index: cell}}, unless the inner or the outer keys name a board."""
    inner = [column.content for column in columns.values()]
    if len(inner) < 2 or not all(
        isinstance(cells, dict) and cells.keys() == inner[0].keys() for cells in inner
    ):
        return []
    if any(key.lower() in BOARD_KEYS for key in (*columns, *inner[0])):
        return []
    return [
        _Value(first.line, {name: column.content[index] for name, column in columns.items()})
        for index, first in inner[0].items()
    ]
