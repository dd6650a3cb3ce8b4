"""The options and spaces of match-3 levels. They are the same for every level.

The observation is flat int16: the board's pieces, colours and ice, each row by row, and then the counters.
"""

import os
from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import MaxSteps, Option
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array, new_episodes
from pocket_arcade.envs.jit.kernel import pinned, uncompiled
from pocket_arcade.envs.levels import rules
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    CELLS,
    COLOR,
    COUNTERS,
    GOAL_NAMES,
    GOALS,
    ICE,
    LAYERS,
    MAX_COLORS,
    MAX_GOAL,
    MAX_LAYERS,
    MAX_MOVES,
    PIECE,
    PIECES,
    PLAIN,
    SIDE,
    extent,
    swapped_cells,
)
from pocket_arcade.envs.levels.level_files import PIECE_MARKS, read_level
from pocket_arcade.envs.levels.rules import LevelState, Rules

MAX_LEVELS = 1000
COLOR_LETTERS = "RBGYPK"
ROW_KEYS, COLUMN_KEYS = "1234567890-=", "abcdefghijkl"
LevelName: TypeAlias = int | str | os.PathLike[str]
_GOAL_LIMITS = [MAX_GOAL] * MAX_COLORS + [MAX_LAYERS * CELLS] * 2
_LIMITS = [*np.repeat([PIECES - 1, MAX_COLORS, MAX_LAYERS], CELLS), *_GOAL_LIMITS, MAX_MOVES, MAX_COLORS]
_reset, _step = pinned(rules.reset), pinned(rules.step)


def _stacked_levels(given: Any) -> tuple[Array, Array]:
    """The boards and counters of one level or a list of them. None gives none, for the generator."""
    names = list(given[: MAX_LEVELS + 1]) if isinstance(given, list | tuple | range) else [given]
    if not 1 <= len(names) <= MAX_LEVELS:
        raise ValueError(f"a list of levels must have 1 to {MAX_LEVELS:,} of them")
    levels = [] if given is None else list(map(read_level, names))
    return (
        np.array([level.board for level in levels], np.int8).reshape(-1, LAYERS, CELLS),
        np.array([level.counters for level in levels], np.int64).reshape(-1, COUNTERS),
    )


def cells_of(action: int) -> tuple[int, int]:
    """The two cells that an action exchanges, the left or upper one first."""
    return uncompiled(swapped_cells)(int(action))


def action_for(cell: int, neighbour: int) -> int:
    return min(cell, neighbour) + CELLS * (abs(cell - neighbour) == SIDE)


def cell_marks(board: Array) -> list[list[str]]:
    """A cell is its colour's letter, its piece's mark unless it is plain, and a ~ per layer of ice."""
    marks = [
        (COLOR_LETTERS[color - 1] if color else "") + PIECE_MARKS[piece] * int(piece != PLAIN) + "~" * ice
        for piece, color, ice in zip(*board[[PIECE, COLOR, ICE]].tolist(), strict=True)
    ]
    rows, columns = extent(board)
    return [marks[row * SIDE :][:columns] for row in range(rows)]


def goals_left(counters: Array) -> str:
    goals = zip(GOAL_NAMES, counters[:GOALS], strict=True)
    return ", ".join(f"{name} {left}" for name, left in goals if left) or "nothing"


class Levels(Game[LevelState]):
    """Swap neighbours to meet a level's goals within its limit on moves."""

    name = "levels"
    steps_a_second = 4
    adjustable = ("level",)
    info_fields = ("moves_left",)
    reset_options = ("level",)
    rules: Rules

    def __init__(
        self,
        level: Annotated[
            LevelName | Sequence[LevelName] | None,
            Option("A shipped level's number, a file, or a list to draw from. None generates the levels."),
        ] = None,
        moves: Annotated[
            int | None, Option("The limit on moves. None is each level's own.", 1, MAX_MOVES)
        ] = None,
        max_steps: MaxSteps = None,
    ) -> None:
        # One limit serves every level, so that `reset` may be given another.
        self.max_steps = max_steps or 2 * (moves or MAX_MOVES)
        self.rules = Rules(*_stacked_levels(level), moves or 0, self.max_steps)
        self._level = level
        self.observation_space = spaces.Box(0, np.array([*_LIMITS, sum(_GOAL_LIMITS)]), dtype=np.int16)
        self.action_space = spaces.Discrete(ACTIONS)

    @property
    def level(self) -> Any:
        return self._level

    @level.setter
    def level(self, level: Any) -> None:
        self.rules, self._level = self.read_start({"level": level}), level

    @classmethod
    def is_path(cls, option: str, text: str) -> bool:
        return super().is_path(option, text) and not text.isdecimal()

    def new_state(self, worlds: int) -> LevelState:
        return LevelState(
            new_episodes(worlds),
            observation=np.zeros((worlds, LAYERS * CELLS + COUNTERS), np.int16),
            mask=np.zeros((worlds, ACTIONS), np.int8),
            board=np.zeros((worlds, LAYERS, CELLS), np.int8),
            counters=np.zeros((worlds, COUNTERS), np.int64),
        )

    def read_start(self, options: dict[str, Any]) -> Rules:
        boards, counters = _stacked_levels(options["level"])
        return self.rules._replace(boards=boards, counters=counters)

    def reset(self, state: LevelState, which: Array, start: Rules | None = None) -> None:
        _reset(start or self.rules, state, which)

    def step(self, state: LevelState, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active)

    def position(self, state: LevelState) -> tuple[Array, ...]:
        return (state.observation,)

    def describe(self, state: LevelState) -> str:
        marks = cell_marks(state.board[0])
        width = max(len(mark) for row in marks for mark in row)
        lines = [" ".join(mark.ljust(width) for mark in row) for row in marks]
        lines.append(f"moves left {state.moves_left[0]}; to clear: {goals_left(state.counters[0])}")
        return "".join(line.rstrip() + "\n" for line in lines)

    def action_meanings(self) -> list[str]:
        return [
            f"SWAP ROW {row} COLUMN {column} {way}"
            for way in ("RIGHT", "DOWN")
            for row, column in np.ndindex(SIDE, SIDE)
        ]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """A row's digit and a column's letter name a tile, and an arrow says where it goes."""
        import pygame

        arrows = {pygame.K_UP: (-1, 0), pygame.K_RIGHT: (0, 1), pygame.K_DOWN: (1, 0), pygame.K_LEFT: (0, -1)}
        return {
            (ROW_KEYS[row], COLUMN_KEYS[column], arrow): action_for(
                row * SIDE + column, (row + down) * SIDE + column + right
            )
            for row, column in np.ndindex(SIDE, SIDE)
            for arrow, (down, right) in arrows.items()
            if 0 <= row + down < SIDE and 0 <= column + right < SIDE
        }


LevelsEnv, LevelsVectorEnv = environment_classes(Levels)
