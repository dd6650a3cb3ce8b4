"""Says what a benchmark is playing, since a whole one takes minutes when the games must be compiled first."""

import sys
from time import monotonic

from tqdm import tqdm

from pocket_arcade.envs.waiting import QUIET_SECONDS


class Progress:
    """One line on a terminal. A log or a notebook gets a line per stage, after the first second."""

    def __init__(self, stages: int) -> None:
        self._stages, self._done, self._start = stages, 0, monotonic()
        # Stages differ too much for an estimate of the time left.
        self._bar = tqdm(bar_format="{desc}", leave=False, disable=None)

    def begin(self, stage: str) -> None:
        self._done += 1
        line = f"benchmark {self._done}/{self._stages}: {stage}"
        self._bar.set_description_str(line)
        if self._bar.disable and monotonic() - self._start >= QUIET_SECONDS:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        self._bar.close()
