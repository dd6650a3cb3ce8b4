"""The fewest steps that solve a position, for `eval` to tell where an agent lost."""

from pocket_arcade.agents.puzzle.exact.labels import Measure, most_exact_cells
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, read_goal
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle


class PuzzleOptimum:
    def __init__(self, game: Puzzle) -> None:
        goal = read_goal(BLANK_LAST, (game.rows, game.columns))
        self._measure = Measure(goal, game.tap, "small", jobs=1, progress=False)
        # The regret of every legal step that is not optimal. A tap's may be 1 or 2.
        self.detour = None if game.tap else 2

    def distances(self, observations: Array) -> Array:
        """The fewest steps for each of the game's own observations."""
        return self._measure.distances(observations)


def fewest_steps_counter(game: Puzzle) -> PuzzleOptimum | None:
    """None where the solver proves no optimum."""
    return PuzzleOptimum(game) if game.rows * game.columns <= most_exact_cells(game.tap) else None
