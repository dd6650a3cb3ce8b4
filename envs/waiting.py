"""Says on standard error what a wait of over a second is for, in a terminal, a notebook or a log."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from threading import Timer
from time import monotonic
from typing import Any

from pocket_arcade.envs.files.cache import cache_folder

QUIET_SECONDS = 1.0


@dataclass
class _Wait:
    ended: float
    seconds: float = 0.0
    is_said: bool = False

    def say(self, line: str) -> None:
        from tqdm import tqdm

        self.is_said = True
        if multiprocessing.parent_process() is None or _turn_to_speak():
            with suppress(OSError, ValueError):  # nobody reads any more
                tqdm.write(line, sys.stderr, nolock=True)
                sys.stderr.flush()


_waits: dict[str, _Wait] = {}


@cache
def _turn_to_speak() -> object:
    """Workers wait for the same things, so the first one speaks for all. It holds a lock until it ends."""
    from filelock import FileLock

    with suppress(OSError, NotImplementedError):
        return FileLock(cache_folder() / "speaker.lock", thread_local=False).acquire(blocking=False)
    return None


@contextmanager
def waiting(line: str, topic: str = "") -> Iterator[None]:
    """Writes the line if the block is slow. Blocks with one line or topic, close together, are one wait."""
    began, wait = monotonic(), _waits.get(topic or line)
    if wait is None or began - wait.ended > QUIET_SECONDS:
        wait = _waits[topic or line] = _Wait(began)
    timer = Timer(QUIET_SECONDS - wait.seconds, wait.say, [line])
    timer.daemon = True
    if not (wait.is_said or sys.stderr is None or os.environ.get("POCKET_ARCADE_QUIET")):
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        wait.ended = monotonic()
        wait.seconds += wait.ended - began


@contextmanager
def progress_bar(doing: str, total: int | None, unit: str) -> Iterator[Any]:
    """A tqdm bar that appears on a terminal after a second. Anywhere else, `doing` is written as a line."""
    from tqdm import tqdm

    shape: dict[str, Any] = {"desc": doing, "total": total, "unit": f" {unit}", "miniters": 0}
    with (
        tqdm(**shape, delay=QUIET_SECONDS, leave=False, disable=None) as bar,
        waiting(f"{doing}.") if bar.disable else nullcontext(),
    ):
        yield bar
