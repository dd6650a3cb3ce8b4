"""Finds an agent by name."""

from pocket_arcade.agents.base import Agent, AnyEnv, ExpertAgent, RandomAgent


def make_agent(name: str, env: AnyEnv, seed: int | None = None) -> Agent:
    """The agent called "expert" or "random"."""
    if name == "expert":
        return ExpertAgent(env)
    if name == "random":
        return RandomAgent(env, seed)
    raise ValueError(f"unknown agent {name!r}")
