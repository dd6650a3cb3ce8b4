"""Reruns the benchmarks of docs/benchmarks.md. tools/publish_benchmarks.py then rewrites the page.

Each part runs in a new process and keeps its result in build/benchmarks/, so any can be rerun alone.
"""

import argparse
import json
import multiprocessing
import os
import platform
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from page import RESULTS

LIBRARIES = (
    "pocket-arcade",
    "numba",
    "numpy",
    "gymnasium",
    "pygame-ce",
    "stable-baselines3",
    "torch",
    "pymunk",
)

# module:function, imported only in the part's own process
PARTS = {
    "steps": "environments:run",
    "peers": "peers:run",
    "observations": "observations:run",
    "search": "search:run",
    "planning": "planning:run",
    "training": "training:run",
    "learning": "learning:run",
    "two-cores": "two_cores:run",
    "startup": "startup:run",
    "growth": "growth:run",
    "physics": "balls_physics:run",
    "dodge": "balls_game:run",
    "command": "command_baselines:run",
    "match3": "match3_solver:run",
    "puzzle": "puzzle_solver:run",
    "large-tables": "puzzle_solver:run_large",
}


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {os.cpu_count()} cores, {platform.system()}"


def measure(name: str, data: Path | None) -> dict[str, Any]:
    versions = {"Python": platform.python_version()} | {library: version(library) for library in LIBRARIES}
    figures = resolve_name(PARTS[name])(data)
    return {"hardware": hardware(), "versions": versions, "date": str(date.today()), "figures": figures}


def rerun(name: str, data: Path | None) -> bool:
    """A part that fails keeps its earlier result, and does not stop the others."""
    print(f"Measuring {name}", file=sys.stderr)
    started = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        task = process.submit(measure, name, data)
        if error := task.exception():
            traceback.print_exception(error)
            return False
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(task.result(), indent=2))
    print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of reference boards, such as korf100.txt")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}; the parts are {', '.join(PARTS)}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")

    os.environ["OMP_NUM_THREADS"] = "1"
    if failed := [name for name in arguments.parts or PARTS if not rerun(name, arguments.data)]:
        sys.exit(f"These failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
