"""Reruns the benchmarks, and rewrites the tables and charts of docs/benchmarks.md from their results.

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
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import charts
import observations
import search
import tables
import two_cores
from page import Figures, fill

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "build" / "benchmarks"
PAGE = ROOT / "docs" / "benchmarks.md"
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


class Part(NamedTuple):
    measure: str  # module:function, imported only in the part's own process
    tabulate: Callable[[Figures], str]
    draw: Callable[[Figures, Path], None] | None = None


PARTS = {
    "steps": Part("environments:run", tables.steps, charts.steps),
    "peers": Part("peers:run", tables.peers, charts.peers),
    "observations": Part("observations:run", observations.tabulate),
    "search": Part("search:run", search.tabulate),
    "training": Part("training:run", tables.training),
    "two-cores": Part("two_cores:run", two_cores.tabulate),
    "startup": Part("startup:run", tables.startup),
    "growth": Part("growth:run", tables.growth),
    "physics": Part("balls_physics:run", tables.physics, charts.physics),
    "dodge": Part("balls_game:run", tables.dodge),
    "command": Part("command_baselines:run", tables.command),
    "match3": Part("match3_solver:run", tables.match3),
    "puzzle": Part("puzzle_solver:run", tables.puzzle),
    "large-tables": Part("puzzle_solver:run_large", tables.searches),
}


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {os.cpu_count()} cores, {platform.system()}"


def measure(name: str, data: Path | None) -> dict[str, Any]:
    versions = {"Python": platform.python_version()} | {library: version(library) for library in LIBRARIES}
    figures = resolve_name(PARTS[name].measure)(data)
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


def publish(name: str) -> None:
    part, result = PARTS[name], json.loads((RESULTS / f"{name}.json").read_text())
    figures = result["figures"]
    source = f"`make benchmarks PARTS={name}` on {result['hardware']}, {result['date']}."
    versions = ", ".join(f"{library} {number}" for library, number in result["versions"].items())
    fill(
        PAGE, {name: f"{part.tabulate(figures)}\n\n<sub>{source}</sub>", "versions": f"Versions: {versions}."}
    )
    if part.draw:
        part.draw(figures, PAGE.parent / "media")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of reference boards, such as korf100.txt")
    parser.add_argument("--redraw", action="store_true", help="measure nothing, and use the kept results")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}; the parts are {', '.join(PARTS)}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")

    os.environ["OMP_NUM_THREADS"] = "1"
    missing = []
    for name in arguments.parts or PARTS:
        if (RESULTS / f"{name}.json").exists() if arguments.redraw else rerun(name, arguments.data):
            publish(name)
        else:
            missing.append(name)
    if missing:
        sys.exit(f"No result, so the page keeps its earlier figures, for: {', '.join(missing)}")


if __name__ == "__main__":
    main()
