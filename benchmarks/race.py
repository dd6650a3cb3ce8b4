"""Times one learner up to a mark. It needs the standard library alone, so every peer has the same clock."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

VALIDATIONS = 20


class Task(NamedTuple):
    id: str
    mark: float
    step_limit: int
    boards: list[list[int]]  # of every validation
    board_seed: int  # with which our games deal those boards
    seeds: list[int]
    steps: int
    settings: dict[str, Any]


class Racer(Protocol):
    def learn_round(self, progress: float) -> int:
        """Plays and learns for a moment, and returns how many steps it took."""

    def unsolved(self) -> Iterator[int]:
        """Plays the task's boards with drawn actions. Before each step, it yields how many are left."""


def mean_return(racer: Racer, boards: int, floor: float = -math.inf) -> float:
    """Each step costs 1, so a return can only fall. Play stops once it is under `floor`."""
    steps = 0
    for left in racer.unsolved():
        steps += left
        if not left or -steps / boards < floor:
            break
    return -steps / boards


def time_to_mark(racer: Racer, task: Task) -> dict[str, Any]:
    """Only the rounds are on the clock. It stops at the first validation that reaches the mark."""
    seconds, steps = 0.0, 0
    for point in range(1, VALIDATIONS + 1):
        started = time.process_time()
        while steps < task.steps * point / VALIDATIONS:
            steps += racer.learn_round(steps / task.steps)
        seconds += time.process_time() - started
        earned = mean_return(racer, len(task.boards), task.mark if point < VALIDATIONS else -math.inf)
        if reached := earned >= task.mark:
            break
    return {"reached": reached, "seconds": seconds, "steps": steps, "return": earned}


def read_task() -> Task:
    return Task(*json.load(sys.stdin))


def race(make: Callable[[Task, int], Racer], task: Task) -> None:
    """Prints a run for each seed. Before those, a spare learner's first rounds compile what they need."""
    spare = make(task, 0)
    for _ in range(3):
        spare.learn_round(0.0)
    startup = time.process_time()
    runs = [time_to_mark(make(task, seed), task) for seed in task.seeds]
    print(json.dumps({"startup": startup, "runs": runs}))
