from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import asdict
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.shared import make_env, print_json
from pocket_arcade.cli.solving import input_boards, numbered_answers, solve_options

if TYPE_CHECKING:
    from pocket_arcade.agents.puzzle import Solution
    from pocket_arcade.agents.puzzle.goals import Goal
    from pocket_arcade.cli.board_files import Board, BoardReader
    from pocket_arcade.envs.core.state import Array


def _words(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


@click.command("puzzle")
@solve_options
@click.option(
    "--goal", metavar="GOAL", default="blank-last", help="blank-last, blank-first, snail or a board."
)
@click.option("--tap", is_flag=True, help="Count a slide of several tiles in a line as one move.")
@click.option("--seconds", type=float, help="Search for this long per board, and give the best found.")
@click.option("--optimal", is_flag=True, help="Prove a shortest 5x5 solution, on --jobs threads per board.")
@click.option(
    "--tables",
    type=_words("small", "large"),
    default="small",
    help="Large ones make proofs faster, and take some hundred MB of disk.",
)
@click.option("--algorithm", type=_words("ida-star", "a-star", "bfs"), help="Use a plain textbook search.")
@click.option(
    "--heuristic",
    type=_words("none", "misplaced", "manhattan", "linear-conflict", "patterns"),
    help="The textbook search's heuristic; by default manhattan.",
)
@click.option("--agent", default="expert", help="expert, value, or the folder of a value run.")
@click.option("--beam", type=click.IntRange(1), help="Boards that a value agent keeps at each step.")
def command(
    board: tuple[str, ...],
    file: str | None,
    jobs: int,
    as_json: bool,
    out: Path | None,
    goal: str,
    shape: tuple[int, int] | None,
    agent: str,
    beam: int | None,
    **settings: Any,
) -> None:
    """Solve sliding puzzles: optimally up to 16 cells, and nearly so up to 10x10.

    BOARD is the tiles row by row, with 0, _ or x for the blank, as in "8 6 7 / 2 5 4 / 3 _ 1".
    The answer is the blank's moves: Up, Right, Down and Left.
    """
    from pocket_arcade.agents.puzzle.goals import goal_tiles, read_goal, read_shape, shape_of_goal

    size = read_shape(shape) or shape_of_goal(goal)
    goal_tiles(goal, size)  # a bad goal is reported once, and not for every board
    boards = input_boards(board, file, size, board_reader(goal), only_one=out is not None)
    threads = jobs if settings["optimal"] else 1
    solver = _solver(agent, beam, threads, settings)

    def solve(found: Board) -> Solution:
        target = read_goal(goal, found.tiles.shape)
        target.require_reachable(found.tiles)
        return solver(found.tiles, target)

    for line, found, solution in numbered_answers(boards, solve, jobs // threads, as_json):
        if as_json:
            print_json({**asdict(solution), "line": line})
        else:
            print(_describe(solution, settings["tap"]), flush=True)
        if out is not None:
            _animate(found.tiles, solution, settings["tap"], out)


def board_reader(goal: str = "blank-last") -> BoardReader:
    from pocket_arcade.agents.puzzle.goals import read_goal
    from pocket_arcade.cli.board_files import BoardReader
    from pocket_arcade.envs.puzzle import boards, rules

    def can_be_solved(tiles: Array) -> bool:
        return bool(read_goal(goal, tiles.shape).reaches(tiles.reshape(1, -1))[0])

    tile, mark = r"(?:\d\d?(?:\.0*)?|[_x])", r"[\da-f_x]"
    board_like = (
        rf"(?<![\w.])(?:(?:{tile}[\s,;|│、/\[\]()\"']++){{3}}{tile}|(?:\d\d?-){{8}}\d\d?"
        rf"|(?=\w{{0,15}}\d)(?:{mark}{{16}}|{mark}{{9}})|(?:{mark}{{3,4}}[/, ]++){{2}}{mark}{{3,4}})(?![\w.])"
    )
    return BoardReader(
        boards.tiles_by_row,
        boards.read_tiles,
        boards.TILE_WORD,
        re.compile(board_like, re.IGNORECASE),
        boards.LINE_SHAPES,
        rules.MAX_SIDE,
        tiles_differ=True,
        example="8 6 7 / 2 5 4 / 3 0 1, where 0 is the blank",
        can_be_solved=can_be_solved,
    )


def _solver(
    agent: str, beam: int | None, threads: int, settings: dict[str, Any]
) -> Callable[[Array, Goal], Solution]:
    from pocket_arcade.agents.puzzle.solver import make_solver, toward_any_goal

    if agent == "expert":
        if beam is not None:
            raise ValueError("--beam is for --agent value")
        return make_solver(jobs=threads, **settings)
    for name, value in settings.items():
        if value is not None and value is not False and value != "small":
            raise ValueError(f"--{name} is for the expert, not for --agent {agent}")
    from pocket_arcade.agents.puzzle.approximate.value import value_solver

    return toward_any_goal(value_solver(agent, beam))


def _describe(solution: Solution, tap: bool) -> str:
    if not solution.length:
        return "0 moves: the board is already solved"
    unit = ("tap" if tap else "move") + ("s" if solution.length > 1 else "")
    moves = " ".join("".join(run) for _, run in groupby(solution.moves)) if tap else solution.moves
    proof = "optimal" if solution.optimal else f"not proved optimal, at least {solution.lower_bound}"
    return f"{solution.length} {unit}, {proof} ({solution.nodes:,} nodes, {solution.seconds:.3f} s): {moves}"


def _animate(tiles: Array, solution: Solution, tap: bool, out: Path) -> None:
    """An environment knows only one goal, so the states that the view draws are made here."""
    from pocket_arcade.agents.puzzle.moves import boards_along, path_of
    from pocket_arcade.animation import Step, present, step_frames
    from pocket_arcade.envs.puzzle.view import PuzzleView

    if not solution.length:
        raise ValueError(f"there are no moves to animate, so {out} was not written")
    env = make_env("Puzzle15-v0", {"rows": len(tiles), "columns": tiles.shape[1], "tap": tap})
    boards, states = boards_along(tiles, path_of(tiles, solution.moves, tap)), []
    for step, board in enumerate(boards):
        state = env.batch.game.new_state(1)
        state.tiles[0], state.episodes.steps[0] = board, step
        state.episodes.success[0] = step == solution.length
        states.append(state)
    view = env.renderer.view
    assert isinstance(view, PuzzleView)
    view.goal = boards[-1]
    steps = (Step(before, None, after) for before, after in pairwise(states))
    present(step_frames(view, states[0], steps), view.fps, "solution", out)
