from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pocket_arcade.cli.shared import make_env, print_json
from pocket_arcade.cli.solving import input_boards, numbered_answers, solve_options

if TYPE_CHECKING:
    from pocket_arcade.agents.match3 import Solution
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
    from pocket_arcade.envs.match3.board_files import split_boards

    boards = list(input_boards(board, file, split_boards, "30 letters of RBGLDHJP"))
    if out is not None and len(boards) > 1:
        raise ValueError(f"--out animates one board, and the input holds {len(boards)}")
    from pocket_arcade.agents.match3 import solve
    from pocket_arcade.envs.match3.boards import is_in_digits, read_board

    search = partial(solve, objective=objective, diagonals=diagonals)

    def timed(text: str) -> tuple[Array, Solution, float]:
        tiles = read_board(text)
        search(tiles, max_moves=1, beam=1)  # loading kernels is no part of the search
        started = time.perf_counter()
        return tiles, search(tiles, max_moves=max_moves, seconds=seconds), time.perf_counter() - started

    for line, text, (tiles, solution, taken) in numbered_answers(boards, timed, jobs, as_json):
        if as_json:
            print_json({**solution._asdict(), "seconds": round(taken, 6), "line": line})
        else:
            print(_describe(tiles, solution, taken, is_in_digits(text)), flush=True)
        if out is not None:
            _animate(tiles, solution, diagonals, out)


def _describe(tiles: Array, solution: Solution, seconds: float, digits: bool) -> str:
    from pocket_arcade.agents.match3.routes import route_in_words, route_on_board

    counts = (solution.combos, "combo"), (solution.tiles, "tile"), (solution.moves, "move")
    summary = ", ".join(f"{number} {unit}{'s' * (number != 1)}" for number, unit in counts)
    diagram = route_on_board(tiles, solution.path, digits)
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
