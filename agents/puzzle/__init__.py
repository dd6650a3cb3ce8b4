"""Sliding-puzzle solvers."""

from pocket_arcade.agents.puzzle.exact.labels import boards_at_distance, distances, optimal_actions
from pocket_arcade.agents.puzzle.solution import Solution
from pocket_arcade.agents.puzzle.solver import distance, solve

__all__ = ["Solution", "boards_at_distance", "distance", "distances", "optimal_actions", "solve"]
