"""Help that a learner gets in training alone."""

from dataclasses import dataclass
from typing import Any, Generic

from pocket_arcade.envs.core.game import Game, GameT
from pocket_arcade.envs.core.state import Array, StateT


@dataclass(frozen=True)
class NoSettings:
    """A game's own are a frozen dataclass of `setting` fields, filled from the recipe's `aids` table."""


class Aids(Generic[GameT, StateT]):
    """No help at all. Subclasses add bonuses, easier starts and curricula."""

    settings_class: type[Any] = NoSettings

    def __init__(self, game: GameT, settings: Any, worlds: int) -> None:
        self.game = game
        self.settings = settings
        self.curriculum: dict[str, float] = {}  # logged, kept in checkpoints and restored on resuming

    def before_round(self, progress: float) -> None:
        """Sets the game's adjustable options from `curriculum` or from `progress`, which runs from 0 to 1."""

    def after_reset(self, state: StateT, which: Array) -> None:
        """Sees the marked worlds' starts, and may change them. Random draws come from the worlds' streams."""

    def after_step(self, state: StateT, actions: Array) -> None:
        """May change `state.episodes.reward`, and end episodes early as `terminated` or `truncated`."""

    def settled(self, state: StateT) -> Array | bool:
        """The worlds in which the learner's return ends with this step, though play goes on."""
        return False


def aids_class(game: Game[Any]) -> type[Aids[Any, Any]]:
    kind: type[Aids[Any, Any]] = game.spec.load("shaping") if game.spec.shaping else Aids
    return kind
