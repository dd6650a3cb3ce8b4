from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pocket_arcade.cli.shared import make_env, print_json
from pocket_arcade.cli.solving import input_boards, numbered_answers, solve_options

if TYPE_CHECKING:
    from pocket_arcade.agents.puzzle import Solution
    from pocket_arcade.envs.core.state import Array


@click.command("puzzle")
@solve_options
@click.option(
    "--goal",
    type=click.Choice(["blank-last", "blank-first"], case_sensitive=False),
    default="blank-last",
    help="Where the solved board has its blank.",
)
@click.option(
    "--tables",
    type=click.Choice(["small", "large"], case_sensitive=False),
    default="small",
    help="Large ones are faster on hard boards, and take 200 MB of disk for the 15-puzzle.",
)
@click.option("--tap", is_flag=True, help="Count a slide of several tiles in a line as one move.")
@click.option("--agent", default="expert", help="expert, value, or the folder of a value run.")
@click.option("--beam", type=click.IntRange(1), help="Boards that a value agent keeps at each step.")
def command(
    board: tuple[str, ...],
    file: str | None,
    jobs: int,
    as_json: bool,
    out: Path | None,
    goal: str,
    tables: str,
    tap: bool,
    agent: str,
    beam: int | None,
) -> None:
    """Solve sliding puzzles: optimally up to 16 cells, and quickly up to 10x10.

    BOARD is the tiles row by row, with 0, _ or x for the blank, as in "8 6 7 / 2 5 4 / 3 _ 1".
    The answer is the blank's moves: Up, Right, Down and Left.
    """
    from pocket_arcade.envs.puzzle.board_files import read_boards
    from pocket_arcade.envs.puzzle.boards import read_board

    boards = input_boards(board, file, read_boards, "its tiles, such as 8 6 7 / 2 5 4 / 3 0 1")
    solve = _solver(agent, beam, tables, tap)
    from pocket_arcade.agents.puzzle.solver import toward

    def turn_and_solve(given: Array) -> tuple[Array, Solution]:
        tiles = read_board(given, goal=goal)
        return tiles, solve(tiles)

    if out is not None:
        boards = iter(few := list(islice(boards, 2)))
        if len(few) > 1:
            raise ValueError(f"--out animates one board, and {file} holds several")
    for line, _, (tiles, solution) in numbered_answers(boards, turn_and_solve, jobs, as_json):
        answer = toward(goal, solution)
        if as_json:
            print_json({**asdict(answer), "line": line})
        else:
            print(_describe(answer, tap), flush=True)
        if out is not None:
            if goal == "blank-first":
                print(
                    "The animation shows the board turned half round, with its blank last.", file=sys.stderr
                )
            _animate(tiles, solution, tap, out)


def _solver(agent: str, beam: int | None, tables: str, tap: bool) -> Callable[[Array], Solution]:
    if agent == "expert":
        if beam is not None:
            raise ValueError("--beam is for --agent value")
        from pocket_arcade.agents.puzzle import solve

        return partial(solve, tables=tables, tap=tap)
    if tap or tables != "small":
        raise ValueError(f"{'--tap' if tap else '--tables'} is for the expert, not for --agent {agent}")
    from pocket_arcade.agents.puzzle.value import value_solver

    return value_solver(agent, beam)


def _describe(solution: Solution, tap: bool) -> str:
    if not solution.length:
        return "0 moves: the board is already solved"
    unit = ("tap" if tap else "move") + ("s" if solution.length > 1 else "")
    moves = " ".join("".join(run) for _, run in groupby(solution.moves)) if tap else solution.moves
    proof = "optimal" if solution.optimal else "not proved optimal"
    return f"{solution.length} {unit}, {proof} ({solution.nodes:,} nodes, {solution.seconds:.3f} s): {moves}"


def _animate(tiles: Array, solution: Solution, tap: bool, out: Path) -> None:
    from pocket_arcade.animation import episode_frames, present

    if not solution.length:
        raise ValueError(f"there are no moves to animate, so {out} was not written")
    rows, columns = tiles.shape
    env = make_env(
        "Puzzle15-v0", {"rows": rows, "columns": columns, "tap": tap, "max_steps": solution.length}
    )
    actions = _actions(tiles, solution.moves, tap)
    frames = episode_frames(env, env.reset(options={"board": tiles}), lambda *_: next(actions, None))
    present(frames, env.renderer.view.fps, "solution", out)


def _actions(tiles: Array, moves: str, tap: bool) -> Iterator[int]:
    from pocket_arcade.envs.puzzle.rules import DIRECTIONS, MOVE_LETTERS

    blank = int(tiles.argmin())
    for action, run in groupby(map(MOVE_LETTERS.index, moves)):
        (down, right), cells = DIRECTIONS[action], len(list(run))
        blank += cells * (down * tiles.shape[1] + right)
        yield from [blank] if tap else [action] * cells
