"""Shares a run's work among its threads. Parts keep their order, so a result never depends on timing."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from typing import TypeVar

Part = TypeVar("Part")
WAIT_SECONDS = 0.1  # on Windows, Ctrl-C does not interrupt a wait that has no timeout


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shorten_spinning() -> None:
    """Call it before torch is imported. By default, torch's idle threads spin for many milliseconds.

    They then hold the core that the game's step needs, and a run on a busy machine slows several times over.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # GNU's OpenMP, on Linux
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # LLVM's and Intel's, in milliseconds


def playing_on(threads: int) -> AbstractContextManager[object]:
    """While several threads play episodes, NumPy's own threads would only compete with them for the cores."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas") if threads > 1 else nullcontext()


class Team:
    """The calling thread and its helpers. It pays for work that is mostly kernels, which release the GIL."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))

    def share(self, work: Callable[[int, slice], Part], count: int) -> list[Part]:
        """Calls `work` on each thread, with the thread's number and its share of `count` things."""
        threads = min(self.threads, count)
        edges = [count * number // threads for number in range(threads + 1)]
        own, *others = enumerate(slice(*ends) for ends in pairwise(edges))
        tasks = [self._pool.submit(work, *share) for share in others]
        first = work(*own)
        while wait(tasks, WAIT_SECONDS).not_done:
            pass
        return [first, *(task.result() for task in tasks)]

    def close(self) -> None:
        self._pool.shutdown(wait=False)
