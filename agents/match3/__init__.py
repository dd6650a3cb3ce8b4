"""The match-3 route solver and experts."""

from pocket_arcade.agents.match3.solver import Solution, solve

__all__ = ["Solution", "solve"]
