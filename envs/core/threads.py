"""One pool of threads, for work that is mostly kernels, which release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any, TypeVar

MAX_THREADS = 256
POLL_SECONDS = 0.05  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout
GRACE_SECONDS = 1.0  # after Ctrl-C: a step on shared arrays ends in time, and whole episodes are abandoned
Part = TypeVar("Part")


def wait_for(*tasks: Future[Any]) -> None:
    """A wait that Ctrl-C can interrupt."""
    while wait(tasks, POLL_SECONDS).not_done:
        pass


class ThreadPool:
    """The calling thread and its helpers. Parts keep their order, so a result never depends on timing."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers: ThreadPoolExecutor | None = None
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.threads,)

    def split(self, count: int) -> list[slice]:
        """Each thread's share of `count` things."""
        threads = max(min(self.threads, count), 1)
        return [slice(*ends) for ends in pairwise(count * number // threads for number in range(threads + 1))]

    def share(self, work: Callable[[int, slice], Part], count: int) -> list[Part]:
        """Calls `work` with each thread's number and share. It raises only once the helpers are done."""
        own, *others = enumerate(self.split(count))
        if not others:
            return [work(*own)]
        if self._helpers is None or self._process != os.getpid():  # threads do not survive a fork
            self._helpers, self._process = ThreadPoolExecutor(self.threads - 1), os.getpid()
        tasks = [self._helpers.submit(work, *share) for share in others]
        try:
            first = work(*own)
            wait_for(*tasks)
        except KeyboardInterrupt:
            wait(tasks, GRACE_SECONDS)
            raise
        except BaseException:
            wait_for(*tasks)
            raise
        return [first, *(task.result() for task in tasks)]

    def close(self) -> None:
        if self._helpers is not None:
            self._helpers.shutdown(wait=False)
            self._helpers = None
