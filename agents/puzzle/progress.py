"""Tells how a long search is going."""

import sys
import time

FIRST_SECONDS, MOST_SECONDS = 1.0, 30.0


class Progress:
    """Writes a line to standard error after a second, and then less and less often.

    Whole lines, unlike a bar, stay readable in a log and when several threads search.
    """

    def __init__(self, shown: bool) -> None:
        self._shown, self._started, self._due = shown, time.perf_counter(), FIRST_SECONDS

    @property
    def is_due(self) -> bool:
        return self._shown and time.perf_counter() - self._started >= self._due

    def report(self, state: str) -> None:
        if self.is_due:
            elapsed = time.perf_counter() - self._started
            self._due = elapsed + min(max(FIRST_SECONDS, elapsed / 2), MOST_SECONDS)
            print(f"Searching for {elapsed:.0f} s: {state}.\n", end="", file=sys.stderr, flush=True)
