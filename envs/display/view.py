"""How a game is drawn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Generic

import pygame

from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.state import StateT
from pocket_arcade.envs.display.drawing import new_surface


class View(ABC, Generic[GameT, StateT]):
    """Draws states of one world, and never changes them. Every frame reuses `self.surface`."""

    fps: ClassVar[int] = 50  # of animations; GIF delays are whole hundredths of a second

    def __init__(self, game: GameT, size: tuple[int, int]) -> None:
        self.game = game
        self.size = size
        self.surface = new_surface(size)

    @abstractmethod
    def still(self, state: StateT) -> pygame.Surface:
        """The picture of a state. It depends on that state alone."""

    def animate(self, before: StateT, action: Any, after: StateT) -> Iterator[pygame.Surface]:
        """The frames of one step: at least one, the last of them showing `after`."""
        yield self.still(after)
