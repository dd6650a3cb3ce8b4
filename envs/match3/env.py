"""Match-3's spaces, rewards and options.

The observation is flat int16. It starts with the board, row by row from the top: colours count from 0, and
`colors` stands for an empty cell, which only a game without refills has. Then come

- in a drag game: the held cell (rows * columns if none is), the moves left in this drag, and the drags left;
- in the swap game: the swaps left.

A drag game's actions are a pick for each cell, a move for each of `rules.DIRECTIONS` (the first four without
diagonals), and last the release. The swap game's action a exchanges the cells `rules.swaps[a, :2]`.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.kernel import pinned
from pocket_arcade.envs.core.options import choice, flag, step_limit, whole_number
from pocket_arcade.envs.core.renderer import render_metadata
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.envs.match3 import rules
from pocket_arcade.envs.match3.boards import LETTERS, read_board, tile_marks
from pocket_arcade.envs.match3.cascade import MAX_COLORS, MAX_SIDE, MIN_COLORS, MIN_SIDE, find_runs, pack
from pocket_arcade.envs.match3.rules import HELD, MOVES_LEFT, TURNS_LEFT, Boards, Rules
from pocket_arcade.envs.match3.swaps import list_swaps, mark_swaps

DEFAULT_MOVES = 20
MAX_MOVES, MAX_TURNS = 1000, 10_000
OBJECTIVES = ("tiles", "combos")
_NO_BOARD = np.zeros(0, np.int16)
_reset_drags, _step_drags = pinned(rules.reset_drags), pinned(rules.step_drags)
_reset_swaps, _step_swaps = pinned(rules.reset_swaps), pinned(rules.step_swaps)


class Match3(Game[Boards]):
    name = "match3"
    can_be_won = False
    info_fields = ("score", "tiles", "combos")
    reset_options = ("board",)
    rules: Rules

    def __init__(
        self,
        rows: int = 10,
        columns: int = 6,
        colors: int = 4,
        diagonals: bool = True,
        moves: int | None = None,
        turns: int = 5,
        refill: bool = True,
        reward: str = "tiles",
        swap: bool = False,
        max_steps: int | None = None,
    ) -> None:
        self.rows = whole_number("rows", rows, MIN_SIDE, MAX_SIDE)
        self.columns = whole_number("columns", columns, MIN_SIDE, MAX_SIDE)
        self.cells = self.rows * self.columns
        self.colors = whole_number("colors", colors, MIN_COLORS, MAX_COLORS)
        self.diagonals = flag("diagonals", diagonals)
        self.turns = whole_number("turns", turns, 1, MAX_TURNS)
        self.refill = flag("refill", refill)
        self.reward = choice("reward", reward, OBJECTIVES)
        self.swap = flag("swap", swap)
        if self.swap and moves is not None:
            raise ValueError("moves is the length of a drag; the number of swaps is turns")
        moves = DEFAULT_MOVES if moves is None else whole_number("moves", moves, 1, MAX_MOVES)
        self.moves = 0 if self.swap else moves
        self.max_steps = step_limit(max_steps, 2 * self.turns * (self.moves + 1))
        self.rules = Rules(
            self.rows,
            self.columns,
            self.colors,
            self.moves,
            self.turns,
            self.refill,
            self.reward == "combos",
            self.max_steps,
            rules.list_neighbours(self.rows, self.columns, self.diagonals),
            list_swaps(self.rows, self.columns, self.diagonals) if self.swap else np.zeros((0, 4), np.uint8),
        )
        board = [self.colors + (not self.refill)] * self.cells
        drag = [] if self.swap else [self.cells + 1, self.moves + 1]
        self.observation_space = spaces.MultiDiscrete([*board, *drag, self.turns + 1], dtype=np.int16)
        self.action_space = spaces.Discrete(rules.action_count(self.rules))
        self.release = rules.action_count(self.rules) - 1

    def new_state(self, worlds: int) -> Boards:
        return rules.new_state(self.rules, worlds)

    def read_start(self, options: dict[str, Any]) -> Array:
        tiles = read_board(options["board"], (self.rows, self.columns), self.colors).flatten()
        if self.refill and self.colors in tiles:
            raise ValueError(f"the colours are 0 to {self.colors - 1}; empty cells need refill=False")
        if self.swap:
            board = self.packed(tiles)
            if find_runs(board, np.zeros_like(board)):
                raise ValueError("the swap game cannot start from a board that holds a run")
            if not mark_swaps(board, self.rules.swaps, np.zeros(len(self.rules.swaps), np.int8)):
                raise ValueError("no swap makes a run on this board")
        return tiles

    def reset(self, state: Boards, which: Array, start: Array | None = None) -> None:
        reset = _reset_swaps if self.swap else _reset_drags
        reset(self.rules, state, which, _NO_BOARD if start is None else start)

    def step(self, state: Boards, actions: Array, active: Array) -> None:
        step = _step_swaps if self.swap else _step_drags
        step(self.rules, state, actions, active)

    def packed(self, tiles: Array) -> Array:
        """Tiles, or an observation, in the form that the kernels of `cascade` and `swaps` take."""
        board = np.zeros(self.columns, np.uint64)
        pack(tiles, self.rows, self.colors, board)
        return board

    def held(self, state: Boards, world: int = 0) -> int | None:
        cell = self.cells if self.swap else int(state.observation[world, HELD])
        return None if cell == self.cells else cell

    def move_action(self, cell: int, other: int) -> int:
        """The action that takes the held tile from `cell` to its neighbour."""
        return self.cells + int(self.rules.neighbours[cell].tolist().index(other))

    def drag_actions(self, route: list[int]) -> list[int]:
        """The actions of a whole drag along cells, from the pick to the release."""
        moves = list(map(self.move_action, route, route[1:]))
        return [route[0], *moves, *[self.release] * (len(moves) < self.moves)]

    def describe(self, state: Boards) -> str:
        observation, held = state.observation[0], self.held(state)
        grid = observation[: self.cells].reshape(self.rows, self.columns)
        marks = tile_marks(grid, self.colors, digits=self.colors > len(LETTERS))
        lines = [
            "".join(f"[{mark}]" if cell == held else f" {mark} " for cell, mark in enumerate(row, first))
            for first, row in zip(range(0, self.cells, self.columns), marks, strict=True)
        ]
        left = "swaps left" if self.swap else f"moves left {observation[MOVES_LEFT]}, drags left"
        lines.append(f"score {state.score[0]}, combos {state.combos[0]}, {left} {observation[TURNS_LEFT]}")
        return "".join(line.rstrip() + "\n" for line in lines)


class Match3Env(ArcadeEnv[Match3]):
    game_class = Match3
    metadata = render_metadata(8)


class Match3VectorEnv(ArcadeVectorEnv[Match3]):
    game_class = Match3
    metadata = Match3Env.metadata
