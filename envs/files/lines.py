"""The one reader of lines under the board files. A game brings a list of formats, and `scan` tries them."""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

MAX_LINES, MAX_BOARD_CHARACTERS = 1_000_000, 100_000
MAX_NAMED_CHARACTERS = 2000  # of a line that is searched for a board between names
Remark: TypeAlias = Callable[[int, str], None]  # takes a line's number, and what the user should know
Shape: TypeAlias = tuple[int, int]

WORD = re.compile(r"""[^\s,;|│、\[\](){}"'\ufeff\u200b]+""")
# Not a spreadsheet's #REF!, the sign in "Puzzle #1: ..." or the slashes of a link.
_HASH = r"(?<![A-Za-z])#(?!N/A|[A-Z/0]{3,5}[!?]|(?<=[A-Za-z]{2} #)\d+\W+\w)"
_COMMENT = re.compile(_HASH + r"|(?<!\S)//|//\s|```")
_TYPE_NAME = re.compile(r"\b(?:np\.\w{1,9}|array|tensor)(?=\()|\bdtype=[\w.]+")  # as NumPy and torch print
_GRID_RULING = re.compile(r"(?=.*[-=─━═])(?=.*[+|│\u250c-\u254b\u2552-\u256c])[-+=|:\s\u2500-\u257f]+")
_NO_WORDS = re.compile(r"""[-+=*:\s,;|\[\](){}"'\ufeff\u200b\u2500-\u257f]*""")
_SIZE = re.compile(r"(?:\D*[:=])?\s*(\d\d?)\s*[\s,;x\xd7]\s*(\d\d?)[\s,;]*", re.IGNORECASE)


@dataclass(slots=True)
class Line:
    number: int
    text: str
    after_gap: bool  # it is the first, follows an empty line, a comment or a rule, or opens an array


LineT = TypeVar("LineT", bound=Line)


@dataclass
class Cursor(Generic[LineT]):
    """The lines that are still to be read."""

    lines: Sequence[LineT]
    shape: Shape | None = None  # of boards that are written without row breaks
    at: int = 0
    after_heading: bool = False

    def __getitem__(self, ahead: int) -> LineT:
        return self.lines[self.at + ahead]

    def next(self, count: int, skipped: int = 0) -> Sequence[LineT]:
        return self.lines[self.at + skipped : self.at + skipped + count]


class Reading(NamedTuple):
    """What a format made of the next lines: a board, a `ValueError`, or None for a heading."""

    lines: int
    board: Any
    remark: str = ""


Format: TypeAlias = Callable[[Cursor[LineT]], Iterable[Reading]]  # it yields nothing for another's lines


def read_lines(text: str, remark: Remark) -> list[Line]:
    """The lines that say something, without comments and with full-width characters made plain."""
    if len(written := unicodedata.normalize("NFKC", text).splitlines()) > MAX_LINES:
        raise ValueError(f"the input is over the limit of {MAX_LINES:,} lines")
    lines, after_gap = [], True
    for number, whole in enumerate(written, 1):
        line = _TYPE_NAME.sub("", _COMMENT.split(whole, maxsplit=1)[0])
        if not _NO_WORDS.fullmatch(line):
            lines.append(Line(number, line, after_gap or "[[" in line))
            after_gap = False
        elif not _GRID_RULING.fullmatch(line):
            after_gap = True
    return [line for at, line in enumerate(lines) if not _heads_a_data_frame(lines, at, remark)]


def _heads_a_data_frame(lines: list[Line], at: int, remark: Remark) -> bool:
    """Whether the line numbers the columns of rows that are numbered too. Those lose their numbers."""
    if not lines[at].text.startswith((" ", "\t", ",", ";", '""')) or not counts_columns(lines[at]):
        return False
    width, rows = len(WORD.findall(lines[at].text)), 0
    while at + rows + 1 < len(lines):
        line = lines[at + rows + 1]
        if (words := WORD.findall(line.text))[:1] != [str(rows)] or len(words) != width + 1:
            break
        line.text, line.after_gap, rows = line.text.replace(words[0], "", 1), not rows, rows + 1
    if rows:
        remark(lines[at].number, "skipped the numbers of the columns here, and of the rows below")
    return rows > 0


def counts_columns(line: Line) -> bool:
    """Whether it reads 0, 1, 2 and so on, as the header that pandas writes does."""
    words = WORD.findall(line.text)
    return len(words) > 1 and all(word == str(column) for column, word in enumerate(words))


def size_in(line: Line) -> Shape | None:
    """The rows and columns in a line such as "3 4" or "3x4"."""
    return (int(size[1]), int(size[2])) if (size := _SIZE.fullmatch(line.text)) else None


def heading(line: Line, kind: str) -> Reading:
    return Reading(1, None, f"skipped {reprlib.repr(line.text.strip())} as {kind}")


def size_heading(line: Line, size: Shape) -> Reading:
    return heading(line, "a size; tiles without row breaks are {} rows of {}".format(*size))


def title(cursor: Cursor[Any], above_grid: bool) -> Reading:
    """For a line of words. Right below a board, with no grid of its own, it may be a spoilt board."""
    line = cursor[0]
    if line.after_gap or cursor.after_heading or above_grid or line.text.rstrip().endswith(":"):
        return heading(line, "a title")
    return Reading(1, ValueError(f"{reprlib.repr(line.text.strip())} is no board; put # before a title"))


def scan(
    cursor: Cursor[LineT], formats: Sequence[Format[LineT]], remark: Remark
) -> Iterator[tuple[int, Any]]:
    """Each board or `ValueError`, with its line. The first format that fits wins, and the last must fit."""
    said = set()
    while cursor.at < len(cursor.lines):
        for reading in next(filter(None, (list(read(cursor)) for read in formats))):
            cursor.after_heading = reading.board is None
            if reading.remark and (cursor.after_heading or reading.remark not in said):
                said.add(reading.remark)
                remark(cursor[0].number, reading.remark)
            if not cursor.after_heading:
                yield cursor[0].number, reading.board
            cursor.at += reading.lines


def unheard(line: int, message: str) -> None:
    """The `Remark` of callers that have no user to tell."""


def only_board(text: str, read: Callable[[str], Iterable[tuple[int, Any]]]) -> Any:
    """The board in a text that must hold exactly one."""
    if len(text) > MAX_BOARD_CHARACTERS:
        raise ValueError(f"the text of a board is limited to {MAX_BOARD_CHARACTERS:,} characters")
    boards = [board for _, board in read(text)]
    for board in boards:
        if isinstance(board, ValueError):
            raise board
    if len(boards) != 1:
        count = f"holds {len(boards)} boards, not one" if boards else "is empty, or names no tiles"
        raise ValueError(f"the board's text {count}: {reprlib.repr(text)}")
    return boards[0]
