"""Waits that Ctrl-C can interrupt."""

from concurrent.futures import Future, wait
from typing import Any

POLL_SECONDS = 0.05  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout


def wait_for(*tasks: Future[Any]) -> None:
    while wait(tasks, POLL_SECONDS).not_done:
        pass
