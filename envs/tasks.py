"""What a game supplies for text tasks: positions with a known best answer, their prompts, and marks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias

from pocket_arcade.envs.core.game import GameT

Board: TypeAlias = list[list[int]]


class Grade(NamedTuple):
    """The mark of one reply."""

    score: float
    """From 0 to 1. Only a best answer earns 1."""
    solved: bool
    """Whether the answer reaches the goal, or clears the most, in any number of moves."""
    error: str | None = None
    """Why the task is not solved."""


class Position(NamedTuple):
    board: Board
    difficulty: int
    moves: int  # of `answer`
    answer: str  # a best one


class Draws:
    """Random numbers that are the same everywhere. Python promises that of `random()` alone."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random

    def below(self, bound: int) -> int:
        return int(self._random() * bound)

    def shuffled(self, items: list[Any]) -> list[Any]:
        return sorted(items, key=lambda _: self._random())


class GameTasks(ABC, Generic[GameT]):
    """The `tasks` part of a `GameSpec`."""

    options: ClassVar[tuple[str, ...]]
    """The game's options that a task may set."""

    unit: str
    """What the difficulty counts."""

    has_goal: ClassVar[bool] = False
    """Whether the difficulty is a distance."""

    def __init__(self, game: GameT) -> None:
        self.game = game

    @classmethod
    def game_options(cls, of_id: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """The options of the game that a task is played in."""
        return of_id | given

    def settings(self) -> dict[str, Any]:
        """The value of each of `options`, for a task to store."""
        return {name: getattr(self.game, name) for name in self.options}

    @abstractmethod
    def positions(
        self, difficulties: range | None, draws: Draws, claim: Callable[[bytes], bool]
    ) -> Iterator[Position]:
        """Positions, until there are no more. `claim` takes a position's key, and says if it may be used."""

    @abstractmethod
    def prompt(self, board: Board, brief: bool) -> str:
        """All that a mark depends on. A brief one leaves out the rules."""

    @abstractmethod
    def marker(self, position: Position) -> Callable[[str], Grade]:
        """Checks a position, and returns what marks an answer. Both raise `ValueError` with a reason."""
