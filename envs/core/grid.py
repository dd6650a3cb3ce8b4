"""What the channels of a "planes" observation are, so that a network can share its weights to suit them."""

from collections.abc import Sequence
from typing import NamedTuple

AT_CURSOR = -1


class Grid(NamedTuple):
    """The form of a board, and nothing about how to play on it. Cells count row by row."""

    kinds: int
    """The first planes are one-hot: each marks the cells that hold one kind of tile."""
    cursor: int | None = None
    """The plane that marks one cell at most, from which moves are made."""
    constants: int = 0
    """The last planes hold one number each, in every cell."""
    actions: Sequence[tuple[int, int, int]] = ()
    """For kinds that the rules treat alike, such as colours: each action's (cell, rows down, columns right).

    The action works on that cell, and on the one so far from it. A cell of -1 stands for the cursor's.
    """
    constant_per_kind: bool = False
    """Whether the first constants belong to the kinds, one to each."""
