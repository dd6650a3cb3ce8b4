"""Solvers, experts and learned agents."""

from pocket_arcade.agents.base import Agent
from pocket_arcade.agents.policy import make_agent

__all__ = ["Agent", "make_agent"]
