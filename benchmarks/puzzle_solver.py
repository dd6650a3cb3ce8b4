"""The sliding-puzzle solvers, with the small tables and with the large ones.

The data folder holds korf100.txt, hardest17.txt and puzzle24.txt, whose lines are an id, the optimal length
and the tiles. Without it, only seeded random boards are timed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.agents.puzzle import Solution, solve

MEGABYTE = 1e6
LONG_FILE_BOARDS = 10_000


def random_boards(count: int, side: int) -> np.ndarray:
    boards, _ = gym.make_vec("Puzzle15-v0", count, rows=side, columns=side).reset(seed=0)
    return boards.reshape(count, side, side)


def reference_boards(path: Path, blank_first: bool) -> tuple[np.ndarray, np.ndarray]:
    """The boards and their optimal lengths. Blank-first ones are turned and renamed to be blank-last."""
    table = np.loadtxt(path, int)
    tiles, side = table[:, 2:], round((table.shape[1] - 2) ** 0.5)
    return (-tiles[:, ::-1] % side**2 if blank_first else tiles).reshape(-1, side, side), table[:, 1]


def replay(board: np.ndarray, solution: Solution) -> None:
    env = gym.make("Puzzle15-v0", rows=len(board), columns=board.shape[1], max_steps=len(solution.moves))
    env.reset(options={"board": board})
    if not [env.step("URDL".index(letter))[2] for letter in solution.moves][-1]:
        raise RuntimeError(f"{solution.moves} does not solve {board.tolist()}")


def search(boards: Any, optimal_lengths: Any = None, **options: Any) -> dict[str, Any]:
    """The processor time of whole calls to `solve`, once tables and kernels are loaded."""
    solved = np.roll(np.arange(boards[0].size), -1).reshape(boards[0].shape)
    solve(solved, **options)
    started = time.process_time()
    solutions = [solve(board, progress=False, **options) for board in boards]
    seconds = time.process_time() - started
    for board, solution in zip(boards, solutions, strict=True):
        replay(board, solution)
    lengths = np.array([solution.length for solution in solutions])
    figures = {
        "boards": len(boards),
        "seconds": seconds,
        "slowest_seconds": max(solution.seconds for solution in solutions),
        "nodes": sum(solution.nodes for solution in solutions),
        "mean_length": lengths.mean(),
        "mean_lower_bound": np.mean([solution.lower_bound for solution in solutions]),
    }
    if optimal_lengths is not None:
        figures["optimal"] = int((lengths == optimal_lengths).sum())
        figures["times_optimal"] = (lengths / optimal_lengths).mean()
    return figures


def search_file(path: Path, blank_first: bool = True, **options: Any) -> dict[str, Any]:
    return search(*reference_boards(path, blank_first), **options)


def command(cache: Path, *arguments: str) -> dict[str, float]:
    """One `solve puzzle` in a new process, start-up included."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "pocket_arcade", "solve", "puzzle", "--json", *arguments]
    variables = os.environ | {"POCKET_ARCADE_CACHE": str(cache)}
    with subprocess.Popen(
        line, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(line)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": time.perf_counter() - started, "memory_mb": peak / MEGABYTE}


def as_lines(boards: np.ndarray) -> list[str]:
    return [" ".join(map(str, board.ravel())) for board in boards]


def from_empty_cache(cache: Path, size: str) -> dict[str, Any]:
    arguments = as_lines(random_boards(1, 4))[0], "--tables", size
    figures = {"first_answer": command(cache, *arguments), "later_answer": command(cache, *arguments)}
    return figures | {"tables_mb": next(cache.glob(f"tables/*{size}*.bin")).stat().st_size / MEGABYTE}


def run(data: Path | None) -> dict[str, Any]:
    searches = {
        "uniform 4x4": search(random_boards(200, 4)),
        "uniform 4x4, by taps": search(random_boards(200, 4), tap=True),
        "uniform 10x10": search(random_boards(5, 10)),
    }
    if data is not None:
        searches["Korf's 100"] = search_file(data / "korf100.txt")
        searches["24-puzzles of known length"] = search_file(data / "puzzle24.txt")
    with tempfile.TemporaryDirectory() as folder:
        cache, long_file = Path(folder), Path(folder, "boards.txt")
        figures = from_empty_cache(cache, "small")
        long_file.write_text("\n".join(as_lines(random_boards(LONG_FILE_BOARDS, 4))))
        one, two = (command(cache, "--file", str(long_file), "--jobs", jobs)["seconds"] for jobs in "12")
    return figures | {"searches": searches, "long_file": {"boards": LONG_FILE_BOARDS, "one": one, "two": two}}


def run_large(data: Path | None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        figures = from_empty_cache(Path(folder), "large")
        os.environ["POCKET_ARCADE_CACHE"] = folder  # the user's own cache is spared the large tables
        searches = {"uniform 4x4": search(random_boards(200, 4), tables="large")}
        if data is not None:
            searches["Korf's 100"] = search_file(data / "korf100.txt", tables="large")
            searches["the 17 hardest"] = search_file(
                data / "hardest17.txt", blank_first=False, tables="large"
            )
    return figures | {"searches": searches}
