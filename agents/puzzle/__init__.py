"""Sliding-puzzle solvers."""

from pocket_arcade.agents.puzzle.solution import Solution
from pocket_arcade.agents.puzzle.solver import distance, solve

__all__ = ["Solution", "distance", "solve"]
