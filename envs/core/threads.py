"""Steps a batch on several threads. Worlds never interact, so the split changes no result."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array, world_range

MAX_THREADS = 256


class Stepper:
    def __init__(self, batch: Batch[Any], threads: int) -> None:
        self._batch = batch
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), batch.worlds)
        edges = [batch.worlds * share // self._threads for share in range(self._threads + 1)]
        self._shares = [(world_range(batch.state, *ends), slice(*ends)) for ends in pairwise(edges)]
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Stepper, (self._batch, self._threads)

    def step(self, active: Array) -> None:
        step, actions = self._batch.step, self._batch.actions
        if self._threads == 1:
            step(self._batch.state, actions, active)
            return
        if self._pool is None or self._pool_process != os.getpid():  # threads do not survive a fork
            self._pool, self._pool_process = ThreadPoolExecutor(self._threads - 1), os.getpid()
        own, *others = [(state, actions[worlds], active[worlds]) for state, worlds in self._shares]
        tasks = [self._pool.submit(step, *share) for share in others]
        try:
            step(*own)
        finally:
            wait(tasks)
        for task in tasks:
            task.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
