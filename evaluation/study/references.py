"""The runs of known learners that come with the package. A study ranks them beside its own learners."""

from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Annotated

import msgspec

from pocket_arcade.envs.files.formats import Format
from pocket_arcade.evaluation.benchmark.protocol import as_text, numbers, read_protocol
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.study.curves import RunCurve
from pocket_arcade.evaluation.study.folder import Design

REFERENCES_FORMAT, REFERENCES_FILE = Format("references of a study"), "references.json"
_MAX_MEGABYTES, _DECIMALS = 10, 4


@dataclass(frozen=True)
class ReferenceRun:
    """Its results alone, since its actions are too large to ship."""

    returns: str
    lengths: str
    successes: str | None
    play: str
    memory: str
    curve: Annotated[list[str], msgspec.Meta(min_length=4, max_length=4)]  # the columns of a `RunCurve`

    @classmethod
    def of(cls, test: Played, curve: RunCurve) -> "ReferenceRun":
        assert curve.scores is not None
        won = None if test.successes is None else as_text(test.successes)
        columns = test.returns, curve.steps, curve.seconds.round(2), curve.returns, curve.scores
        returns, *points = (as_text(column.round(_DECIMALS)) for column in columns)
        return cls(returns, as_text(test.lengths), won, test.play, test.memory, points)

    def played(self) -> Played:
        won = None if self.successes is None else numbers(self.successes).astype(bool)
        return Played(numbers(self.returns), numbers(self.lengths), won, [], self.play, self.memory)

    def run_curve(self) -> RunCurve:
        return RunCurve(*map(numbers, self.curve))


@dataclass(frozen=True)
class Reference:
    learner: str
    task: str
    steps: int  # the budget
    processor: str
    runs: list[ReferenceRun]  # one for each seed


@dataclass(frozen=True)
class StoredReferences:
    references: list[Reference] = field(default_factory=list)


def shipped_folder() -> Path:
    return Path(str(resources.files("pocket_arcade.evaluation.study")))


def read_references(folder: Path) -> list[Reference]:
    path = folder / REFERENCES_FILE
    return REFERENCES_FORMAT.read(path, StoredReferences, _MAX_MEGABYTES).references if path.exists() else []


def write_references(folder: Path, references: list[Reference]) -> None:
    if references:
        REFERENCES_FORMAT.write(folder / REFERENCES_FILE, StoredReferences(references))
    else:
        (folder / REFERENCES_FILE).unlink(missing_ok=True)


@cache
def shipped_references() -> list[Reference]:
    return read_references(shipped_folder())


def references_for(design: Design) -> list[Reference]:
    """Those with the study's budget and episodes. A learner of the same name takes a reference's place."""
    protocol = read_protocol(design.protocol)
    tasks = {task.name for task in design.tasks if protocol.question_of(task.name)}
    return [
        reference
        for reference in shipped_references()
        if (reference.steps, protocol.episodes) == (design.steps, design.episodes)
        and reference.task in tasks
        and reference.learner not in design.learners
    ]
