"""A run's folder. Every file is replaced whole, so a kill at any moment leaves a run that can go on."""

import csv
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pocket_arcade.agents.stored import read_record, write_record
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.registry import known_id
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.settings import MAX_STEPS

PLAN_FILE = "run.json"
LATEST_FILE = "latest.safetensors"
LOG_FILE = "progress.csv"
EVALUATION_FILE = "evaluation.json"
TENSORBOARD_FOLDER = "tensorboard"
_LOCK_FILE = ".lock"
_DRAFTS = ".*.draft.*"
_LIBRARIES = ("pocket-arcade", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_PLAN_FIELDS = {
    "id": str,
    "algo": str,
    "seed": int,
    "minutes": int | float | None,
    "options": dict,
    "settings": dict,
    "aids": dict,
    "command": str,
}


def holds_run(folder: Path) -> bool:
    return (folder / PLAN_FILE).exists()


def require_unused(folder: Path) -> None:
    if holds_run(folder):
        raise ValueError(f"{folder} already holds a run; go on with --resume, or choose another --out")
    if folder.exists() and any(
        path.name != _LOCK_FILE and not path.match(_DRAFTS) for path in folder.iterdir()
    ):
        raise ValueError(f"{folder} is not empty; a run needs a folder of its own")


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


def write_plan(folder: Path, plan: Plan, device: str) -> None:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    write_record(folder / PLAN_FILE, asdict(plan) | {"device": device, "versions": versions})


def read_plan(folder: Path, file: str = PLAN_FILE) -> Plan:
    record = read_record(folder / file, _PLAN_FIELDS)
    whole_number(f"{folder / file}: settings.steps", record["settings"].get("steps"), 1, MAX_STEPS)
    record["id"] = known_id(record["id"])
    return Plan(**record)


def write_table(path: Path, rows: list[dict[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
