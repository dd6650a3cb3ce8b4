"""The formats of match-3 files. Each gives a board as plain text: its rows, with / between them."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from pocket_arcade.envs.files import lines
from pocket_arcade.envs.files.lines import WORD, Cursor, Line, Reading, Remark, Shape
from pocket_arcade.envs.match3.board_rows import LINE_SHAPES, is_words, plain_board, rows_in_line, tiles_in
from pocket_arcade.envs.match3.cascade import MAX_SIDE, MIN_SIDE

_LINK = re.compile(r"""(?:dawnglare\.com/[^\s?]*\?|\?(?=[^\s?]*patt=))([^\s#<>()\[\]"',]*)""", re.IGNORECASE)
_MISSING_CELL = re.compile(r'[\w.]"? *([,;\t|]) *(?:"")?\1[,;\t| "]*[\w.]')


def link(cursor: Cursor[Line]) -> Iterator[Reading]:
    """Dawnglare's links, which may give a height and a width."""
    queries = list(dict.fromkeys(_LINK.findall(cursor[0].text)))
    for number, query in enumerate(queries, 1):
        fields = dict(re.findall(r"(\w+)=([^&]*)", query.upper()))
        tiles, sides = fields.get("PATT", ""), [fields.get(side, "") for side in ("HEIGHT", "WIDTH")]
        height, width = (int(side) if re.fullmatch(r"\d\d?", side) else 0 for side in sides)
        shape = height or len(tiles) // max(width, 1), width or len(tiles) // max(height, 1)
        board = plain_board([tiles], shape if any(sides) else None)
        if not tiles:
            board = ValueError(
                "a short link holds no board: open it, and paste its tiles or a link with patt="
            )
        elif any(sides) and (shape[0] * shape[1] != len(tiles) or min(shape) < MIN_SIDE):
            board = ValueError(f"the link's {len(tiles)} tiles do not fit its height and width")
        yield Reading(int(number == len(queries)), board)


def size_line(cursor: Cursor[Line]) -> Iterator[Reading]:
    """A line such as "6 5" or "6x5" gives the rows and columns of the boards below."""
    size, below = lines.size_in(cursor[0]), [len(tiles_in(line.text)) for line in cursor.next(1, 1)]
    if size and min(size) >= MIN_SIDE and {*size, size[0] * size[1]}.intersection(below):
        cursor.shape = size
        yield lines.size_heading(cursor[0], size)


def one_line(cursor: Cursor[Line]) -> Iterator[Reading]:
    """A whole board on a line, or a list of such boards."""
    text = cursor[0].text
    boards = [rows_in_line(part) for part in re.split(r"(?<=\]\])[\s,]*(?=\[\[)", text)]
    if all(boards) and lines.counts_columns(cursor[0]):
        yield lines.heading(cursor[0], "the numbers of the columns")
    elif all(boards):
        for number, rows in enumerate(boards, 1):
            may_be_row = len("".join(rows)) <= MAX_SIDE and not re.search(r"[/\[]", text)
            remark = "read the groups of tiles in a line as the rows of one board" * may_be_row
            gap = None if rows[0] in WORD.findall(text[: lines.MAX_NAMED_CHARACTERS]) else _gap([text])
            yield Reading(int(number == len(boards)), gap or plain_board(rows, cursor.shape), remark)


def title(cursor: Cursor[Line]) -> Iterator[Reading]:
    """Words, or a count of the boards, unless they are shaped like the row below."""
    below = [line for line in cursor.next(1, 1) if _is_row(line)]
    if is_words(cursor[0].text) and not any(_is_spoilt_row(cursor[0], row) for row in below):
        yield lines.title(cursor, above_grid=bool(below))


def grid(cursor: Cursor[Line]) -> Iterator[Reading]:
    """One row per line. Empty lines part grids, unless they leave too few rows for a board."""
    run = [cursor[0]]
    for line in map(cursor.lines.__getitem__, range(cursor.at + 1, len(cursor.lines))):
        if not (_is_row(line) or (is_words(line.text) and _is_spoilt_row(line, run[-1]))):
            break
        run.append(line)
    starts = [at for at, line in enumerate(run) if line.after_gap or not at]
    pieces = [run[start:stop] for start, stop in pairwise([*starts, len(run)])]
    grids: list[list[Line]] = []
    for is_short, alike in groupby(pieces, lambda piece: len(piece) < MIN_SIDE):
        together = list(alike)
        grids += [list(chain(*together))] if is_short else together
    for rows in [run] if sum(len(rows) >= MIN_SIDE for rows in grids) == 1 else grids:
        yield from _grid(rows, cursor.shape)


FORMATS = (link, size_line, one_line, title, grid)


def split_boards(
    text: str, remark: Remark = lines.unheard, shape: Shape | None = None
) -> Iterator[tuple[int, str | ValueError]]:
    """For each board in a file's text: its line number, and plain text for `read_board` or what is wrong."""
    return lines.scan(Cursor(lines.read_lines(text, remark), shape), FORMATS, remark)


def _grid(written: list[Line], shape: Shape | None) -> Iterator[Reading]:
    texts, remark = [line.text for line in written], ""
    rows, usual = [tiles_in(text) for text in texts], LINE_SHAPES.values()
    if len(rows) > MIN_SIDE and lines.counts_columns(written[0]):
        is_table = re.search("[,;\t]", texts[0]) and (len(rows), len(rows[0])) not in usual
        if is_table or not re.search(r"\d", rows[1]):
            yield lines.heading(written[0], "the numbers of the columns, not a row of tiles")
            del texts[0], rows[0]
        else:
            remark = "read 0, 1, 2, ... as a row of tiles; put # before a header"
    if len(rows) >= MIN_SIDE and abs(len(rows) - len(rows[0])) > 1 and not remark:
        remark = f"read {len(rows)} rows of {len(rows[0])} as one board; an empty line parts boards"
    yield Reading(len(rows), _gap(texts) or plain_board(rows, shape), remark)


def _is_row(line: Line) -> bool:
    return not any(
        [is_words(line.text), _LINK.search(line.text), lines.size_in(line), rows_in_line(line.text)]
    )


def _is_spoilt_row(words: Line, row: Line) -> bool:
    """Whether words are shaped like the row beside them, but for one tile at most."""
    lengths, beside = ([len(word) for word in WORD.findall(line.text)] for line in (words, row))
    is_alike = lengths == beside or lengths.count(1) + 1 >= len(beside) >= MIN_SIDE
    return is_alike and not (words if words.number > row.number else row).after_gap


def _gap(texts: list[str]) -> ValueError | None:
    """Dropping a table's empty cells would move tiles to other columns."""
    indents = {re.sub(r"[^,;\t]", "", WORD.split(text, maxsplit=1)[0]) for text in texts}
    has_gap = len(indents) > 1 or any(map(_MISSING_CELL.search, texts))
    return ValueError("a cell is missing: write . for an empty cell") if has_gap else None
