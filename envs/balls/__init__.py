"""Colliding balls: the physics, as `World`, and the dodge game."""

from typing import TYPE_CHECKING

from pocket_arcade.envs.exports import lazy_exports

if TYPE_CHECKING:
    from pocket_arcade.envs.balls.world import World

__all__ = ["World"]
__getattr__, __dir__ = lazy_exports(__name__, {"World": "pocket_arcade.envs.balls.world"})
