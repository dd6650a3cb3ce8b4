"""Command input: a frame-exact recogniser of special moves, and the fighting game around it."""

from pocket_arcade.envs.command.recognizer import Recognizer

__all__ = ["Recognizer"]
