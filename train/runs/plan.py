"""A run's plan: everything that decides its result, checked and complete."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pocket_arcade.agents.policies.kept_files import with_paths
from pocket_arcade.envs.core.game import game_class


@dataclass(frozen=True)
class Plan:
    id: str
    algo: str
    seed: int
    minutes: float | None
    options: dict[str, Any]  # of the game, with paths as they were typed
    settings: dict[str, Any]  # of the trainer
    aids: dict[str, Any]  # the settings of the game's shaping and curriculum
    command: str
    files: dict[str, str] = field(default_factory=dict)  # where the run keeps a copy of each of those paths

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1, by steps or by the clock, whichever is further."""
        by_clock = seconds / (60 * self.minutes) if self.minutes else 0.0
        return float(min(1.0, max(steps / self.settings["steps"], by_clock)))

    @property
    def kept_options(self) -> dict[str, Any]:
        """The options with each path as its copy's reference, which is equal for equal content."""
        return self._with_paths(lambda text: self.files.get(text, text))

    def within(self, folder: Path) -> Self:
        """The plan with options that read the folder's copies, where those have been made."""
        return replace(self, options=self._with_paths(lambda text: source(text, self.files, folder)))

    def _with_paths(self, change: Callable[[str], str]) -> dict[str, Any]:
        return with_paths(game_class(self.id), self.options, change) if self.files else self.options


def source(typed: str, files: dict[str, str], folder: Path) -> str:
    """The folder's copy of a file or, until there is one, the original."""
    return str(folder / files[typed]) if typed in files and (folder / files[typed]).exists() else typed
