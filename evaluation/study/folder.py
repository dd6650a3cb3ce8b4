"""A study's folder: its design and rows, and a folder for each run."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from pocket_arcade.envs.files.formats import Format
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.entries import MAX_MEGABYTES, StoredPlay
from pocket_arcade.evaluation.benchmark.protocol import read_protocol
from pocket_arcade.evaluation.benchmark.task_spec import TaskSpec

STUDY_FORMAT, RESULT_FORMAT = Format("studies"), Format("runs of a study")
STUDY_FILE, RESULT_FILE, RUNS_FOLDER = "study.json", "result.json", "runs"
MAX_RUNS = 10_000
CURVE_POINTS = 10
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # on Windows


@dataclass(frozen=True)
class Point:
    """The policy that a learner had after so many steps, on the validation episodes."""

    steps: int
    seconds: float
    validation: StoredPlay


@dataclass(frozen=True)
class RunResult:
    code: str  # a digest of the learner's
    steps: int = 0
    seconds: float = 0.0
    machine: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    traceback: str = ""
    curve: list[Point] = field(default_factory=list)
    test: StoredPlay | None = None  # None if it failed


class RunKey(NamedTuple):
    learner: str
    task: str
    seed: int

    def __str__(self) -> str:
        return f"{self.learner} on {self.task}, seed {self.seed}"


@dataclass(frozen=True)
class Design:
    protocol: int
    steps: Annotated[int, msgspec.Meta(ge=1)]
    episodes: int
    tasks: list[TaskSpec]
    learners: dict[str, Annotated[int, msgspec.Meta(ge=1, le=MAX_RUNS)]]  # the number of seeds of each

    def runs(self) -> Iterator[tuple[RunKey, str]]:
        """Each run, with its folder. The first seed of all learners and tasks comes first."""
        places = {task.name: task_folder(task) for task in self.tasks}
        for seed in range(max(self.learners.values(), default=0)):
            for task, place in places.items():
                for learner in (name for name, seeds in self.learners.items() if seed < seeds):
                    yield RunKey(learner, task, seed), f"{learner_folder(learner)}/{place}/seed-{seed}"

    def test(self, task: TaskSpec) -> EpisodeSet:
        return task.episodes(self.episodes, read_protocol(self.protocol).seed)

    def validation(self, task: TaskSpec) -> EpisodeSet:
        return task.validation(self.episodes)

    def due_steps(self) -> list[int]:
        """Where a curve has a point, beside its first and its last."""
        return sorted({self.steps * part // CURVE_POINTS for part in range(1, CURVE_POINTS)})


@dataclass(frozen=True)
class StoredStudy:
    release: str
    design: Design
    machines: list[dict[str, str]] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)  # none until all the runs have ended


def _unique(words: str, identity: str) -> str:
    digest = hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', words)[-30:].strip('_')}-{digest}".lstrip("-")


def learner_folder(name: str) -> str:
    """Any name gives a folder of its own, also where letter case makes no difference."""
    is_plain = re.fullmatch(r"[a-z0-9_]{1,30}", name) and not _RESERVED.fullmatch(name)
    return f"{RUNS_FOLDER}/{name if is_plain else _unique(name, name)}"


def task_folder(task: TaskSpec) -> str:
    """A file among the options counts by its content."""
    if not task.options and re.fullmatch(r"[\w-]+", task.id):
        return task.id
    return _unique(task.id, json.dumps([task.id, task.stored().options]))


def holds_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def read_study(folder: Path) -> StoredStudy:
    return STUDY_FORMAT.read(folder / STUDY_FILE, StoredStudy, MAX_MEGABYTES)


def read_result(run_folder: Path) -> RunResult | None:
    """None until the run has ended."""
    path = run_folder / RESULT_FILE
    return RESULT_FORMAT.read(path, RunResult, MAX_MEGABYTES) if path.exists() else None
