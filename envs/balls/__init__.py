"""Colliding balls: the physics, as `World`, and the dodge game."""

from pocket_arcade.envs.balls.world import World

__all__ = ["World"]
