"""The fewest moves that solve a start, for `eval` to count an agent's excess."""

from collections.abc import Callable

from pocket_arcade.agents.puzzle import distance
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle

MAX_PROVEN_CELLS = 16


def fewest_steps_counter(game: Puzzle) -> Callable[[Array], int] | None:
    """None where the solver proves no optimum."""
    if game.tap or game.rows * game.columns > MAX_PROVEN_CELLS:
        return None
    return lambda tiles: distance(tiles.reshape(game.rows, game.columns))
