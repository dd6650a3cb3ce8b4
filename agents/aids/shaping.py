"""Shaped rewards, which a learner gets in training alone."""

from typing import Any, Generic

from pocket_arcade.envs.core.game import Game, GameT
from pocket_arcade.envs.core.state import Array, StateT


class Shaping(Generic[GameT, StateT]):
    """Bonuses on top of a game's own rewards. It reads the state and never changes it.

    This class gives none. A subclass declares its settings with `Option`, as further arguments of the
    constructor, and a recipe sets them as `aids.NAME`.
    """

    def __init__(self, game: GameT, worlds: int) -> None:
        self.game = game

    def update(self, progress: float) -> None:
        """Is told before each round how far the run is, from 0 to 1, so that a bonus can fade."""

    def begin(self, state: StateT, which: Array) -> None:
        """Sees the first state of an episode in each world that `which` marks."""

    def bonus(self, state: StateT) -> Array | float:
        """What to add to each world's reward. It is called once after every step."""
        return 0.0

    def ends_return(self, state: StateT) -> Array | bool:
        """The worlds in which the learner treats this step as the last of an episode, though play goes on."""
        return False


def shaping_class(game: Game[Any]) -> type[Shaping[Any, Any]]:
    kind: type[Shaping[Any, Any]] = game.spec.load("shaping") if game.spec.shaping else Shaping
    return kind
