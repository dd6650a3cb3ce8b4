"""A sweep's variants as a table for people, the best first."""

import math
from collections import defaultdict
from statistics import fmean
from typing import Any

from pocket_arcade.evaluation.intervals import half_width_of_runs, plus_minus
from pocket_arcade.train.sweep.search import spelled

COLUMNS = ("variant", "seeds", "return", "success", "best run")


def _row(label: str, trials: list[dict[str, Any]]) -> tuple[tuple[bool, float], list[str]]:
    """The rank, and the cells. A mean that leaves failed trials out ranks below all whole ones."""
    finished = [trial for trial in trials if trial["mean_return"] is not None]
    seeds = str(len(trials)) if finished == trials else f"{len(finished)} of {len(trials)}"
    if not finished:
        return (True, math.inf), [label, seeds, "failed", "", ""]
    returns = [trial["mean_return"] for trial in finished]
    rates = [trial["success_rate"] for trial in finished if trial["success_rate"] is not None]
    interval = plus_minus(fmean(returns), half_width_of_runs(returns, [trial["ci95"] for trial in finished]))
    best = finished[returns.index(max(returns))]["folder"]
    rank = finished != trials, -fmean(returns)
    return rank, [label, seeds, interval, f"{fmean(rates):.1%}" if rates else "-", best]


def describe_sweep(trials: list[dict[str, Any]]) -> str:
    variants = defaultdict(list)
    for trial in trials:
        variants[" ".join(spelled(trial["variant"])) or "the recipe"].append(trial)
    ranked = sorted((_row(*variant) for variant in variants.items()), key=lambda row: row[0])
    rows = [list(COLUMNS), *(cells for _, cells in ranked)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
