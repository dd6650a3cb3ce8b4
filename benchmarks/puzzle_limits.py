"""The puzzle solver's long searches, for the tables of docs/puzzle-solver.md.

python benchmarks/puzzle_limits.py path/to/boards [PART...]

The folder holds puzzle24.txt and hardest17.txt. Every solution is replayed in the environment.
"""

import argparse
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from page import keep, number, seconds, table
from puzzle_solver import random_boards, reference_boards, search
from run_all import hardware

from pocket_arcade.agents.puzzle import incumbent
from pocket_arcade.agents.puzzle.exact.tables import LONGEST
from pocket_arcade.envs.puzzle.boards import read_tiles

PROVED = (1, 22, 25, 28, 30, 32, 36, 38, 40, 44)
# Each needs as many moves as any board of its shape.
FURTHEST = (
    "0 5 3 2 1/9 4 8 7 6",
    "0 6 4 3 8 1/11 5 10 9 2 7",
    "0 3 2 1/8 7 6 5/4 11 10 9",
    "7 6 12 4 3 9 1/0 13 5 11 10 2 8",
    "5 4 3 2 1/10 9 8 7 6/0 14 13 12 11",
    "0 8 6 5 4 3 10 1/15 7 14 13 12 11 2 9",
)


def lengths(data: Path) -> str:
    boards, optimal = reference_boards(data / "puzzle24.txt", blank_first=True)
    runs: list[tuple[str, Any, Any, dict[str, Any]]] = [
        ("Korf and Felner's 5x5", boards, optimal, {}),
        ("Korf and Felner's 5x5", boards, optimal, {"tables": "large", "seconds": 3}),
        *(
            (f"uniform {side}x{side}", random_boards(10, side), None, options)
            for side in (6, 7)
            for options in ({}, {"seconds": 10})
        ),
        ("uniform 10x10", random_boards(4, 10), None, {}),
        ("uniform 4x4", random_boards(200, 4), None, {"tap": True}),
    ]
    rows = []
    for name, some, known, options in runs:
        found = search(some, known, **options)
        flags = " ".join(f"--{key} {value}".removesuffix(" True") for key, value in options.items())
        means = (f"{found[key]:.1f}" for key in ("mean_length", "mean_lower_bound"))
        ratio = "" if known is None else f"{found['times_optimal']:.3f}"
        rows.append(
            (name, flags and f"`{flags}`", len(some), *means, ratio, seconds(found["seconds"] / len(some)))
        )
    header = (
        "Boards",
        "Options",
        "Count",
        "Mean length",
        "Mean lower bound",
        "Times optimal",
        "Time per board",
    )
    return table(header, rows, 2)


def proofs(data: Path) -> str:
    boards, optimal = reference_boards(data / "puzzle24.txt", blank_first=True)
    found = [_proved(boards[instance - 1], optimal[instance - 1], optimal=True) for instance in PROVED]
    nodes, times = ([figures[key] for figures in found] for key in ("nodes", "seconds"))
    rows = [
        ("Moves", *(optimal[instance - 1] for instance in PROVED), ""),
        ("Million nodes", *(number(count / 1e6) for count in (*nodes, sum(nodes)))),
        ("Seconds", *(f"{spent:.1f}" for spent in (*times, sum(times)))),
    ]
    return table(("Instance", *map(str, PROVED), "All"), rows)


def hardest(data: Path) -> str:
    groups = [read_tiles(board)[None] for board in FURTHEST]
    rows = []
    for boards in (*groups, reference_boards(data / "hardest17.txt", blank_first=False)[0]):
        height, width = boards[0].shape
        moves = LONGEST[width, height]
        slowest, board = max((_proved(board, moves)["seconds"], board.tolist()) for board in boards)
        text = "/".join(" ".join(map(str, row)) for row in board)
        rows.append((f"{height}x{width}", f"`{text}`", moves, seconds(slowest)))
    return table(("Shape", "Board", "Moves", "Time"), rows, 2)


def _proved(board: np.ndarray, moves: int, **options: Any) -> dict[str, Any]:
    found = search([board], **options)
    if not found["mean_length"] == found["mean_lower_bound"] == moves:
        raise RuntimeError(f"{board.tolist()} needs {moves} moves, but the solver gave {found}")
    print(f"{moves} moves, {found['nodes']:,} nodes, {seconds(found['seconds'])}", flush=True)
    return found


PARTS = {"lengths": lengths, "proofs": proofs, "hardest": hardest}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()!r}")
    # `seconds` then counts processor time, so that other programs do not take from it.
    incumbent.time = SimpleNamespace(perf_counter=time.process_time)
    for part in given.parts or PARTS:
        source = f"`python benchmarks/puzzle_limits.py DATA {part}` on {hardware()}."
        keep("puzzle-solver", part, f"{PARTS[part](given.data)}\n\n<sub>{source}</sub>")
