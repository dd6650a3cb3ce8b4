"""What a benchmark score means. A released protocol never changes, so published figures stay comparable."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Literal

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.evaluation.episodes import Played

LATEST = 1
PROTOCOL_FORMAT = Format("benchmark protocols")


def data_folder() -> Path:
    return Path(str(resources.files("pocket_arcade.evaluation.benchmark")))


def numbers(text: str) -> Array:
    return np.array(text.split(), float)


def as_text(values: Array) -> str:
    """One line, where JSON's list would take a line per number."""
    return " ".join(f"{value:.12g}" for value in values.astype(float))


@dataclass(frozen=True)
class Scale:
    """One id's reference returns."""

    measure: Literal["return", "moves"]
    """With "moves", a return is minus the moves, and a win scores the expert's moves over the agent's."""
    random_return: float
    expert_returns: str

    def scores(self, played: Played) -> Array:
        """One for each episode. Moves are compared on the episodes that the expert played too."""
        every = numbers(self.expert_returns)
        expert = every[: len(played.returns)]
        if self.measure == "moves":
            assert played.successes is not None
            return np.where(played.successes[: len(expert)], expert / played.returns[: len(expert)], 0.0)
        ceiling = expert.mean() if expert.mean() > self.random_return else every.mean()
        scores: Array = (played.returns - self.random_return) / (ceiling - self.random_return)
        return scores


@dataclass(frozen=True)
class Protocol:
    version: int
    seed: int
    episodes: int
    scales: dict[str, Scale]


def protocol_path(version: int) -> Path:
    return data_folder() / f"protocol_{version}.json"


@cache
def read_protocol(version: int | None = None) -> Protocol:
    version = LATEST if version is None else version
    if version not in range(1, LATEST + 1):
        raise ValueError(f"there is no protocol {version!r}; the latest in this release is {LATEST}")
    return PROTOCOL_FORMAT.read(protocol_path(version), Protocol)
