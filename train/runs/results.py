"""Reads runs back, and groups those that differ only in their seed."""

import csv
import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.policies.card import PLAN_FILE
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.train.runs.folder import (
    LOG_FILE,
    FinalEvaluation,
    holds_run,
    note,
    read_evaluation,
    read_plan,
)
from pocket_arcade.train.runs.plan import Plan

MAX_RUNS, MAX_LOG_MEGABYTES = 1000, 10
CURVE_COLUMNS = ("steps", "seconds", "mean_return", "training_starts/mean_return")
# Release 0.2.0 validated on the fixed starts alone, though a curriculum may have dealt others in training.
NEW_STARTS, TRAINING_STARTS, FIXED_STARTS = "new starts", "training starts", "fixed starts (logged by 0.2.0)"


class Result(NamedTuple):
    folder: Path
    plan: Plan
    steps: Array
    seconds: Array
    curves: dict[str, Array]  # mean returns by what they were measured on, with NaN where they were not
    evaluation: FinalEvaluation | None  # None until the run has finished


class Group(NamedTuple):
    label: str
    runs: list[Result]


def _as_name(heading: str) -> str:
    return heading.lower().replace(" ", "_")


def _read_curve(path: Path) -> Array:
    """The columns of `CURVE_COLUMNS`, also from a log that a spreadsheet has saved again."""
    lines = list(enumerate(read_text(path, MAX_LOG_MEGABYTES).splitlines(), 1))
    start = next((index for index, (_, line) in enumerate(lines) if "mean_return" in _as_name(line)), None)
    if start is None:
        raise ValueError(f"{path}: no header names the columns {', '.join(CURVE_COLUMNS[:3])}")
    separator = max(",;\t|", key=lines[start][1].count)
    rows, names = [], None
    for number, line in lines[start:]:
        cells = [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        ]
        if names is None:
            names = [_as_name(cell) for cell in cells]
        elif any(cells):
            named = dict(zip(names, cells, strict=False))
            needed = CURVE_COLUMNS[: 2 if named.get(CURVE_COLUMNS[3]) else 3]
            rows.append(
                [
                    _number(named.get(name, ""), f"{path}, line {number}: {name}")
                    if name in needed or named.get(name)
                    else math.nan
                    for name in CURVE_COLUMNS
                ]
            )
    if not rows:
        raise ValueError(f"{path}: the log has no rows")
    return np.array(sorted(rows)).T


def _number(text: str, place: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or not math.isfinite(float(text)):
        raise ValueError(f"{place} is {text!r}; write a plain number, with a point for decimals")
    return float(text)


def read_runs(folders: list[Path]) -> list[Result]:
    """Each folder is a run, or holds runs one or two levels down, as a sweep does."""
    found: dict[Path, Path] = {}
    for folder in folders:
        inside = [path.parent for depth in ("*", "*/*") for path in folder.glob(f"{depth}/{PLAN_FILE}")]
        runs = [folder] if holds_run(folder) else sorted(inside)
        if not runs:
            raise ValueError(f"{folder} holds no run: there is no {PLAN_FILE} in it")
        found |= {run.resolve(): run for run in runs if (run / LOG_FILE).exists()}
    if not 0 < len(found) <= MAX_RUNS:
        raise ValueError(f"a report takes 1 to {MAX_RUNS:,} runs that have a {LOG_FILE}, not {len(found):,}")
    return [_read_run(run) for run in found.values()]


def _read_run(folder: Path) -> Result:
    steps, seconds, returns, trained = _read_curve(folder / LOG_FILE)
    plan, curves = read_plan(folder), {"": returns}
    if plan.options.get("num_starts") is not None:
        is_early = np.isnan(trained)
        curves = {
            NEW_STARTS: np.where(is_early, np.nan, returns),
            TRAINING_STARTS: trained,
            FIXED_STARTS: np.where(is_early, returns, np.nan),
        }
    measured = {name: curve for name, curve in curves.items() if not np.isnan(curve).all()}
    return Result(folder, plan, steps, seconds, measured, read_evaluation(folder))


def _spelled(settings: dict[str, Any]) -> list[str]:
    return [f"{name}={json.dumps(value, separators=(',', ':'))}" for name, value in sorted(settings.items())]


def group_runs(runs: list[Result]) -> dict[tuple[str, str], list[Group]]:
    """By id and game options. A group's label has the settings that tell it from others of its algorithm."""
    sorted_runs: dict[tuple[str, str], dict[tuple[str, ...], list[Result]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in runs:
        plan = run.plan
        settings = plan.settings | {f"aids.{name}": value for name, value in plan.aids.items()}
        key = plan.algo, *_spelled(settings | {"minutes": plan.minutes})
        sorted_runs[plan.id, " ".join(_spelled(plan.kept_options))][key].append(run)
    return {
        game: [Group(_label(key, list(groups)), _one_per_seed(members)) for key, members in groups.items()]
        for game, groups in sorted_runs.items()
    }


def _one_per_seed(runs: list[Result]) -> list[Result]:
    """Runs of one seed are not independent, so an interval across them would be too narrow."""
    chosen: dict[int, Result] = {}
    for run in sorted(runs, key=lambda run: (run.evaluation is None, -run.steps[-1])):
        if (kept := chosen.setdefault(run.plan.seed, run)) is not run:
            note(f"{run.folder} is left out: it has the same seed and settings as {kept.folder}")
    return list(chosen.values())


def _label(key: tuple[str, ...], keys: list[tuple[str, ...]]) -> str:
    algo, *settings = key
    rivals = [other for other in keys if other[0] == algo]
    return " ".join([algo, *(pair for pair in settings if any(pair not in rival for rival in rivals))])
