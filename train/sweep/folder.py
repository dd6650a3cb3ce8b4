"""A sweep's folder: its own record, and a run's folder for each trial."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypedDict

from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.train.runs import folder as run_folder
from pocket_arcade.train.runs.folder import FinalEvaluation
from pocket_arcade.train.sweep.design import Sweep, Trial
from pocket_arcade.train.sweep.search import MAX_TRIALS

SWEEP_FORMAT = Format("sweeps")
SWEEP_FILE = "sweep.json"


class _Design(TypedDict):
    """What sweep.json holds beside the fields of a plan."""

    seeds: int
    search: dict[str, Any]
    samples: int | None
    variants: list[dict[str, Any]]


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
    SWEEP_FORMAT.write(folder / SWEEP_FILE, record.pop("plan") | record)


def read_sweep(folder: Path) -> Sweep:
    path = folder / SWEEP_FILE
    design = SWEEP_FORMAT.read(path, _Design)
    whole_number(f"{path}: seeds", design["seeds"], 1, MAX_TRIALS)
    names, variants = design["search"].keys(), design["variants"]
    if not variants or any(variant.keys() != names for variant in variants):
        raise ValueError(f"{path}: each of the variants must give a value to every name in the search")
    return Sweep(run_folder.read_plan(folder, SWEEP_FILE, SWEEP_FORMAT), **design)


def final_evaluation(folder: Path, trial: Trial) -> FinalEvaluation | None:
    """None until the trial has run its full length, which a resumed sweep may have raised."""
    evaluation = run_folder.read_evaluation(folder / trial.name)
    finished = evaluation and trial.plan.progress(evaluation["steps"], evaluation["seconds"]) >= 1
    return evaluation if finished else None
