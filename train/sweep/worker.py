"""A trial as a worker runs it, and what the sweep asks of its workers, wherever they are."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pocket_arcade.train.runs.folder import NOTE, read_plan

WAIT_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait that has no timeout
LOST = "its worker was lost"


class Report(NamedTuple):
    """What became of a trial. A refusal, such as weights that diverge, would come again. A crash may not."""

    name: str
    status: Literal["running", "finished", "refused", "crashed"]
    progress: float = 0.0
    message: str = ""


class Workers(Protocol):
    capacity: int
    """How many trials may be under way at once."""

    def start(self, name: str) -> None:
        """Takes on the run in the sweep's folder of that name."""

    def reports(self) -> Iterator[Report]:
        """Waits a moment for news. A trial's folder is up to date when its report comes."""

    def close(self) -> None:
        """Stops whatever still runs."""


def run_trial(name: str, folder: Path, device: str) -> Iterator[Report]:
    """Trains the run in a folder, and reports each checkpoint. Its own lines of progress are not shown."""
    from pocket_arcade.train.runs.loop import opened_run

    try:
        with (
            redirect_stderr(io.StringIO()) as said,
            opened_run(read_plan(folder), folder, device, True) as run,
        ):
            for progress in run.learn():
                yield Report(name, "running", progress)
            run.conclude()
    except ValueError as error:
        yield Report(name, "refused", message=str(error).replace(str(folder), name))
    else:
        notes = [line for line in said.getvalue().splitlines() if line.startswith(NOTE)]
        yield Report(name, "finished", 1.0, "\n".join(notes))
