"""What a score means, wherever one is given."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.episodes import Played

Measure: TypeAlias = Literal["return", "moves"]


def measure_of(env_id: str) -> Measure:
    """Where random play never wins, a scale of returns would flatter any agent that does."""
    return "moves" if env_id in listings() and listings()[env_id].spec.scored_by_moves else "return"


@dataclass(frozen=True, eq=False)
class Scale:
    """Random and expert play on the episodes that get a score."""

    measure: Measure
    random_return: float
    expert_returns: Array

    @property
    def expert_return(self) -> float:
        return float(self.expert_returns.mean())

    def scores(self, played: Played) -> Array | None:
        """One for each episode that the expert played too. None if it is no better than random play.

        With "moves", a win scores the expert's moves over the agent's, and anything else scores 0.
        """
        shared = slice(len(self.expert_returns))
        if self.expert_return <= self.random_return:
            return None
        if self.measure == "return":
            return self.of_returns(played.returns[shared])
        assert played.successes is not None
        moves = (played.lengths - played.idle_returns)[shared]
        # A move costs 1, and any bonus is the same for all solutions of a board.
        expert_moves = moves + played.returns[shared] - self.expert_returns
        return np.where(played.successes[shared], expert_moves / np.maximum(moves, 1), 0.0)

    def of_returns(self, returns: Array) -> Array:
        return (returns - self.random_return) / (self.expert_return - self.random_return)


def mean_score(scores: Array) -> float:
    """Rounding lets equal play tie, in whatever order its scores were added up."""
    return round(float(scores.mean()), 12) + 0.0  # never -0.0
