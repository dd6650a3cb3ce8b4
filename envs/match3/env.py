"""Match-3's options and spaces, for the drag game and the swap game.

The observation is flat int16. It starts with the board, row by row from the top: colours count from 0, and
`colors` stands for an empty cell, which only a game without refills has. Then come

- in a drag game: the held cell (rows * columns if none is), the moves left in this drag, and the drags left;
- in the swap game: the swaps left.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import MaxSteps, Option, flag
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array, new_episodes
from pocket_arcade.envs.jit.kernel import pinned
from pocket_arcade.envs.match3 import drags, swaps
from pocket_arcade.envs.match3.boards import LETTERS, LINE_SHAPES, read_board, tile_marks
from pocket_arcade.envs.match3.cascade import MAX_COLORS, MAX_SIDE, MIN_COLORS, MIN_SIDE, make_layout
from pocket_arcade.envs.match3.rules import (
    DIRECTION_NAMES,
    DIRECTIONS,
    Boards,
    DragState,
    Rules,
    SwapState,
    list_neighbours,
)
from pocket_arcade.envs.notation import observation_dtype

DEFAULT_MOVES = 20
MAX_MOVES, MAX_TURNS = 1000, 10_000
OBJECTIVES = ("tiles", "combos")
ROW_KEYS, COLUMN_KEYS = "1234567890-=[];'", "abcdefghijklmnop"
_NO_BOARD = np.zeros(0, np.int16)
_reset_drags, _step_drags = pinned(drags.reset), pinned(drags.step)
_reset_swaps, _step_swaps = pinned(swaps.reset), pinned(swaps.step)


class Match3(Game[Boards]):
    """Coloured tiles clear in runs of three or more. The option `swap` picks `DragGame` or `SwapGame`."""

    name = "match3"
    can_be_won = False
    info_fields = ("score", "tiles", "combos")
    reset_options = ("board",)
    rules: Rules

    moves = 0
    """The most moves in a drag."""

    def __init__(
        self,
        rows: Annotated[int, Option("The board's rows.", MIN_SIDE, MAX_SIDE)] = 10,
        columns: Annotated[int, Option("The board's columns.", MIN_SIDE, MAX_SIDE)] = 6,
        colors: Annotated[int, Option("How many colours of tile there are.", MIN_COLORS, MAX_COLORS)] = 4,
        diagonals: Annotated[bool, Option("Allows diagonal moves or swaps. Runs are never diagonal.")] = True,
        moves: Annotated[
            int | None,
            Option("The most moves in a drag. None is 20. The swap game refuses it.", 1, MAX_MOVES),
        ] = None,
        turns: Annotated[int, Option("The drags or swaps in an episode.", 1, MAX_TURNS)] = 5,
        refill: Annotated[bool, Option("New tiles fill the cleared cells.")] = True,
        reward: Annotated[Literal["tiles", "combos"], Option("What the reward counts.")] = "tiles",
        swap: Annotated[bool, Option("A turn is a swap of two neighbours, in place of a drag.")] = False,
        max_steps: MaxSteps = None,
    ) -> None:
        self.rows, self.columns, self.cells, self.colors = rows, columns, rows * columns, colors
        self.diagonals, self.turns, self.refill, self.reward, self.swap = (
            diagonals,
            turns,
            refill,
            reward,
            swap,
        )
        self._read_moves(moves)
        self.max_steps = max_steps or 2 * turns * (self.moves + 1)
        settings = rows, columns, colors, self.moves, turns, refill, reward == "combos", self.max_steps
        neighbours = list_neighbours(rows, columns, diagonals)
        self.rules = Rules(*settings, make_layout(rows, columns), neighbours, *self._list_swaps())
        sizes = [colors + (not refill)] * self.cells + self._counter_sizes()
        dtype = observation_dtype((self.rows, self.columns), LINE_SHAPES)
        self.observation_space = spaces.MultiDiscrete(sizes, dtype=dtype)
        self.action_space = spaces.Discrete(self._action_count())

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        variant: Any = SwapGame if flag("swap", options.get("swap", False)) else DragGame
        return cast(Self, super(Match3, variant).from_options(options))

    @abstractmethod
    def _read_moves(self, moves: int | None) -> None: ...
    @abstractmethod
    def _list_swaps(self) -> tuple[Array, Array]: ...
    @abstractmethod
    def _counter_sizes(self) -> list[int]: ...
    @abstractmethod
    def _action_count(self) -> int: ...

    @property
    @abstractmethod
    def counter_limits(self) -> dict[str, int]:
        """What the observation's last entries count down, and from where."""

    @abstractmethod
    def exchanged(self, state: Boards, action: int) -> tuple[int, int] | None:
        """The two cells whose tiles a legal action exchanges in the first world, a held one first."""

    def held(self, state: Boards, world: int = 0) -> int | None:
        """The cell of the tile that is being dragged, if one is."""
        return None

    def counters(self, state: Boards) -> dict[str, int]:
        """What is left in the first world, by name."""
        names = self.counter_limits
        return dict(zip(names, state.observation[0, -len(names) :].tolist(), strict=True))

    def new_state(self, worlds: int) -> Boards:
        return SwapState(
            new_episodes(worlds),
            observation=np.zeros(
                (worlds, self.cells + len(self._counter_sizes())), self.observation_space.dtype
            ),
            mask=np.zeros((worlds, self._action_count()), np.int8),
            board=np.zeros((worlds, self.cells), np.int8),
            turns_left=np.zeros(worlds, np.int16),
            score=np.zeros(worlds, np.int64),
            tiles_cleared=np.zeros(worlds, np.int64),
            combos=np.zeros(worlds, np.int64),
        )

    def read_start(self, options: dict[str, Any]) -> Array:
        tiles = read_board(options["board"], (self.rows, self.columns), self.colors).flatten()
        if self.refill and self.colors in tiles:
            raise ValueError(f"the colours are 0 to {self.colors - 1}; empty cells need refill=False")
        return tiles

    def position(self, state: Boards) -> tuple[Array, ...]:
        return (state.observation,)

    def describe(self, state: Boards) -> str:
        grid, held = state.board[0].reshape(self.rows, self.columns), self.held(state)
        marks = tile_marks(grid, self.colors, digits=self.colors > len(LETTERS))
        lines = [
            "".join(f"[{mark}]" if cell == held else f" {mark} " for cell, mark in enumerate(row, first))
            for first, row in zip(range(0, self.cells, self.columns), marks, strict=True)
        ]
        readings = {"score": state.score[0], "combos": state.combos[0], **self.counters(state)}
        lines.append(", ".join(f"{name} {value}" for name, value in readings.items()))
        return "".join(line.rstrip() + "\n" for line in lines)

    def _cell_name(self, cell: int) -> str:
        return "ROW {} COLUMN {}".format(*divmod(cell, self.columns))

    def _cell_keys(self, cell: int) -> tuple[str, str]:
        return ROW_KEYS[cell // self.columns], COLUMN_KEYS[cell % self.columns]

    def _direction(self, cell: int, other: int) -> int:
        return int(self.rules.neighbours[cell].tolist().index(other))


def _arrow_keys(direction: int) -> tuple[int, ...]:
    import pygame

    down, right = DIRECTIONS[direction]
    keys = {
        pygame.K_UP: down < 0,
        pygame.K_DOWN: down > 0,
        pygame.K_LEFT: right < 0,
        pygame.K_RIGHT: right > 0,
    }
    return tuple(key for key, is_held in keys.items() if is_held)


class DragGame(Match3):
    """A turn picks up a tile, and each cell that the tile enters swaps with it."""

    @property
    def counter_limits(self) -> dict[str, int]:
        return {"moves left": self.moves, "drags left": self.turns}

    @property
    def release(self) -> int:
        """The action that lets go of the tile."""
        return self.cells + int(self.rules.neighbours.shape[1])

    def _read_moves(self, moves: int | None) -> None:
        self.moves = moves or DEFAULT_MOVES

    def _list_swaps(self) -> tuple[Array, Array]:
        return np.zeros((0, 2), np.uint8), np.zeros((0, 0), np.uint16)

    def _counter_sizes(self) -> list[int]:
        return [self.cells + 1, self.moves + 1, self.turns + 1]

    def _action_count(self) -> int:
        return self.release + 1

    def new_state(self, worlds: int) -> DragState:
        return DragState(
            **super().new_state(worlds)._asdict(),
            held=np.zeros(worlds, np.int16),
            moves_left=np.zeros(worlds, np.int16),
            route=np.zeros((worlds, self.moves + 1), np.uint8),
        )

    def reset(self, state: Any, which: Array, start: Array | None = None) -> None:
        _reset_drags(self.rules, state, which, _NO_BOARD if start is None else start)

    def step(self, state: Any, actions: Array, active: Array) -> None:
        _step_drags(self.rules, state, actions, active)

    def held(self, state: Any, world: int = 0) -> int | None:
        cell = int(state.held[world])
        return None if cell == self.cells else cell

    def exchanged(self, state: Boards, action: int) -> tuple[int, int] | None:
        held = self.held(state)
        if held is None or action == self.release:
            return None
        return held, int(self.rules.neighbours[held, action - self.cells])

    def move_action(self, cell: int, other: int) -> int:
        """The action that takes the held tile from `cell` to its neighbour."""
        return self.cells + self._direction(cell, other)

    def drag_actions(self, route: list[int]) -> list[int]:
        """The actions of a whole drag along cells, from the pick to the release."""
        moves = list(map(self.move_action, route, route[1:]))
        return [route[0], *moves, *[self.release] * (len(moves) < self.moves)]

    def action_meanings(self) -> list[str]:
        picks = [f"PICK {self._cell_name(cell)}" for cell in range(self.cells)]
        return [*picks, *map(str.upper, DIRECTION_NAMES[: self.release - self.cells]), "RELEASE"]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """A row's digit with a column's letter picks, the arrows move, and the space bar lets go."""
        by_action: list[tuple[str | int, ...]] = [
            *map(self._cell_keys, range(self.cells)),
            *map(_arrow_keys, range(self.release - self.cells)),
            (" ",),
        ]
        return {keys: action for action, keys in enumerate(by_action)}


class SwapGame(Match3):
    """A turn exchanges two neighbours so that they make a run."""

    @property
    def counter_limits(self) -> dict[str, int]:
        return {"swaps left": self.turns}

    def _read_moves(self, moves: int | None) -> None:
        if moves is not None:
            raise ValueError("moves is the length of a drag; the number of swaps is turns")

    def _list_swaps(self) -> tuple[Array, Array]:
        return swaps.list_swaps(self.rows, self.columns, self.diagonals)

    def _counter_sizes(self) -> list[int]:
        return [self.turns + 1]

    def _action_count(self) -> int:
        return len(self.rules.swaps)

    def read_start(self, options: dict[str, Any]) -> Array:
        tiles = super().read_start(options)
        grid = tiles.reshape(self.rows, self.columns)
        for lines in (grid, grid.T):
            if ((lines[2:] == lines[1:-1]) & (lines[2:] == lines[:-2]) & (lines[2:] != self.colors)).any():
                raise ValueError("the swap game cannot start from a board that holds a run")
        trial = self.new_state(1)
        self.reset(trial, np.ones(1, np.bool_), tiles)
        if not trial.mask.any():
            raise ValueError("no swap makes a run on this board")
        return tiles

    def reset(self, state: Any, which: Array, start: Array | None = None) -> None:
        _reset_swaps(self.rules, state, which, _NO_BOARD if start is None else start)

    def step(self, state: Any, actions: Array, active: Array) -> None:
        _step_swaps(self.rules, state, actions, active)

    def exchanged(self, state: Boards, action: int) -> tuple[int, int]:
        cell, other = self.rules.swaps[action].tolist()
        return cell, other

    def action_meanings(self) -> list[str]:
        return [
            f"SWAP {self._cell_name(cell)} {DIRECTION_NAMES[self._direction(cell, other)].upper()}"
            for cell, other in self.rules.swaps.tolist()
        ]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """A row's digit and a column's letter name a tile, and an arrow says where it goes."""
        return {
            (*self._cell_keys(cell), *_arrow_keys(self._direction(cell, other))): action
            for action, pair in enumerate(self.rules.swaps.tolist())
            for cell, other in (pair, pair[::-1])
        }


Match3Env, Match3VectorEnv = environment_classes(Match3)  # type: ignore[type-abstract]
