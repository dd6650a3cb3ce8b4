"""Finds the boards in a text: one a line, or grids with blank lines or titles between them."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import chain, groupby
from typing import NamedTuple

from pocket_arcade.envs.match3.boards import LETTERS, LINE_SHAPES, LINK, ROW_BREAK, SEPARATORS
from pocket_arcade.envs.match3.cascade import MAX_SIDE, MIN_SIDE

MAX_LINES = 500_000
_COMMENT = re.compile(r"(^|[\s\"])#.*|^```\w*$")  # or a Markdown fence
_LONG_WORD = re.compile(rf"(?<![\w.])[A-Za-z\d.]{{{MAX_SIDE + 1},}}(?![\w.])")  # too long to be a row
_ONLY_TILES = re.compile(rf"[{LETTERS}]+|\d+", re.IGNORECASE)
_OTHER_LETTER = re.compile(rf"[^\W\d{LETTERS}]", re.IGNORECASE)


class _Kind(Enum):
    BLANK = auto()
    BOARD = auto()
    ROW = auto()
    WORDS = auto()


class _Line(NamedTuple):
    number: int
    text: str
    kind: _Kind

    @property
    def word_lengths(self) -> list[int]:
        return [len(word) for word in SEPARATORS.split(self.text) if word]


def _classify(number: int, text: str) -> _Line:
    text = _COMMENT.sub("", text)
    marks, long_words = SEPARATORS.sub("", text), _LONG_WORD.findall(text)
    if not marks:
        kind = _Kind.BLANK
    elif LINK.search(text) or (len(marks) in LINE_SHAPES and _ONLY_TILES.fullmatch(marks)):
        kind = _Kind.BOARD
    elif len(long_words) == 1:  # other columns, such as a name or a score, are ignored
        text, kind = long_words[0], _Kind.BOARD
    elif not long_words and len(_OTHER_LETTER.findall(text)) > max(1, len(marks) // 8):
        kind = _Kind.WORDS
    else:
        kind = _Kind.BOARD if len(marks) > MAX_SIDE or ROW_BREAK.search(text) else _Kind.ROW
    return _Line(number, text, kind)


def _is_mistyped_row(words: _Line, row: _Line) -> bool:
    """Whether words are shaped like the row beside them, but for one tile at most."""
    lone_marks = words.word_lengths.count(1)
    return words.word_lengths == row.word_lengths or lone_marks + 1 >= len(row.word_lengths) >= MIN_SIDE


def _grids(pieces: list[list[_Line]]) -> list[list[_Line]]:
    """Joins rows across blank lines where they are too few for a board and can be read only one way."""
    grids: list[list[_Line]] = []
    for is_short, group in groupby(pieces, lambda piece: len(piece) < MIN_SIDE):
        alike = list(group)
        grids += [list(chain(*alike))] if is_short else alike
    return [list(chain(*grids))] if sum(len(grid) >= MIN_SIDE for grid in grids) == 1 else grids


def _blocks(text: str) -> Iterator[list[_Line]]:
    """Each board's lines, and each line of words alone."""
    if len(texts := text.splitlines()) > MAX_LINES:
        raise ValueError(f"the input is over the limit of {MAX_LINES:,} lines")
    lines = [_classify(number, line) for number, line in enumerate(texts, 1)]
    for place, line in enumerate(lines):
        beside = lines[max(place - 1, 0) : place + 2] if line.kind is _Kind.WORDS else []
        if any(other.kind is _Kind.ROW and _is_mistyped_row(line, other) for other in beside):
            lines[place] = line._replace(kind=_Kind.ROW)
    pieces = [
        list(group) for kind, group in groupby(lines, lambda line: line.kind) if kind is not _Kind.BLANK
    ]
    for kind, group in groupby(pieces, lambda piece: piece[0].kind):
        alike = list(group)
        yield from _grids(alike) if kind is _Kind.ROW else ([line] for line in chain(*alike))


def split_boards(text: str, remark: Callable[[int, str], None] | None = None) -> Iterator[tuple[int, str]]:
    """The number of each board's first line, and its text for `read_board`.

    Words are skipped as a title at the top and above a grid. Anywhere else they may be a spoilt board.
    """
    blocks = list(_blocks(text))
    kinds = [block[0].kind for block in blocks]
    first = next((place for place, kind in enumerate(kinds) if kind is not _Kind.WORDS), 0)
    for place, block in enumerate(blocks[first:], first):
        if kinds[place : place + 2] != [_Kind.WORDS, _Kind.ROW]:
            yield block[0].number, "\n".join(line.text for line in block)
