"""While a learner of a study runs, every step in its process is counted, however the environment was made."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import current_process
from typing import ClassVar

import numpy as np

from pocket_arcade.envs.core.rng import streams
from pocket_arcade.envs.core.state import Array


class BudgetSpent(Exception):
    """A step would pass a study's budget, and was not taken. The study scores the last reported policy."""


class Budget:
    """`key` gives the learner streams of its own, and no seed leads to those of the `held_out` seeds."""

    current: ClassVar["Budget | None"] = None

    def __init__(self, steps: int, key: int, held_out: Sequence[int], on_due: Callable[[], None]) -> None:
        self.steps, self.used = steps, 0
        self.due = math.inf  # `on_due` comes just before the step that passes this, and its steps are free
        self._key, self._held_out, self._on_due = np.uint64(key), streams(held_out), on_due
        self._lock = threading.Lock()
        self._free_thread: int | None = None

    @classmethod
    def counting(cls) -> "Budget | None":
        """The budget that this thread's steps count against."""
        budget = cls.current
        return None if budget is None or budget._free_thread == threading.get_ident() else budget

    @contextmanager
    def opened(self) -> Iterator[None]:
        if Budget.current is not None:
            raise ValueError("a process runs one learner at a time; jobs= runs several side by side")
        process = current_process()
        was_daemon, process.daemon, Budget.current = (
            process.daemon,
            True,
            self,
        )  # a daemon can have no children
        try:
            yield
        except AssertionError as error:
            if "daemonic" not in str(error):
                raise
            raise ValueError(
                "a learner may start no processes, since their steps and seconds cannot be counted; "
                "use task.make_vec or task.make_sb3_env"
            ) from error
        finally:
            process.daemon, Budget.current = was_daemon, None

    def spend(self, count: int) -> None:
        if self._free_thread is not None and self._free_thread == threading.get_ident():
            return
        with self._lock:
            if (used := self.used + count) > self.steps:
                left = self.steps - self.used
                raise BudgetSpent(f"this takes {count:,} steps, and {left:,} of {self.steps:,} are left")
            self.used = used
            if used <= self.due or self._free_thread is not None:
                return
            self._free_thread = threading.get_ident()
        try:
            self._on_due()
        finally:
            self._free_thread = None

    def training_streams(self, seeded: Array) -> Array:
        """What takes the place of the streams that a learner's seeds would start."""
        own = streams((seeded ^ self._key).tolist())
        while (taken := np.isin(own, self._held_out)).any():
            own[taken] += np.uint64(1)
        return own
