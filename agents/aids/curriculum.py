"""Curricula, which make a game easier early in training."""

from typing import Any, ClassVar, Generic

from pocket_arcade.envs.core.game import Game, GameT
from pocket_arcade.envs.core.state import Array, StateT


class Curriculum(Generic[GameT, StateT]):
    """Sets a game's adjustable options as the learner improves. Only `deal` may change the state.

    This class leaves the game as it is. A subclass declares its settings with `Option`, as further arguments
    of the constructor, and a recipe sets them as `aids.NAME`.
    """

    changes_starts: ClassVar[bool] = True
    """Whether it may deal other starts than the id's own. If so, a run with `num_starts` goes without it."""
    levels: dict[str, float]
    """How far the curriculum has come. It is logged, kept in checkpoints and restored on resuming."""

    def __init__(self, game: GameT, worlds: int) -> None:
        self.game = game
        self.levels = {}

    def update(self, progress: float) -> None:
        """Sets the options before each round of training. `progress` goes from 0 to 1 over the run."""

    def deal(self, state: StateT, which: Array) -> None:
        """May rearrange the first state of an episode in each world that `which` marks."""

    def truncates(self, state: StateT) -> Array | bool:
        """The worlds whose episode is to be cut short after this step."""
        return False

    def record(self, state: StateT, ended: Array) -> None:
        """Sees every step. `ended` marks the worlds that are about to be reset."""


def curriculum_class(game: Game[Any]) -> type[Curriculum[Any, Any]]:
    kind: type[Curriculum[Any, Any]] = game.spec.load("curriculum") if game.spec.curriculum else Curriculum
    return kind
