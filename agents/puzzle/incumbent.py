"""What the searches on one board share: the best answer so far, the bound, the clock and the progress."""

import math
import time

from pocket_arcade.agents.puzzle.progress import Progress
from pocket_arcade.envs.core.state import Array


class Incumbent:
    """`board` and `goal` are standard boards, as (rows, columns)."""

    def __init__(self, board: Array, goal: Array, tap: bool, seconds: float | None, progress: bool) -> None:
        self.board, self.goal, self.tap = board, goal, tap
        self.path: list[int] | None = None
        self.lower_bound = self.nodes = 0
        self._started, self._seconds, self._progress = time.perf_counter(), seconds, Progress(progress)

    @property
    def length(self) -> float:
        return math.inf if self.path is None else len(self.path)

    @property
    def proved(self) -> bool:
        return self.length <= self.lower_bound

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    @property
    def time_left(self) -> float:
        return math.inf if self._seconds is None else self._seconds - self.elapsed

    def offer(self, path: list[int]) -> None:
        if len(path) < self.length:
            self.path = path

    def report(self, nodes_in_hand: int = 0, detail: str = "") -> None:
        if self._progress.is_due:
            found = "" if self.path is None else f", and {len(self.path)} are enough"
            needed = f"at least {self.lower_bound} {'taps' if self.tap else 'moves'} are needed{found}"
            self._progress.report(f"{needed}; {self.nodes + nodes_in_hand:,} nodes{detail}")
