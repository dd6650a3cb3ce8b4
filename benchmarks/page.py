"""Figures as Markdown, and the folder that keeps results."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).resolve().parents[1] / "build" / "benchmarks"
Figures = dict[str, Any]  # what a part's `run` returned, read back from JSON


def number(value: float) -> str:
    """Three significant digits at most, which is more than a timing can promise."""
    rounded = float(f"{value:.3g}")
    return f"{rounded / 1e6:g} M" if rounded >= 1e6 else f"{rounded:,g}"


def seconds(value: float) -> str:
    unit, scale = ("s", 1) if abs(value) >= 0.1 else ("ms", 1e3) if abs(value) >= 1e-4 else ("µs", 1e6)
    return f"{number(value * scale)} {unit}"


def times(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}'):,g}\N{MULTIPLICATION SIGN}"


def lead(ratio: float) -> str:
    """Our speed over a rival's, in bold where we lose."""
    return f"**{times(ratio)}**" if ratio < 1 else times(ratio)


def span(values: Iterable[float], show: Callable[[float], str]) -> str:
    ordered = sorted(values)
    return f"{show(ordered[0])} to {show(ordered[-1])}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the rest line up on the right."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def keep(page: str, name: str, block: str) -> None:
    """Prints a result, and keeps it for tools/publish_benchmarks.py, which puts it on a page of docs/."""
    (RESULTS / page).mkdir(parents=True, exist_ok=True)
    (RESULTS / page / f"{name}.md").write_text(block, encoding="utf-8")
    print(block, flush=True)
