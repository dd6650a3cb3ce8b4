"""Pocket Arcade: four small games as Gymnasium environments. Importing it registers their ids."""

from pocket_arcade.envs.registry import register_all

__all__: list[str] = []

register_all()
