"""What a solver answers."""

from dataclasses import dataclass

from pocket_arcade.agents.puzzle.moves import blank_moves
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.rules import MOVE_LETTERS


@dataclass(frozen=True)
class Solution:
    """A way to solve a sliding puzzle, and how near it is known to be to the shortest."""

    moves: str
    """The blank's moves, as the letters U, R, D and L."""
    length: int
    """The number of moves, or of taps."""
    optimal: bool
    """Whether it is proved that nothing is shorter: `length` equals `lower_bound`."""
    nodes: int
    """The positions that the search generated."""
    seconds: float
    """The time of the search alone, without compiling or loading tables."""
    lower_bound: int = 0
    """No solution is shorter than this."""


def solution_of(board: Array, path: list[int], lower_bound: int, nodes: int, seconds: float) -> Solution:
    moves = "".join([MOVE_LETTERS[action] for action in blank_moves(board, path)])
    return Solution(moves, len(path), len(path) == lower_bound, nodes, round(seconds, 6), lower_bound)
