"""Command input: a frame-exact recogniser of special moves, and the fighting game around it."""

from typing import TYPE_CHECKING

from pocket_arcade.envs.exports import lazy_exports

if TYPE_CHECKING:
    from pocket_arcade.envs.command.recognizer import Recognizer

__all__ = ["Recognizer"]
__getattr__, __dir__ = lazy_exports(__name__, {"Recognizer": "pocket_arcade.envs.command.recognizer"})
