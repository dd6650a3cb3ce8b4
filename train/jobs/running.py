"""Hands jobs to workers until all have ended. A job whose worker dies is started again."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Collection

from tqdm import tqdm

from pocket_arcade.train.jobs.worker import Job, Workers

MAX_RESTARTS = 5
_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {remaining} left"


def run_jobs(
    names: Collection[str],
    workers: Workers,
    prepare: Callable[[str], Job],
    conclude: Callable[[str, str | None, str], str],
) -> dict[str, str]:
    """Returns why each job that failed did so, by its name.

    `prepare` makes a job's folder ready. `conclude` turns its name, failure and notes into a line.
    """
    queue, under_way, ended = deque(names), 0, 0
    progress, restarts, failures = dict.fromkeys(names, 0.0), Counter[str](), {}
    with tqdm(total=len(names), bar_format=_BAR_FORMAT, smoothing=0, disable=None) as bar:
        while ended < len(names):
            while queue and under_way < workers.capacity:
                workers.start(name := queue.popleft(), prepare(name))
                under_way += 1
            for name, status, reached, message in workers.reports():
                under_way -= status != "running"
                if status == "crashed" and restarts[name] < MAX_RESTARTS:
                    restarts[name] += 1
                    queue.appendleft(name)
                    place = f"its checkpoint at {progress[name]:.0%}" if progress[name] else "where it began"
                    bar.write(f"{name} goes on from {place}: {message}", sys.stderr)
                    continue
                if status != "running":
                    ended, reached = ended + 1, 1.0
                    if status != "finished":
                        failures[name] = message + f", after {MAX_RESTARTS} restarts" * (status == "crashed")
                    line = conclude(name, failures.get(name), message)
                    bar.write(f"[{ended}/{len(names)}] {line}", sys.stderr)
                bar.update(reached - progress[name])
                progress[name] = reached
    return failures
