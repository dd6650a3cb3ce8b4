"""Solvers, experts and learned agents."""

from pocket_arcade.agents.policies.base import Agent
from pocket_arcade.agents.policies.policy import make_agent

__all__ = ["Agent", "make_agent"]
