"""The sliding puzzle's spaces, rewards and options."""

import os
import reprlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Adjustable, Game
from pocket_arcade.envs.core.kernel import pinned
from pocket_arcade.envs.core.options import flag, real_number, step_limit, whole_number
from pocket_arcade.envs.core.renderer import render_metadata
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.envs.puzzle import rules
from pocket_arcade.envs.puzzle.boards import read_board
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE, Puzzles, Rules

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SCRAMBLE = 10_000
_NO_BOARD = np.zeros(0, np.int16)
_reset, _step = pinned(rules.reset), pinned(rules.step)


def default_step_limit(rows: int, columns: int) -> int:
    """200, 500 and 1,000 for 8, 15 and 24 tiles; it grows as the length of a solution does."""
    return max(200, 4 * rows * columns * (rows + columns) // 100 * 100)


class Puzzle(Game[Puzzles]):
    name = "puzzle"
    reset_options = ("board",)
    rules: Rules

    def __init__(
        self,
        rows: int = 4,
        columns: int = 4,
        tap: bool = False,
        scramble: int | None = None,
        manhattan_bonus: float = 0.0,
        max_steps: int | None = None,
        image: str | os.PathLike[str] | bool = False,
    ) -> None:
        self.rows = whole_number("rows", rows, MIN_SIDE, MAX_SIDE)
        self.columns = whole_number("columns", columns, MIN_SIDE, MAX_SIDE)
        self.tap = flag("tap", tap)
        self.scramble = scramble
        self.max_steps = step_limit(max_steps, default_step_limit(self.rows, self.columns))
        bonus = real_number("manhattan_bonus", manhattan_bonus, 0, 1000)
        self.rules = rules.make_rules(self.rows, self.columns, self.tap, self.max_steps, bonus)
        cells, actions = self.rules.legal.shape
        self.observation_space = spaces.MultiDiscrete([cells] * cells, dtype=np.int16)
        self.action_space = spaces.Discrete(actions)
        self.image = self._read_image(image)

    def _read_image(self, image: object) -> "Image | bool":
        """False shows numbers, True the picture drawn in code. A file is read now, to fail early."""
        if image is None or isinstance(image, bool):
            return bool(image)
        if not isinstance(image, str | os.PathLike):
            raise ValueError(f"image must be True, False or a picture's path, not {reprlib.repr(image)}")
        from pocket_arcade.envs.puzzle.pictures import load_picture

        return load_picture(Path(image), self.rows, self.columns)

    @property
    def scramble(self) -> int | None:
        return self._scramble

    @scramble.setter
    def scramble(self, moves: int | None) -> None:
        self._scramble = None if moves is None else whole_number("scramble", moves, 1, MAX_SCRAMBLE)

    def new_state(self, worlds: int) -> Puzzles:
        return rules.new_state(self.rules, worlds)

    def read_start(self, options: dict[str, Any]) -> Array:
        tiles = read_board(options["board"], self.rows, self.columns).flatten()
        if (np.roll(tiles, 1) == np.arange(tiles.size)).all():
            raise ValueError("the board is already solved")
        return tiles

    def reset(self, state: Puzzles, which: Array, start: Array | None = None) -> None:
        _reset(self.rules, state, which, self._scramble or 0, _NO_BOARD if start is None else start)

    def step(self, state: Puzzles, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active)

    def describe(self, state: Puzzles) -> str:
        grid = state.tiles[0].reshape(self.rows, self.columns)
        return "".join(" ".join(f"{tile or '_':>2}" for tile in row) + "\n" for row in grid)


class PuzzleEnv(ArcadeEnv[Puzzle]):
    game_class = Puzzle
    metadata = render_metadata(8)
    scramble = Adjustable()


class PuzzleVectorEnv(ArcadeVectorEnv[Puzzle]):
    game_class = Puzzle
    metadata = PuzzleEnv.metadata
    scramble = Adjustable()
