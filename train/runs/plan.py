"""A run's plan: everything that decides its result, checked and complete."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Plan:
    id: str
    algo: str
    seed: int
    minutes: float | None
    options: dict[str, Any]  # of the game
    settings: dict[str, Any]  # of the trainer
    aids: dict[str, Any]  # the settings of the game's shaping and curriculum
    command: str

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1, by steps or by the clock, whichever is further."""
        by_clock = seconds / (60 * self.minutes) if self.minutes else 0.0
        return float(min(1.0, max(steps / self.settings["steps"], by_clock)))
