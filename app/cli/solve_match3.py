from __future__ import annotations

import re
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pocket_arcade.cli.shared import make_env, print_json
from pocket_arcade.cli.solving import input_boards, numbered_answers, solve_options

if TYPE_CHECKING:
    from pocket_arcade.agents.match3 import Solution
    from pocket_arcade.cli.board_files import Board, BoardReader
    from pocket_arcade.envs.core.state import Array


@click.command("match3")
@solve_options
@click.option(
    "--max-moves", type=click.IntRange(0, 1000), default=100, help="0 scores the board as it stands."
)
@click.option("--diagonals", is_flag=True, help="Allow diagonal moves.")
@click.option(
    "--objective",
    type=click.Choice(["combos", "tiles"], case_sensitive=False),
    default="combos",
    help="What to clear most of.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 86_400),
    help="Look for a shorter route for so long, on each board.",
)
def command(
    board: tuple[str, ...],
    file: str | None,
    shape: tuple[int, int] | None,
    jobs: int,
    as_json: bool,
    out: Path | None,
    max_moves: int,
    diagonals: bool,
    objective: str,
    seconds: float | None,
) -> None:
    """Find the drag that makes the most combos, counting cascades but no refills.

    BOARD is 20, 30 or 42 of the letters RBGLDHJP or of digits, a Dawnglare link, or a grid of any size from
    3x3 to 16x16, as in "RRB/GGR/BBG".
    """
    boards = input_boards(board, file, shape, board_reader(), only_one=out is not None)
    from pocket_arcade.agents.match3 import solve

    search = partial(solve, objective=objective, diagonals=diagonals)

    def timed(found: Board) -> tuple[Solution, float]:
        search(found.tiles, max_moves=1, beam=1)  # loading kernels is no part of the search
        started = time.perf_counter()
        return search(found.tiles, max_moves=max_moves, seconds=seconds), time.perf_counter() - started

    for line, found, (solution, taken) in numbered_answers(boards, timed, jobs, as_json):
        if as_json:
            print_json({**solution._asdict(), "seconds": round(taken, 6), "line": line})
        else:
            print(_describe(found, solution, taken), flush=True)
        if out is not None:
            _animate(found.tiles, solution, diagonals, out)


def board_reader() -> BoardReader:
    from pocket_arcade.cli.board_files import BoardReader
    from pocket_arcade.envs.match3 import boards, cascade

    letter, between = rf"[{boards.LETTERS}{boards.KANJI}]", r"[\s,;|/\[\]()\"']*+"
    board_like = (
        rf"(?i:dawnglare\.com/|patt=|(?:{letter}\.*+{between}){{9}})|[A-Z]{{17}}|[A-Z.]{{3}}/[A-Z.]{{3}}"
        rf"|(?<![\w.])(?!\d\.0++(?:e|\b))[\d.]{{17}}|(?:[\d.]{{3}}[/ ][\d.]{{3,16}}[/ ])[\d.]{{3}}"
        rf"|(?:\b\d\d?(?:\.0*+)?[\s,;|/\[\]()]++){{8}}\d"
    )
    return BoardReader(
        boards.marks_by_row,
        boards.read_board,
        boards.TILE_WORD,
        re.compile(board_like),
        boards.LINE_SHAPES,
        cascade.MAX_SIDE,
        tiles_differ=False,
        example="R.B/GGR/BBG, where . is an empty cell",
    )


def _describe(board: Board, solution: Solution, seconds: float) -> str:
    from pocket_arcade.agents.match3.routes import route_in_words, route_on_board
    from pocket_arcade.envs.match3.boards import marks_by_row

    counts = (solution.combos, "combo"), (solution.tiles, "tile"), (solution.moves, "move")
    summary = ", ".join(f"{number} {unit}{'s' * (number != 1)}" for number, unit in counts)
    digits = any(mark.isdigit() for row in marks_by_row(board.text) for mark in row)
    diagram = route_on_board(board.tiles, solution.path, digits)
    return f"{summary} ({seconds:.3f} s)\n{route_in_words(solution.path)}\n\n{diagram}\n"


def _animate(tiles: Array, solution: Solution, diagonals: bool, out: Path) -> None:
    from pocket_arcade.animation import episode_frames, present
    from pocket_arcade.envs.match3.cascade import MAX_COLORS

    rows, columns = tiles.shape
    shape = {"rows": rows, "columns": columns, "colors": MAX_COLORS, "diagonals": diagonals}
    env = make_env("Match3-v0", {**shape, "moves": max(solution.moves, 1), "turns": 1, "refill": False})
    actions = iter(env.game.drag_actions([row * columns + column for row, column in solution.path]))
    frames = episode_frames(env, env.reset(options={"board": tiles}), lambda *_: next(actions, None))
    present(frames, env.renderer.view.fps, "solution", out)
