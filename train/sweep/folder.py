"""A sweep's folder: its own record, and a run's folder for each trial."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pocket_arcade.agents.stored import read_record, write_record
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.train.runs import folder as run_folder
from pocket_arcade.train.runs.folder import EVALUATION_FILE
from pocket_arcade.train.sweep.design import Sweep, Trial
from pocket_arcade.train.sweep.search import MAX_TRIALS

SWEEP_FILE = "sweep.json"
_SWEEP_FIELDS = {"seeds": int, "search": dict, "samples": int | None, "variants": list}
_NUMBER = int | float
_EVALUATION_FIELDS = dict.fromkeys(("steps", "seconds", "mean_return", "mean_length"), _NUMBER)
_EVALUATION_FIELDS |= dict.fromkeys(("ci95", "score", "success_rate"), _NUMBER | None)
EVALUATION_KEYS = tuple(_EVALUATION_FIELDS)


def holds_sweep(folder: Path) -> bool:
    return (folder / SWEEP_FILE).exists()


def require_unused(folder: Path) -> None:
    if holds_sweep(folder):
        raise ValueError(f"{folder} already holds a sweep; go on with --resume, or choose another --out")
    try:
        run_folder.require_unused(folder)
    except ValueError:
        raise ValueError(f"{folder} is not empty; a sweep needs a folder of its own") from None


def write_sweep(folder: Path, sweep: Sweep) -> None:
    record = asdict(sweep)
    write_record(folder / SWEEP_FILE, record.pop("plan") | record)


def read_sweep(folder: Path) -> Sweep:
    path = folder / SWEEP_FILE
    record = read_record(path, _SWEEP_FIELDS)
    whole_number(f"{path}: seeds", record["seeds"], 1, MAX_TRIALS)
    names, variants = record["search"].keys(), record["variants"]
    if not variants or not all(isinstance(variant, dict) and variant.keys() == names for variant in variants):
        raise ValueError(f"{path}: each of the variants must give a value to every name in the search")
    return Sweep(run_folder.read_plan(folder, SWEEP_FILE), **record)


def final_evaluation(folder: Path, trial: Trial) -> dict[str, Any] | None:
    """None until the trial has run its full length, which a resumed sweep may have raised."""
    path = folder / trial.name / EVALUATION_FILE
    if not path.exists():
        return None
    evaluation = read_record(path, _EVALUATION_FIELDS)
    return evaluation if trial.plan.progress(evaluation["steps"], evaluation["seconds"]) >= 1 else None
