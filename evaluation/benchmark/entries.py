"""What each agent did on each task, down to its actions. Every figure follows from these."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from pocket_arcade.agents.policies.users_code import is_marked
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.evaluation.benchmark.task_spec import TaskSpec
from pocket_arcade.evaluation.episodes import Played

ACTIONS_FORMAT, ACTIONS_FILE = Format("stored actions"), "actions.json"
MAX_MEGABYTES = 1000  # of a file that holds actions, and of one run's once they are unpacked


class Entry(NamedTuple):
    task: TaskSpec
    agent: str
    runs: list[Played]
    errors: Sequence[str] = ()  # of the runs that failed
    reference: bool = False


def reason_of(error: BaseException) -> str:
    """On one line. A refusal of ours needs no type."""
    is_ours = isinstance(error, ValueError) and not is_marked(error)
    return " ".join(f"{type(error).__name__}: {error}".split()[is_ours:])


@dataclass(frozen=True)
class StoredPlay:
    returns: list[float]
    idle_returns: list[float]
    lengths: list[Annotated[int, msgspec.Meta(ge=0)]]
    successes: list[bool] | None
    play: str
    memory: str
    action_type: Literal["<i4", "<f8"]
    action_shape: list[Annotated[int, msgspec.Meta(ge=1)]]
    actions: bytes  # of one episode after another, compressed with zlib

    @classmethod
    def of(cls, played: Played) -> "StoredPlay":
        longest = max(played.actions, key=len)
        kind: Literal["<i4", "<f8"] = "<f8" if longest.dtype.kind == "f" else "<i4"
        return cls(
            played.returns.tolist(),
            np.broadcast_to(played.idle_returns, len(played.returns)).tolist(),
            played.lengths.tolist(),
            None if played.successes is None else played.successes.tolist(),
            played.play,
            played.memory,
            kind,
            list(longest.shape[1:]),
            zlib.compress(b"".join(episode.astype(kind).tobytes() for episode in played.actions)),
        )

    def played(self) -> Played:
        shape = sum(self.lengths), *self.action_shape
        size = math.prod(shape) * np.dtype(self.action_type).itemsize
        if size > MAX_MEGABYTES * MEGABYTE:
            raise ValueError(f"a run's actions are over the limit of {MAX_MEGABYTES:,} MB")
        try:
            data = zlib.decompressobj().decompress(self.actions, size + 1)
        except zlib.error:
            data = None
        counts = {len(column) for column in (self.returns, self.idle_returns, self.successes or self.returns)}
        if data is None or len(data) != size or counts != {len(self.lengths)}:
            raise ValueError("the stored actions are damaged, or do not fit the lengths of their episodes")
        return Played(
            np.array(self.returns),
            np.array(self.lengths),
            None if self.successes is None else np.array(self.successes),
            np.split(np.frombuffer(data, self.action_type).reshape(shape), np.cumsum(self.lengths)[:-1]),
            self.play,
            self.memory,
            np.array(self.idle_returns),
        )


@dataclass(frozen=True)
class StoredEntry:
    task: TaskSpec
    agent: str
    runs: list[StoredPlay]  # none for a reference whose returns are on record
    errors: list[str]
    reference: bool


@dataclass(frozen=True)
class StoredActions:
    release: str
    episodes: int
    entries: list[StoredEntry]


def write_actions(folder: Path, episodes: int, entries: Sequence[Entry]) -> None:
    tasks = {name: task.stored(folder) for name, task in {one.task.name: one.task for one in entries}.items()}
    stored = [
        StoredEntry(
            tasks[task.name], agent, [StoredPlay.of(run) for run in runs if run.actions], [*errors], ours
        )
        for task, agent, runs, errors, ours in entries
    ]
    ACTIONS_FORMAT.write(folder / ACTIONS_FILE, StoredActions(version("pocket-arcade"), episodes, stored))
