"""Writes the results that the benchmarks kept in build/benchmarks/ into the manual, as tables and charts."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

import benchmark_charts as charts
import benchmark_tables as tables
import learning
import observations
import planning
import search
import two_cores
from marked_blocks import fill
from page import RESULTS

DOCS = Path(__file__).resolve().parents[1] / "docs"
TABLES = {
    "steps": tables.steps,
    "peers": tables.peers,
    "observations": observations.tabulate,
    "search": search.tabulate,
    "planning": planning.tabulate,
    "training": tables.training,
    "learning": learning.tabulate,
    "two-cores": two_cores.tabulate,
    "startup": tables.startup,
    "growth": tables.growth,
    "physics": tables.physics,
    "dodge": tables.dodge,
    "command": tables.command,
    "match3": tables.match3,
    "puzzle": tables.puzzle,
    "large-tables": tables.searches,
}
CHARTS = {"steps": charts.steps, "peers": charts.peers, "physics": charts.physics}


def publish(name: str, kept: Path) -> None:
    result = json.loads(kept.read_text())
    source = f"`PARTS={name}`, {result['date']}"
    versions = ", ".join(f"{library} {number}" for library, number in result["versions"].items())
    block = f"{TABLES[name](result['figures'])}\n\n<sub>{source}</sub>"
    fill(
        DOCS / "benchmarks.md",
        {name: block, "versions": f"Measured on {result['hardware']}, with {versions}."},
    )
    if name in CHARTS:
        CHARTS[name](result["figures"], DOCS / "media")


if __name__ == "__main__":
    for part in TABLES:
        if (file := RESULTS / f"{part}.json").exists():
            publish(part, file)
    for file in RESULTS.glob("*/*.md"):
        fill(DOCS / f"{file.parent.name}.md", {file.stem: file.read_text(encoding="utf-8")})
