"""Finds the optional parts that a game may add, and explains a missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


def game_part(module: str, name: str, default: Any = None) -> Any:
    """`name` from `pocket_arcade.<module>`, or `default` where the game has no such module."""
    full_name = f"pocket_arcade.{module}"
    try:
        return getattr(import_module(full_name), name)
    except ModuleNotFoundError as error:
        if error.name != full_name:
            raise
        return default


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turns a failed import of an optional library into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        line = f'pip install "pocket-arcade[{extra}]" (in a checkout: pip install ".[{extra}]")'
        raise ImportError(f"this needs {error.name}, which comes with: {line}") from None
