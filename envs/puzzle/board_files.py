"""Finds the sliding-puzzle boards in a text."""

from collections.abc import Callable, Iterator

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle import boards


def read_boards(
    text: str, remark: Callable[[int, str], None] | None = None
) -> Iterator[tuple[int, Array | ValueError]]:
    """For each board in a file's text: its line number, and the board or what is wrong with it."""
    return boards.read_boards(text, None)
