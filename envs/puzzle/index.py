"""Small puzzles as tables: a number for each board, and every move, as in Gymnasium's toy-text games.

A board's number counts the blank's cell from the end, and then the order of the tiles. Two orders that
differ in their last two tiles share a number, since exactly one of them can be solved. The goal is 0.
"""

from functools import cache, cached_property
from itertools import permutations
from math import factorial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.observation import Observation
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array, copy_state
from pocket_arcade.envs.jit.kernel import kernel, pinned
from pocket_arcade.envs.puzzle.boards import read_tiles
from pocket_arcade.envs.puzzle.rules import Puzzles, is_solvable
from pocket_arcade.envs.waiting import waiting

if TYPE_CHECKING:
    from pocket_arcade.envs.puzzle.env import Puzzle

MAX_CELLS = 9
Transitions: TypeAlias = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


@pinned
@kernel
def _write_numbers(boards: Array, out: Array) -> None:
    cells = boards.shape[1]
    for world in range(len(out)):
        order, orders, tiles_left, blank = 0, 1, cells - 1, 0
        for cell in range(cells):
            tile = boards[world, cell]
            if tile == 0:
                blank = cell
                continue
            order, orders, tiles_left = order * tiles_left, orders * tiles_left, tiles_left - 1
            for later in range(cell + 1, cells):
                order += 0 < boards[world, later] < tile
        out[world] = ((cells - 1 - blank) * orders + order) // 2


@cache
def _all_boards(rows: int, columns: int) -> Array:
    """[number, cell]."""
    cells = rows * columns
    pairs = np.array(list(permutations(range(1, cells))), np.int16).reshape(-1, 2, cells - 1)
    first, second = (pairs[:, 0, places] for places in np.triu_indices(cells - 1, 1))
    is_odd, boards = (first > second).sum(axis=1) % 2, []
    for blank in reversed(range(cells)):
        needs_odd = not is_solvable(np.insert(pairs[0, 0], blank, 0), columns)
        boards.append(np.insert(pairs[np.arange(len(pairs)), is_odd ^ needs_odd], blank, 0, axis=1))
    return np.concatenate(boards)


class PuzzleIndex(Observation["Puzzle", Puzzles]):
    """One number for each board that can be solved."""

    @classmethod
    def suits(cls, game: "Puzzle") -> bool:
        return game.rows * game.columns <= MAX_CELLS

    def __init__(self, game: "Puzzle") -> None:
        super().__init__(game)
        if not self.suits(game):
            raise ValueError(
                f'observation="index" is for boards of up to {MAX_CELLS} cells, such as rows=2, columns=3; '
                f"a {game.rows}x{game.columns} board has too many states for a table"
            )
        self.space = spaces.Discrete(factorial(game.rows * game.columns) // 2)

    def write(self, state: Puzzles, out: Array) -> None:
        _write_numbers(state.tiles, out)


def _transitions(batch: Batch["Puzzle"]) -> Transitions:
    """The game's own step, from every board."""
    game = batch.game
    boards = _all_boards(game.rows, game.columns)
    actions = range(game.rules.legal.shape[1])
    if Budget.current is not None:
        Budget.current.spend((len(boards) - 1) * len(actions))
    before = game.new_state(len(boards))
    before.tiles[:], before.blank[:] = boards, boards.argmin(axis=1)
    before.manhattan[:] = game.rules.from_home[boards, np.arange(boards.shape[1])].sum(axis=1)
    table: Transitions = {number: {} for number in range(len(boards))}
    for action in actions:
        after = copy_state(before)
        batch.step(after, np.full(len(boards), action, np.int64), before.manhattan > 0)
        after.episodes.terminated[0] = True  # the goal stays as it is, with a reward of 0
        columns = batch.observation_of(after), after.episodes.reward, after.episodes.terminated
        for row, *outcome in zip(table.values(), *(column.tolist() for column in columns), strict=True):
            row[action] = [(1.0, *outcome)]
    return table


class ToyText:
    """What `env.unwrapped` has with `observation="index"`."""

    game: "Puzzle"
    batch: Batch["Puzzle"]
    reset: Any

    def _require_index(self, name: str) -> None:
        if self.game.common.observation != "index":
            raise AttributeError(f'{name} needs an environment that was made with observation="index"')

    @cached_property
    def P(self) -> Transitions:
        """`P[state][action]` is a list with one outcome: (probability, next state, reward, terminated)."""
        self._require_index("P")
        with waiting("Listing every move of every state, for P."):
            return _transitions(self.batch)

    @property
    def s(self) -> Any:
        """The present state. Assigning one starts an episode from it."""
        self._require_index("s")
        if not self.batch.started:
            raise AttributeError("s exists after the first reset()")
        return self.batch.observe_first() if self.batch.worlds == 1 else self.batch.observe()

    @s.setter
    def s(self, state: int) -> None:
        self.reset(options={"board": self.decode(state)})

    def encode(self, board: Any) -> int:
        """The state of a board."""
        self._require_index("encode")
        tiles = read_tiles(board, (self.game.rows, self.game.columns)).reshape(1, -1)
        if not is_solvable(tiles[0], self.game.columns):
            raise ValueError("the board is unsolvable, so it is no state of the game")
        state = self.game.new_state(1)
        state.tiles[:] = tiles
        return int(self.batch.observation_of(state)[0])

    def decode(self, state: int) -> Array:
        """The board of a state, as rows of tiles. The blank is 0."""
        self._require_index("decode")
        boards = _all_boards(self.game.rows, self.game.columns)
        board: Array = boards[whole_number("state", state, 0, len(boards) - 1)]
        return board.reshape(self.game.rows, -1).astype(np.int64)
