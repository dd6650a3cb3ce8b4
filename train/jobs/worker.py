"""What a job is, and what its caller asks of the workers, wherever they are."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeAlias

WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait that has no timeout
LOST = "its worker was lost"


class Report(NamedTuple):
    """What became of a job. A refusal, such as weights that diverge, would come again. A crash may not."""

    name: str
    status: Literal["running", "finished", "refused", "crashed"]
    progress: float = 0.0
    message: str = ""


# It gets its name, its folder and a device, and leaves its results in that folder. It can be pickled.
Job: TypeAlias = Callable[[str, Path, str], Iterator[Report]]


class Workers(Protocol):
    capacity: int
    """How many jobs may be under way at once."""

    def start(self, name: str, job: Job) -> None:
        """Takes on a job. Its folder has that name, within the one that the workers were given."""

    def reports(self) -> Iterator[Report]:
        """Waits a moment for news. A job's folder is up to date when its report comes."""

    def close(self) -> None:
        """Stops whatever still runs."""


class ThisProcess:
    """The `Workers` that are no other process, so that a debugger works and nothing is pickled."""

    capacity = 1

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def start(self, name: str, job: Job) -> None:
        self._reports = job(name, self._folder / name, "cpu")

    def reports(self) -> Iterator[Report]:
        return self._reports

    def close(self) -> None:
        pass
