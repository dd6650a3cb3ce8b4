"""How a person plays a game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeAlias

import pygame

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import GameT

# The actions that the expert would take from the current state on, worked out one by one on a copy.
ExpertLine: TypeAlias = Callable[[], Iterator[Any]]


def has_ended(env: ArcadeEnv[Any]) -> bool:
    episodes = env.batch.state.episodes
    return bool(episodes.terminated[0] or episodes.truncated[0])


class Controls(ABC, Generic[GameT]):
    """Turns a person's input into actions. Each episode gets new controls.

    `play` keeps H (hint), N (new game) and Esc for itself, and hands over every other event, also during
    an animation. It asks for the next action only between animations.
    """

    legend: tuple[str, ...]  # shown under the game, as in "Arrows: slide"
    buttons: Mapping[str, tuple[int, ...]] = {}
    """For a touch screen: the label of each button under a notebook's game, and the keys that it holds."""
    speed = 1.0  # of the frame clock; below 1 is slow motion. A new game keeps it.

    def __init__(self, env: ArcadeEnv[GameT], expert_line: ExpertLine) -> None:
        self.env = env
        self.game = env.game
        self.view: Any = env.renderer.view
        self.expert_line = expert_line

    @property
    def has_ended(self) -> bool:
        return has_ended(self.env)

    @abstractmethod
    def handle(self, event: pygame.Event) -> None: ...

    @abstractmethod
    def next_action(self) -> Any | None:
        """The action to take now, or None to wait a frame. It is not called once the episode has ended."""

    @abstractmethod
    def hint(self) -> None:
        """The person asked for the expert's advice."""

    def idle_frame(self) -> pygame.Surface:
        """The picture while no step is being animated."""
        frame: pygame.Surface = self.view.still(self.env.batch.state)
        return frame

    def step_frames(self, before: Any, action: Any, after: Any) -> Iterator[pygame.Surface]:
        """The frames of a step just taken. With none, the next action follows at once."""
        yield from self.view.animate(before, action, after)
