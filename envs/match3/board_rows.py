"""Finds match-3 tiles in one line of text, and the rows of a board that is written on one line."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pocket_arcade.envs.files.lines import MAX_NAMED_CHARACTERS, WORD, Shape
from pocket_arcade.envs.match3.cascade import MAX_SIDE, MIN_SIDE

LETTERS = "RBGLDHJP"  # red, blue, green, light, dark, heart, jammer, poison
LINE_SHAPES = {20: (4, 5), 30: (5, 6), 42: (6, 7)}  # what a board on one line can be, by its tiles
_KANJI = str.maketrans("火水木光闇回邪毒赤青緑黄紫心暗", "RBGLDHJPRBGLDHD")
_STRAY = re.compile(rf"[^{LETTERS}0-9.]", re.IGNORECASE)
_NAME = re.compile(rf"\b\w*?[^\W\d{LETTERS}][\w.:-]*|\b\w+:|:", re.IGNORECASE)
_ROW_BREAK = re.compile(r"/|[\])]\s*,?\s*[\[(]")


@lru_cache(256)
def tiles_in(text: str) -> str:
    """One character per tile. Among printed numbers, 2.0 and 2,0 are 2, and 10 is an empty cell."""
    cells = re.findall(r"""[^\s;|"'\[\](),][^\s;|"'\[\]()]*""", text)
    words = (
        cells if cells[2:] and all(re.fullmatch(r"\d\d?,0+", cell) for cell in cells) else WORD.findall(text)
    )
    if len(words) >= MIN_SIDE and re.fullmatch(r"(?:(?:\d\d?(?:[.,]0*)?|\.) )++", " ".join(words) + " "):
        numbers = re.sub(r"(?<=\d)[.,]0*", "", " ".join(words)).split()
        return "".join("." if number == "10" else number if len(number) == 1 else "?" for number in numbers)
    return "".join(words).translate(_KANJI)


def is_words(text: str) -> bool:
    """Whether it has too many other letters for tiles, or is a count."""
    tiles = tiles_in(text)
    others = sum(mark.isalpha() for mark in _STRAY.findall(tiles))
    if others > max(1, len(tiles) // 8) or (others and re.fullmatch(r"[A-Z][a-z]+[\d:]*", tiles)):
        return len(_STRAY.sub("", _NAME.sub("", text[:MAX_NAMED_CHARACTERS]))) < MAX_SIDE
    return tiles.isdigit() and len(text.strip()) < MIN_SIDE


def equal_groups(text: str) -> list[str]:
    """Rows with one kind of separator between them, as in RRB/GGB/LLB or RRB GGB LLB."""
    others = [] if is_words(text) else [";", r"\|", "\t", ",", r"\s"]
    for separator in [_ROW_BREAK.pattern, *others]:
        rows = [row for part in re.split(separator, text) if (row := tiles_in(part))]
        if len(rows) >= MIN_SIDE and len(rows[0]) >= MIN_SIDE and len(set(map(len, rows))) == 1:
            return rows
    return []


def one_word(text: str) -> list[str]:
    """All the tiles in one word, perhaps beside other columns, such as a name or a score."""
    words = [word for word in WORD.findall(text.translate(_KANJI)) if re.fullmatch(r"[A-Za-z\d.]{17,}", word)]
    is_split = len(tiles := tiles_in(text)) in LINE_SHAPES and re.fullmatch(rf"(?i)[{LETTERS}]+|\d+", tiles)
    return words if len(words) == 1 and not is_split else []


def between_names(text: str) -> list[str]:
    """A sound board in another format, with words and few numbers beside it."""
    parts = _NAME.split(text[:MAX_NAMED_CHARACTERS].translate(_KANJI))
    *others, longest = sorted(parts, key=lambda part: len(tiles_in(part)))
    if not others or len(tiles_in(" ".join(others))) > 6 or _STRAY.search(tiles_in(longest).replace("/", "")):
        return []
    return equal_groups(longest) or [tiles_in(longest)] * (len(tiles_in(longest)) in LINE_SHAPES)


def long_line(text: str) -> list[str]:
    """Whatever else is too long for a row, or has row breaks: tiles with separators, or a spoilt board."""
    rows = [row for part in _ROW_BREAK.split(text) if (row := tiles_in(part))]
    is_long = len(rows) > 1 or len("".join(rows)) > MAX_SIDE
    return rows if is_long and (not is_words(text) or re.search(r"[A-Za-z\d]{17}", text)) else []


LINE_FORMATS = (equal_groups, one_word, between_names, long_line)


@lru_cache(256)
def rows_in_line(text: str) -> list[str]:
    """Nothing, unless the line holds a whole board, sound or spoilt."""
    return next(filter(None, (read(text) for read in LINE_FORMATS)), [])


def plain_board(rows: Sequence[str], flat_shape: Shape | None) -> str | ValueError:
    """The rows with / between them. `flat_shape` is for a single row with that many tiles."""
    for number, row in enumerate(rows, 1):
        if stray := _STRAY.search(row):
            place = f"row {number}, " * (len(rows) > 1) + f"tile {stray.start() + 1}"
            return ValueError(f"{stray[0]!r} ({place}) is not a colour; use {LETTERS}, or one digit per tile")
        if len(row) != len(rows[0]):
            return ValueError(f"row {number} has {len(row)} tiles, but row 1 has {len(rows[0])}")
    if flat_shape and len(rows) == 1 and len(rows[0]) == flat_shape[0] * flat_shape[1] > 0:
        rows = re.findall("." * flat_shape[1], rows[0])
    return "/".join(rows).upper()
