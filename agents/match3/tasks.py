"""One turn of match-3, with no refills, as a text task. The difficulty is the most that a turn can clear."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from pocket_arcade.agents.match3.beam import Beam, Problem
from pocket_arcade.agents.match3.solver import replayed
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import read_board
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import DIRECTION_NAMES
from pocket_arcade.envs.match3.text import Match3Text, read_route
from pocket_arcade.envs.replies import cell_name
from pocket_arcade.envs.tasks import Board, Draws, GameTasks, Grade, Position

USUAL_MOVES = 4  # of a drag; few enough to try every route
MOST_ROUTES = 1_000_000  # of one length, for a search that tries them all
NARROW_BEAM = 2000  # for longer drags, whose route is proved the best only if it clears all that could
FOR_CLEARING = 0.8  # of a mark; the rest is for clearing the most in few moves
PATIENCE = 1000  # deals in a row that give no task


class Match3Tasks(GameTasks[Match3]):
    options = ("rows", "columns", "colors", "diagonals", "moves", "reward", "swap")

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        self.unit, self._text = game.reward, Match3Text(game)
        self._neighbours: list[list[int]] = game.rules.neighbours.tolist()

    @classmethod
    def game_options(cls, of_id: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        moves = given.get("moves", None if (of_id | given).get("swap") else USUAL_MOVES)
        return of_id | given | {"moves": moves, "refill": False, "turns": 1}

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"moves": self.game.moves or None}  # the swap game takes none

    def positions(
        self, difficulties: range | None, draws: Draws, claim: Callable[[bytes], bool]
    ) -> Iterator[Position]:
        misses = 0
        while (misses := misses + 1) <= PATIENCE:
            tiles = self._deal(draws)
            order = list(dict.fromkeys(tiles))  # other colours in the same pattern are the same position
            if not claim(bytes(map(order.index, tiles))):
                continue
            grid = np.reshape(tiles, (self.game.rows, self.game.columns))
            route = self._best_route(grid, 1 if self.game.swap else self.game.moves)
            if (most := self._cleared(grid, route)) and most in (difficulties or [most]):
                misses = 0
                yield Position(grid.tolist(), most, len(route) - 1, self._in_words(route))
        raise ValueError(
            "too few boards have a proven best answer of this difficulty; ask for another difficulty, "
            "or change the options, such as the drag's moves"
        )

    def prompt(self, board: Board, brief: bool) -> str:
        game, grid = self.game, np.array(board)
        if brief:
            turn = "one swap" if game.swap else f"a drag of up to {game.moves} moves"
            marks = "\n".join(map(" ".join, self._text.marks(grid)))
            return f"Clear the most {self.unit} by {turn}{', diagonals allowed' * game.diagonals}:\n{marks}"
        return (
            f"{self._text.rules()}\n\nThe board:\n{self._text.board(grid)}\n\n"
            f"You have one turn, and no new tiles come. Clear as many {self.unit} as you can"
            f"{'' if game.swap else ', by the shortest route that does so'}."
        )

    def marker(self, position: Position) -> Callable[[str], Grade]:
        grid = read_board(position.board, (self.game.rows, self.game.columns), self.game.colors)
        return partial(self._mark, grid, position)

    def _mark(self, grid: Array, best: Position, answer: str) -> Grade:
        game = self.game
        route, _ = read_route(answer, game.rows, game.columns, game.diagonals)
        moves = len(route) - 1
        if game.swap and moves != 1:
            raise ValueError("it must name exactly one swap, such as r1c2-r1c3")
        if not game.swap and moves > game.moves:
            raise ValueError(f"its route has {moves} moves, and the limit is {game.moves}")
        if (cleared := self._cleared(grid, route)) < best.difficulty:
            reason = f"it clears {cleared} of the {best.difficulty} {self.unit} that a turn can"
            return Grade(FOR_CLEARING * (cleared / best.difficulty) ** 2, False, reason)
        return Grade(1 - (1 - FOR_CLEARING) * max(1 - best.moves / max(moves, 1), 0), solved=True)

    def _deal(self, draws: Draws) -> list[int]:
        """With no run, so that doing nothing earns nothing."""
        tiles, columns = list[int](), self.game.columns
        while (cell := len(tiles)) < self.game.cells:
            tile = draws.below(self.game.colors)
            in_row = cell % columns >= 2 and tile == tiles[-1] == tiles[-2]
            in_column = cell >= 2 * columns and tile == tiles[-columns] == tiles[-2 * columns]
            tiles += [tile] * (not in_row and not in_column)
        return tiles

    def _cleared(self, grid: Array, route: list[int]) -> int:
        solution = replayed(grid, route)
        return solution.combos if self.game.rules.rewards_combos else solution.tiles

    def _best_route(self, grid: Array, moves: int) -> list[int]:
        """A swap is a route of one move. There is none if the search cannot prove that it found the best."""
        game, ways = self.game, len(self._neighbours[0])
        routes = game.cells * ways * (ways - 1) ** (moves - 1)
        width = routes if routes <= MOST_ROUTES else NARROW_BEAM
        beam = Beam(Problem(grid, game.colors, game.rules.rewards_combos, game.diagonals, moves), width)
        while beam.best.gain < beam.most and not beam.is_spent:
            beam.advance(width)
        is_proven = beam.is_exhaustive or beam.best.gain == beam.most
        return beam.route(beam.best.moves, beam.best.place) if is_proven else []

    def _in_words(self, route: list[int]) -> str:
        first, second = (cell_name(cell, self.game.columns) for cell in route[:2])
        ways = [DIRECTION_NAMES[self._neighbours[cell].index(other)] for cell, other in pairwise(route)]
        return f"{first}-{second}" if self.game.swap else ", ".join([first, *ways])
