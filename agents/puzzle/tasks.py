"""Sliding puzzles as text tasks. The difficulty is the fewest moves, or taps, that solve the board."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from pocket_arcade.agents.puzzle.exact.distance_table import MAX_ENUMERATED_CELLS
from pocket_arcade.agents.puzzle.exact.near_goal import NearGoal
from pocket_arcade.agents.puzzle.exact.tables import LONGEST
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, read_problem
from pocket_arcade.agents.puzzle.solver import Settings, plan
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.text import DIRECTION_NAMES, PuzzleText, read_moves
from pocket_arcade.envs.replies import cell_name
from pocket_arcade.envs.tasks import Board, Draws, GameTasks, Grade, Position

USUAL_MOVES, USUAL_TAPS = range(4, 21), range(2, 11)
PROGRESS = 0.2  # an answer that stops short of the goal earns less than this
LARGEST_LISTED = 10_000  # boards at one distance; further out, random walks find them
FURTHEST_LISTED = 36  # moves, of any board of up to 9 cells
TABLES_FROM, FURTHEST = 31, 60  # moves
PATIENCE = 1000  # walks in a row that end on no new board


class PuzzleTasks(GameTasks[Puzzle]):
    """A board is the bytes of its tiles, which are its key too."""

    options = ("rows", "columns", "tap")
    has_goal = True

    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        self.unit = "taps" if game.tap else "moves"
        self._text, self._near = PuzzleText(game), NearGoal(game.rows, game.columns, game.tap)
        self._destinations: list[list[int]] = game.rules.destination.tolist()
        self._goal = bytes([*range(1, game.rows * game.columns), 0])
        self._is_small = len(self._goal) <= MAX_ENUMERATED_CELLS
        longest = LONGEST.get((max(game.rows, game.columns), min(game.rows, game.columns)), 0)
        self._has_tables = bool(longest) and not game.tap
        self._furthest = FURTHEST_LISTED if self._is_small else self._near.reach
        if self._has_tables:  # few boards lie beyond three quarters of the longest distance
            self._furthest = min(longest * 3 // 4, FURTHEST)

    def positions(
        self, difficulties: range | None, draws: Draws, claim: Callable[[bytes], bool]
    ) -> Iterator[Position]:
        """The distances take turns. One that has no more boards drops out."""
        usual = USUAL_TAPS if self.game.tap else USUAL_MOVES
        distances = difficulties or usual[: self._furthest + 1 - usual[0]]
        self._require_near(distances[-1])
        listed = self._listed(distances[-1])
        waiting = deque(
            filter(claim, draws.shuffled(listed[distance]))
            if distance < len(listed)
            else self._walked(distance, draws, claim)
            for distance in distances
        )
        while waiting:
            if tiles := next(waiting[0], None):
                waiting.rotate(-1)
                yield self._position(tiles, self._path(tiles, distances[-1]) or [])
            else:
                waiting.popleft()

    def prompt(self, board: Board, brief: bool) -> str:
        if brief:
            grid = "\n".join(" ".join(str(tile or "_") for tile in row) for row in board)
            return f"Solve by {'taps' if self.game.tap else 'moving _'}:\n{grid}"
        return (
            f"{self._text.rules()}\n\nThe board:\n{self._text.board(np.array(board))}\n\n"
            f"Give all the {self.unit} in one answer, and stop at the goal."
        )

    def marker(self, position: Position) -> Callable[[str], Grade]:
        rows, columns = self.game.rows, self.game.columns
        tiles = [tile for row in position.board for tile in row]
        if list(map(len, position.board)) != [columns] * rows or sorted(tiles) != list(range(len(tiles))):
            raise ValueError(f"the board must have {rows} rows of {columns}, with each tile once")
        self._require_near(position.difficulty)
        return partial(self._mark, tiles, position.difficulty)

    def _mark(self, tiles: list[int], distance: int, answer: str) -> Grade:
        goal, moves = list(self._goal), 0
        for _, after in read_moves(answer, tiles, self.game.columns, self.game.tap):
            if tiles == goal:
                raise ValueError(f"it goes on after the goal, which it reached at move {moves}")
            tiles, moves = after, moves + 1
        if tiles == goal:
            return Grade(min(distance / moves, 1.0), solved=True)
        if not (path := self._path(bytes(tiles), distance - 1)):
            return Grade(0.0, False, "it ends no nearer the goal than it began")
        gain = distance - len(path)
        score = PROGRESS * gain / distance * min(gain / moves, 1)
        return Grade(score, False, f"it ends at distance {len(path)} from the goal")

    def _require_near(self, distance: int) -> None:
        if distance > self._furthest:
            raise ValueError(f"on this board, a task's distance is at most {self._furthest} {self.unit}")

    def _path(self, tiles: bytes, limit: int) -> list[int] | None:
        """The blank's cells on a shortest way to the goal, if that takes at most `limit` moves."""
        path = self._near.path(tiles, min(limit, TABLES_FROM - 1) if self._has_tables else limit)
        if path is None and self._has_tables and limit >= TABLES_FROM:
            shape = self.game.rows, self.game.columns
            path, _ = plan(*read_problem(list(tiles), BLANK_LAST, shape), Settings())
        return path if path is not None and len(path) <= limit else None

    def _position(self, tiles: bytes, path: list[int]) -> Position:
        columns = self.game.columns
        names = [
            cell_name(cell, columns)
            if self.game.tap
            else DIRECTION_NAMES[self._destinations[blank].index(cell)]
            for blank, cell in pairwise([tiles.index(0), *path])
        ]
        board = [list(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
        return Position(board, len(path), len(path), ", ".join(names))

    def _moved(self, tiles: bytes, blank: int, cell: int) -> bytes:
        stride = (1 if abs(cell - blank) < self.game.columns else self.game.columns) * (
            1 if cell > blank else -1
        )
        after = bytearray(tiles)
        for emptied in range(blank, cell, stride):
            after[emptied], after[emptied + stride] = after[emptied + stride], 0
        return bytes(after)

    def _listed(self, furthest: int) -> list[list[bytes]]:
        """Every board at each distance, as far out as they are few."""
        levels, seen = [[self._goal]], {self._goal}
        while len(levels) <= furthest and (self._is_small or len(levels[-1]) < LARGEST_LISTED):
            level = {
                self._moved(tiles, blank, cell)
                for tiles in levels[-1]
                for blank in [tiles.index(0)]
                for cell in self._destinations[blank]
            }
            levels.append(sorted(level - seen))
            seen |= level
        return levels

    def _walked(self, distance: int, draws: Draws, claim: Callable[[bytes], bool]) -> Iterator[bytes]:
        """A walk goes on by as many moves as its end is too near, so it never gets too far."""
        misses = 0
        while misses < PATIENCE:
            tiles, path = self._goal, list[int]()
            while len(path) < distance:
                tiles = self._walk(tiles, distance - len(path), draws)
                path = self._path(tiles, distance) or []
            misses += 1
            if claim(tiles):
                misses = 0
                yield tiles

    def _walk(self, tiles: bytes, moves: int, draws: Draws) -> bytes:
        """No move goes back, and no tap stays in the line of the last one."""
        blank, barred = tiles.index(0), list[int]()
        for _ in range(moves):
            cells = [cell for cell in self._destinations[blank] if cell != blank and cell not in barred]
            cell = cells[draws.below(len(cells))]
            barred = self._destinations[blank] if self.game.tap else [blank]
            tiles, blank = self._moved(tiles, blank, cell), cell
        return tiles
