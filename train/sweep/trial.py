"""A trial as a worker runs it."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path

from pocket_arcade.train.jobs.worker import Report
from pocket_arcade.train.runs.folder import NOTE, read_plan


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
