"""The sliding puzzle's spaces, rewards and options."""

import os
import reprlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import MaxSteps, Option
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import pinned
from pocket_arcade.envs.notation import observation_dtype
from pocket_arcade.envs.puzzle import rules
from pocket_arcade.envs.puzzle.boards import LINE_SHAPES, read_tiles
from pocket_arcade.envs.puzzle.index import ToyText
from pocket_arcade.envs.puzzle.rules import MAX_SIDE, MIN_SIDE, Puzzles, Rules

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SCRAMBLE = 10_000
KEYBOARD = ("1234567890", "qwertyuiop", "asdfghjkl;", "zxcvbnm,./")
_NO_BOARD = np.zeros(0, np.int16)
_reset, _step = pinned(rules.reset), pinned(rules.step)


def default_step_limit(rows: int, columns: int) -> int:
    """200, 500 and 1,000 for 8, 15 and 24 tiles; it grows as the length of a solution does."""
    return max(200, 4 * rows * columns * (rows + columns) // 100 * 100)


class Puzzle(Game[Puzzles]):
    """Numbered tiles slide into a blank cell until they stand in order."""

    name = "puzzle"
    adjustable = ("scramble",)
    reset_options = ("board",)
    rules: Rules

    def __init__(
        self,
        rows: Annotated[int, Option("The board's rows.", MIN_SIDE, MAX_SIDE)] = 4,
        columns: Annotated[int, Option("The board's columns.", MIN_SIDE, MAX_SIDE)] = 4,
        tap: Annotated[bool, Option("An action is a cell, and all tiles up to the blank slide.")] = False,
        scramble: Annotated[
            int | None,
            Option("Start this many random moves from the goal. None is a uniform start.", 1, MAX_SCRAMBLE),
        ] = None,
        manhattan_bonus: Annotated[
            float, Option("The reward for each cell that a step brings a tile nearer its home.", 0, 1000)
        ] = 0.0,
        max_steps: MaxSteps = None,
        image: Annotated[
            str | os.PathLike[str] | bool,
            Option("False shows numbers, True a built-in picture, and a path your picture or folder."),
        ] = False,
        jitter: Annotated[
            bool, Option("In pixel observations, each episode shifts the picture and gives it new colours.")
        ] = False,
    ) -> None:
        if jitter and not image:
            raise ValueError("jitter changes a picture, so it needs image=True or your own")
        self.jitter = jitter
        self.rows, self.columns, self.tap, self.scramble = rows, columns, tap, scramble
        self.max_steps = max_steps or default_step_limit(rows, columns)
        self.rules = rules.make_rules(rows, columns, tap, self.max_steps, float(manhattan_bonus))
        cells, actions = self.rules.legal.shape
        dtype = observation_dtype((self.rows, self.columns), LINE_SHAPES)
        self.observation_space = spaces.MultiDiscrete([cells] * cells, dtype=dtype)
        self.action_space = spaces.Discrete(actions)
        self.pictures = self._read_pictures(image)
        self.shows_numbers = not image

    def _read_pictures(self, image: object) -> "tuple[Image, ...]":
        """The user's pictures, if any. They are read now, to fail early."""
        if image is None or isinstance(image, bool):
            return ()
        if not image or not isinstance(image, str | os.PathLike):
            raise ValueError(
                f"image must be True, False or the path of a picture or a folder, not {reprlib.repr(image)}"
            )
        from pocket_arcade.envs.puzzle.pictures import load_pictures

        return load_pictures(Path(image), self.rows, self.columns)

    def new_state(self, worlds: int) -> Puzzles:
        state = rules.new_state(self.rules, worlds)
        return state._replace(tiles=state.tiles.astype(self.observation_space.dtype))

    def read_start(self, options: dict[str, Any]) -> Array:
        tiles = read_tiles(options["board"], (self.rows, self.columns)).flatten()
        if not rules.is_solvable(tiles, self.columns):
            raise ValueError(
                "the board is unsolvable: its tiles' order has the wrong parity, "
                "and swapping any two tiles would mend that"
            )
        if (np.roll(tiles, 1) == np.arange(tiles.size)).all():
            raise ValueError("the board is already solved")
        return tiles

    def reset(self, state: Puzzles, which: Array, start: Array | None = None) -> None:
        _reset(self.rules, state, which, self.scramble or 0, _NO_BOARD if start is None else start)

    def step(self, state: Puzzles, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active)

    def describe(self, state: Puzzles) -> str:
        grid = state.tiles[0].reshape(self.rows, self.columns)
        return "".join(" ".join(f"{tile or '_':>2}" for tile in row) + "\n" for row in grid)

    def position(self, state: Puzzles) -> tuple[Array, ...]:
        return (state.tiles,)

    def action_meanings(self) -> list[str]:
        if self.tap:
            return [f"TAP ROW {row} COLUMN {column}" for row, column in np.ndindex(self.rows, self.columns)]
        return ["UP", "RIGHT", "DOWN", "LEFT"]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """W, D, S and A move the blank. For taps the keyboard is the board, if it has enough rows."""
        if not self.tap:
            return {(key,): action for action, key in enumerate("wdsa")}
        cells = enumerate(np.ndindex(self.rows, self.columns))
        if self.rows <= len(KEYBOARD):
            return {(KEYBOARD[row][column],): cell for cell, (row, column) in cells}
        return {(KEYBOARD[0][row], KEYBOARD[1][column]): cell for cell, (row, column) in cells}


PuzzleEnv, PuzzleVectorEnv = environment_classes(Puzzle, mixins=(ToyText,))
