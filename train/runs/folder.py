"""A run's folder. Every file is replaced whole, so a kill at any moment leaves a run that can go on."""

import csv
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from filelock import FileLock, Timeout

from pocket_arcade.agents.policies.card import PLAN_FILE, RUN_FORMAT
from pocket_arcade.agents.policies.kept_files import is_reference, keep_copy, reference_to
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.registry import known_id
from pocket_arcade.evaluation.result import EVALUATION_FORMAT
from pocket_arcade.train.runs.plan import Plan, source
from pocket_arcade.train.runs.settings import MAX_STEPS

LATEST_FILE = "latest.safetensors"
LOG_FILE = "progress.csv"
EVALUATION_FILE = "evaluation.json"
TENSORBOARD_FOLDER = "tensorboard"
NOTE = "pocket-arcade: note:"
_LOCK_FILE = ".lock"
_DRAFTS = ".*.draft*"
_LIBRARIES = ("pocket-arcade", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


class FinalEvaluation(TypedDict):
    """What reports and sweeps read of evaluation.json."""

    steps: int
    seconds: float
    mean_return: float
    mean_length: float
    ci95: float | None
    score: float | None
    earlier_score: NotRequired[float | None]  # of the definition that release 0.2.0 had
    success_rate: float | None
    random_return: float
    expert_return: float | None


def note(message: str) -> None:
    print(NOTE, message, file=sys.stderr)


def holds_run(folder: Path) -> bool:
    return (folder / PLAN_FILE).exists()


def require_unused(folder: Path) -> None:
    if holds_run(folder):
        raise ValueError(f"{folder} already holds a run; go on with --resume, or choose another --out")
    if folder.exists() and any(
        path.name != _LOCK_FILE and not path.match(_DRAFTS) for path in folder.iterdir()
    ):
        raise ValueError(f"{folder} is not empty; a run needs a folder of its own")


def require_checkpoint_of_results(folder: Path) -> None:
    """Results are written after a checkpoint. If it is gone, starting afresh would write over them."""
    if not (folder / LATEST_FILE).exists() and any(
        (folder / name).exists() for name in (LOG_FILE, EVALUATION_FILE)
    ):
        advice = "put it back, or train afresh into another --out"
        raise ValueError(
            f"{folder} has no checkpoint to resume from, since {LATEST_FILE} is missing; {advice}"
        )


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps other processes out, and clears away what a killed one was writing."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another process is training in {folder}") from None
    with lock:
        for draft in folder.glob(_DRAFTS):
            draft.unlink()
        yield


def keep_files(plan: Plan, folder: Path, holder: Path) -> None:
    """Copies the plan's files into `folder`, from the copies in `holder` or else from the originals."""
    for typed, reference in plan.files.items():
        found = Path(source(typed, plan.files, holder))
        if not found.exists() or reference_to(found) != reference:
            raise ValueError(f"{holder / reference}, the copy of {typed}, is missing or has been changed")
        keep_copy(found, folder / reference)


def note_changed_originals(plan: Plan) -> None:
    for typed, reference in plan.files.items():
        with suppress(OSError, ValueError):  # the original may be gone
            if reference_to(Path(typed)) != reference:
                note(
                    f"{typed} has changed since training began, which goes on with its own copy, {reference}"
                )


def write_plan(folder: Path, plan: Plan, device: str) -> None:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    RUN_FORMAT.write(folder / PLAN_FILE, asdict(plan) | {"device": device, "versions": versions})


def read_plan(folder: Path, file: str = PLAN_FILE, stored_as: Format = RUN_FORMAT) -> Plan:
    path = folder / file
    plan = stored_as.read(path, Plan)
    whole_number(f"{path}: settings.steps", plan.settings.get("steps"), 1, MAX_STEPS)
    if not all(map(is_reference, plan.files.values())):
        raise ValueError(f"{path}: each of the files must name a copy within this folder")
    with suppress(ValueError):  # a report needs no game, which may be in a file that is not loaded
        plan = replace(plan, id=known_id(plan.id))
    return plan


def read_evaluation(folder: Path) -> FinalEvaluation | None:
    """None until the run has finished."""
    path = folder / EVALUATION_FILE
    return EVALUATION_FORMAT.read(path, FinalEvaluation) if path.exists() else None


def write_table(path: Path, rows: list[dict[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)


@contextmanager
def sparing_open_log(folder: Path, last_chance: bool) -> Iterator[None]:
    """Windows cannot replace a log that is open in Excel. The checkpoint has its rows, so the run goes on."""
    try:
        yield
    except PermissionError:
        if last_chance:
            advice = f"close it, and `train --resume` with --out {folder} writes it anew"
            note(f"{folder / LOG_FILE} lacks its last rows, since another program has it open; {advice}")
