"""Shares work among threads. Parts keep their order, so a result never depends on timing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

from pocket_arcade.envs.core.waiting import wait_for

Part = TypeVar("Part")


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
        wait_for(*tasks)
        return [first, *(task.result() for task in tasks)]

    def close(self) -> None:
        self._pool.shutdown(wait=False)
