"""What the `solve` commands share: their input, their jobs, and answers in the input's order."""

from __future__ import annotations

import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from pocket_arcade.cli.shared import BAD_INPUT, complain, json_option, print_json, video_option
from pocket_arcade.envs.core.threads import wait_for
from pocket_arcade.envs.files.reading import read_text

if TYPE_CHECKING:
    from pocket_arcade.cli.board_files import Board, BoardReader
    from pocket_arcade.envs.notation import Shape

MAX_FILE_MEGABYTES = 10
MAX_JOBS = 256
QUEUED_PER_JOB = 64  # enough to keep the other threads busy while one hard board holds up the output

Answer = TypeVar("Answer")


def solve_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command the parameters `board`, `file`, `shape`, `jobs`, `as_json` and `out`."""
    for decorate in (
        video_option,
        json_option,
        click.option("--jobs", type=click.IntRange(1, MAX_JOBS), default=1, help="Boards solved at once."),
        click.option(
            "--shape",
            metavar="ROWSxCOLUMNS",
            callback=lambda _, __, text: text and _read_shape(text),
            help="For boards that are written without row breaks.",
        ),
        click.option("--file", metavar="FILE", help="A file of boards; - is standard input."),
        click.argument("board", nargs=-1),
    ):
        function = decorate(function)
    return function


def _read_shape(text: str) -> Shape:
    if not (sides := re.fullmatch(r"([1-9]\d?)\s*[x,\N{MULTIPLICATION SIGN}]\s*([1-9]\d?)", text.lower())):
        raise ValueError(f"--shape must be rows and columns, such as 2x8, not {text!r}")
    return int(sides[1]), int(sides[2])


def input_text(board: tuple[str, ...], file: str | None) -> str:
    if bool(board) == (file is not None):
        raise ValueError("give either a board or --file")
    if len(board) == 1 and os.path.isfile(board[0]):  # noqa: PTH113 (Path raises on a long board)
        raise ValueError(f"{board[0]} is a file: give it as --file {board[0]}")
    return " ".join(board) if file is None else read_text(file, MAX_FILE_MEGABYTES)


class Place(NamedTuple):
    """Where a board stands. `file` is None for a board that was typed as an argument."""

    file: str | None
    line: int

    @property
    def source(self) -> str:
        return {None: "BOARD", "-": "standard input"}.get(self.file, str(self.file))

    def before(self, message: str) -> str:
        return message if self.file is None else f"{self.source}, line {self.line}: {message}"


def input_boards(
    board: tuple[str, ...], file: str | None, shape: Shape | None, reader: BoardReader, only_one: bool
) -> list[tuple[Place, Board | ValueError]]:
    """Each board of the input, or what is wrong with it. Each note goes to standard error once."""
    from pocket_arcade.cli.board_files import Board

    boards, said = list[tuple[Place, Board | ValueError]](), set()
    for found in reader.boards(input_text(board, file), shape):
        place = Place(file, found.number)
        if isinstance(found, Board) or found.is_fault:
            boards.append((place, found if isinstance(found, Board) else ValueError(found.message)))
        elif found.message not in said:
            said.add(found.message)
            print("pocket-arcade: note:", place.before(found.message), file=sys.stderr)
    if not boards:
        raise ValueError(f"{Place(file, 1).source}: no board found; write one as in {reader.example}")
    if only_one and len(boards) > 1:
        raise ValueError(f"--out animates one board, and the input holds {len(boards)}")
    return boards


def numbered_answers(
    boards: Iterable[tuple[Place, Board | ValueError]],
    solve: Callable[[Board], Answer],
    jobs: int,
    as_json: bool,
) -> Iterator[tuple[int, Board, Answer]]:
    """Solves (place, board) pairs and yields each line, board and answer, in order.

    A board that could not be read or solved is reported in its turn, and the command fails once all the
    others are answered. Searches run on threads, which share the tables and leave this one free for Ctrl-C.
    """

    def attempt(board: Board | ValueError) -> tuple[Board, Answer]:
        if isinstance(board, ValueError):
            raise board
        return board, solve(board)

    failed = False
    pool = ThreadPoolExecutor(jobs)
    try:
        tasks = ((place, pool.submit(attempt, board)) for place, board in boards)
        for place, task in _kept_ahead(tasks, jobs * QUEUED_PER_JOB):
            wait_for(task)
            try:
                answer = task.result()
            except ValueError as error:
                failed = True
                message = place.before(str(error))
                complain(message)
                if as_json:
                    print_json({"error": message, "line": place.line})
            else:
                yield place.line, *answer
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failed:
        raise click.exceptions.Exit(BAD_INPUT)


def _kept_ahead(
    tasks: Iterator[tuple[Place, Future[Answer]]], ahead: int
) -> Iterator[tuple[Place, Future[Answer]]]:
    queued: deque[tuple[Place, Future[Answer]]] = deque()
    for task in tasks:
        queued.append(task)
        if len(queued) > ahead:
            yield queued.popleft()
    yield from queued
