"""What ten times the worlds, boards or frames of video cost. Needs Linux, to watch ffmpeg's memory."""

import io
import mmap
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measure import batch_steps
from timing import Workload, one_core, rates

from pocket_arcade.cli import main

# The smaller count of worlds. Ten times as many no longer fit the processor's nearer caches.
WORLDS = {"Puzzle15-v0": 10_000, "Match3-v0": 4_000, "CommandInputArcade-v0": 4_000, "BallDodge-v0": 400}
STEPS = 30
BOARDS = 200
VIDEO_SECONDS = 2
SAMPLING_SECONDS = 0.02


def command(*arguments: object) -> None:
    """Runs `pocket-arcade` in this process, since start-up would hide how the rest grows."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as complaints:
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as ending:
            if ending.code:
                raise RuntimeError(complaints.getvalue()) from None


def tenfold(few: Workload, many: Workload) -> float:
    pair = rates({"few": few, "many": many}, rounds=3)
    return 10 * pair["few"] / pair["many"]


def solving(file: Path, lines: list[str], *arguments: str) -> Workload:
    file.write_text("\n".join(lines))

    def solve() -> int:
        command("solve", *arguments, "--json", "--file", file)
        return len(lines)

    return solve


def boards(folder: Path) -> dict[str, float]:
    """Easy boards, which leave the most to reading and printing. The long file repeats the short one."""
    puzzles = [" ".join(map(str, tiles)) for tiles in gym.make_vec("Puzzle8-v0", BOARDS).reset(seed=0)[0]]
    grids = ["".join(tiles) for tiles in np.random.default_rng(0).choice(list("RBGLDH"), (BOARDS // 4, 30))]
    return {
        f"solve {arguments[0]}": tenfold(
            solving(folder / "few.txt", lines, *arguments),
            solving(folder / "many.txt", lines * 10, *arguments),
        )
        for lines, arguments in ((puzzles, ["puzzle"]), (grids, ["match3", "--max-moves", "2"]))
    }


def resident_megabytes() -> float:
    """Of this process and its children."""
    pages = 0
    with suppress(OSError):  # a thread or a child may end at any moment
        children = " ".join(path.read_text() for path in Path("/proc/self/task").glob("*/children"))
        for process in ("self", *children.split()):
            pages += int(Path("/proc", process, "statm").read_text().split()[1])
    return pages * mmap.PAGESIZE / 1e6


def processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def filming(file: Path, seconds: float) -> dict[str, float]:
    arguments = "watch", "Puzzle15-v0", "--agent", "random", "--seed", 0, "--seconds", seconds, "--out", file
    started, peak = processor_seconds(), 0.0
    with ThreadPoolExecutor(1) as pool:
        task = pool.submit(command, *arguments)
        while wait([task], SAMPLING_SECONDS).not_done:
            peak = max(peak, resident_megabytes())
    task.result()
    return {"seconds": processor_seconds() - started, "peak_mb": peak}


@one_core()
def run(data: Path | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder, videos = Path(name), {}
        filming(folder / "warm-up.mp4", 0.1)
        for kind in ("gif", "mp4"):
            videos[kind] = [filming(folder / f"video.{kind}", VIDEO_SECONDS * times) for times in (1, 10)]
        solved = boards(folder)
    return {
        "worlds": {
            env_id: tenfold(batch_steps(env_id, count, STEPS), batch_steps(env_id, 10 * count, STEPS))
            for env_id, count in WORLDS.items()
        },
        "boards": solved,
        "frames": {kind: long["seconds"] / short["seconds"] for kind, (short, long) in videos.items()},
        "video_memory": {kind: long["peak_mb"] / short["peak_mb"] for kind, (short, long) in videos.items()},
        "videos": videos,
    }
