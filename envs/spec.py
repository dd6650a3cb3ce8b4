"""How a game says what it has. Nothing here imports a game, so listing the ids stays quick."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

Part: TypeAlias = str | Callable[..., Any]


@dataclass(frozen=True)
class IdSpec:
    """One Gymnasium id: a line for `pocket-arcade list`, and the options that set it apart."""

    summary: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    """A game's ids and parts. A part is a class, or "module:name" to import it when it is first needed."""

    name: str
    """The same as the `name` of the game's `Game` class."""
    ids: Mapping[str, IdSpec]
    """The ids, such as "Corridor-v0"."""
    env: Part
    """The `ArcadeEnv` subclass."""
    vector_env: Part
    """The `ArcadeVectorEnv` subclass."""
    observations: Mapping[str, Part] = field(default_factory=dict)
    """An `Observation` subclass for each value of `observation=`. Every game gets a plain "flat" one."""
    view: Part | None = None
    """The `View` subclass, for pictures and `watch`."""
    controls: Part | None = None
    """The `Controls` subclass, for `play`."""
    text: Part | None = None
    """The class that puts the game into words for a language model."""
    tasks: Part | None = None
    """The class that deals and marks the problems of `text_tasks`."""
    expert: Part | None = None
    """The `Expert` subclass, which scores are measured against."""
    heuristic: Part | None = None
    """An `Expert` subclass with a short rule that a person would write, as a baseline."""
    agents: Mapping[str, Part] = field(default_factory=dict)
    """More agents by name, each an `Agent` subclass whose constructor takes the environment and a seed."""
    opponent: Part | None = None
    """For two players: the class that seats any policy as the opponent."""
    optimum: Part | None = None
    """What counts the fewest steps that win, where that can be proved."""
    scored_by_moves: bool = False
    """True where each step costs 1 until the game is won. A win scores the expert's moves over its own."""
    features: Part | None = None
    """The `Features` subclass: network inputs that were designed by hand."""
    shaping: Part | None = None
    """The `Shaping` subclass: bonuses for training."""
    curriculum: Part | None = None
    """The `Curriculum` subclass: easier settings early in training."""
    cost_to_go: Part | None = None
    """The module of an agent that searches with a learned cost to go."""
    data: str | None = None
    """The package that holds `recipes/`, `shipped/` and `expert_returns.json`, or any of them."""

    def load(self, part: str) -> Any:
        """Imports a part, such as "expert". It raises `ValueError` if the game has none."""
        reference = getattr(self, part)
        if reference is None:
            raise ValueError(f"the game {self.name} has no {part.replace('_', ' ')}")
        return self.resolve(reference)

    def resolve(self, reference: Part) -> Any:
        """Imports "module:name". A misnamed part is an error, never a reason to use a default."""
        try:
            return resolve_name(reference) if isinstance(reference, str) else reference
        except (AttributeError, ImportError) as error:
            raise ImportError(f"cannot load {reference}, of the game {self.name}: {error}") from error

    def data_path(self, *names: str) -> Path | None:
        """A file or folder in the `data` package, if it is there."""
        if self.data is None:
            return None
        path = Path(str(resources.files(self.data)), *names)
        return path if path.exists() else None
