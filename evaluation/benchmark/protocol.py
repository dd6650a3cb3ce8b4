"""A benchmark's tasks, episodes and scales. A released protocol never changes, so figures stay comparable."""

from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.evaluation.scale import Measure, Scale

DEFAULT, LATEST = 1, 2  # a benchmark follows the first unless it is told, and a study the latest
VALIDATION_SEED, VALIDATION_EPISODES = 2**32, 50
PROTOCOL_FORMAT = Format("benchmark protocols")


def data_folder() -> Path:
    return Path(str(resources.files("pocket_arcade.evaluation.benchmark")))


def numbers(text: str) -> Array:
    return np.array(text.split(), float)


def as_text(values: Array) -> str:
    """One line, where JSON's list would take a line per number."""
    return " ".join(f"{value:.12g}" for value in values.astype(float))


@dataclass(frozen=True)
class RecordedScale:
    measure: Measure
    random_return: float
    expert_returns: str

    def scale(self) -> Scale:
        return Scale(self.measure, self.random_return, numbers(self.expert_returns))


@dataclass(frozen=True)
class Question:
    task: str
    asks: str


@dataclass(frozen=True)
class Protocol:
    version: int
    seed: int
    episodes: int
    scales: dict[str, RecordedScale]  # by task
    questions: dict[str, Question] = field(default_factory=dict)  # by a short name
    budgets: list[int] = field(default_factory=list)  # of a study's steps
    validation_scales: dict[str, RecordedScale] = field(default_factory=dict)

    def question_of(self, task: str) -> str | None:
        return next((name for name, question in self.questions.items() if question.task == task), None)


def protocol_path(version: int) -> Path:
    return data_folder() / f"protocol_{version}.json"


@cache
def read_protocol(version: int | None = None) -> Protocol:
    version = DEFAULT if version is None else version
    if version not in range(1, LATEST + 1):
        raise ValueError(f"there is no protocol {version!r}; the latest in this release is {LATEST}")
    return PROTOCOL_FORMAT.read(protocol_path(version), Protocol)
