"""Timing with the standard library alone, so that a peer's own virtual environment can use it too."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Does some work, and returns how many units of it.
Workload = Callable[[], int]


def rates(
    workloads: dict[str, Workload], rounds: int = 5, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Units per second of each workload. After a warm-up round they take turns, and each keeps its best."""
    best = dict.fromkeys(workloads, 0.0)
    for round_number in range(rounds + 1):
        for name, work in workloads.items():
            started = clock()
            units = work()
            if round_number:
                best[name] = max(best[name], units / (clock() - started))
    return best


@contextmanager
def one_core() -> Iterator[None]:
    """Pins this thread, and the threads and processes that it starts, where the system allows it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def with_bytecode() -> dict[str, str]:
    """Variables for a new Python that keeps its bytecode, as a normal install does."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def process_seconds(commands: dict[str, list[str | Path]], rounds: int = 5) -> dict[str, float]:
    """The wall time of each command, once a first run has warmed every cache."""

    def launcher(command: list[str | Path]) -> Workload:
        def launch() -> int:
            subprocess.run(command, env=with_bytecode(), stdout=subprocess.DEVNULL, check=True)
            return 1

        return launch

    launches = rates({name: launcher(line) for name, line in commands.items()}, rounds, time.perf_counter)
    return {name: 1 / rate for name, rate in launches.items()}
