"""What a network sees of a sliding puzzle: where each tile belongs, and the tiles around the blank."""

from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import DIRECTIONS

REACH = 2  # the cells around the blank make a square of 5 by 5
NEARBY_CELLS = (2 * REACH + 1) ** 2
PER_NEARBY_CELL = 5  # how far its tile must go up, right, down and left, and whether it is home
OVERALL = len(DIRECTIONS) + 2  # where the blank came from; Manhattan distance; pairs in conflict
MIRRORED_MOVES = (3, 2, 1, 0)  # about the diagonal, up becomes left and right becomes down


class Layout(NamedTuple):
    rows: int
    columns: int
    row: Array  # [cell]
    column: Array
    mirror: Array  # [cell]: its image in the diagonal, for a square board


@kernel(inline=True)
def _blank(tiles: Array) -> int:
    for cell in range(len(tiles)):
        if tiles[cell] == 0:
            return cell
    return 0


@kernel
def _conflicts(layout: Layout, homes: Array) -> int:
    """Pairs of tiles that are in their home row or column, but in the wrong order."""
    pairs = 0
    for cell, home in enumerate(homes):
        if home >= 0 and layout.row[home] == layout.row[cell]:
            for later in range(cell + 1, (layout.row[cell] + 1) * layout.columns):
                pairs += 0 <= homes[later] < home and layout.row[homes[later]] == layout.row[home]
        if home >= 0 and layout.column[home] == layout.column[cell]:
            for later in range(cell + layout.columns, len(homes), layout.columns):
                pairs += 0 <= homes[later] < home and layout.column[homes[later]] == layout.column[home]
    return pairs


@kernel
def _describe(layout: Layout, homes: Array, blank: int, came_from: int, inputs: Array) -> None:
    row, column, per_cell = layout.row, layout.column, layout.rows + layout.columns
    nearby = len(homes) * per_cell
    overall = nearby + NEARBY_CELLS * PER_NEARBY_CELL
    for cell, home in enumerate(homes):
        if home < 0:
            continue
        inputs[cell * per_cell + row[home]] = 1.0
        inputs[cell * per_cell + layout.rows + column[home]] = 1.0
        down, right = row[home] - row[cell], column[home] - column[cell]
        inputs[overall + 4] += (abs(down) + abs(right)) / len(homes)
        below, beside = row[cell] - row[blank], column[cell] - column[blank]
        if abs(below) <= REACH and abs(beside) <= REACH:
            first = nearby + ((below + REACH) * (2 * REACH + 1) + beside + REACH) * PER_NEARBY_CELL
            for direction, distance in enumerate((-down, right, down, -right)):
                inputs[first + direction] = (distance > 0) * (0.75 + 0.25 * distance)
            inputs[first + 4] = home == cell
    down, right = row[came_from] - row[blank], column[came_from] - column[blank]
    for direction, distance in enumerate((-down, right, down, -right)):
        inputs[overall + direction] = distance > 0
    inputs[overall + 5] = _conflicts(layout, homes) / 2


@kernel
def _encode(
    layout: Layout, boards: Array, previous: Array, mirrored: Array, homes: Array, inputs: Array
) -> None:
    for world, tiles in enumerate(boards):
        blank, came_from = _blank(tiles), _blank(previous[world])
        for cell, tile in enumerate(tiles):
            if mirrored[world]:
                homes[layout.mirror[cell]] = layout.mirror[tile - 1] if tile else -1
            else:
                homes[cell] = tile - 1
        if mirrored[world]:
            blank, came_from = layout.mirror[blank], layout.mirror[came_from]
        _describe(layout, homes, blank, came_from, inputs[world])


class PuzzleFeatures(Features[Puzzle]):
    """A square board is mirrored when the blank is below the diagonal, so there is less to learn."""

    memory = "the blank's last move, so as not to undo it"

    def __init__(self, game: Puzzle) -> None:
        super().__init__(game)
        cells = np.arange(game.rows * game.columns)
        row, column = np.divmod(cells, game.columns)
        square = game.rows == game.columns
        self._layout = Layout(game.rows, game.columns, row, column, column * game.rows + row)
        self._mirrors = square & (row > column)
        self._orders = np.array(
            [np.arange(self.choices), self._layout.mirror if game.tap else MIRRORED_MOVES]
        )
        self.size = len(cells) * (game.rows + game.columns) + NEARBY_CELLS * PER_NEARBY_CELL + OVERALL
        # [blank, where it came from, action]. A second tap along one line could have been part of the first.
        target, blank, before = game.rules.destination[:, None, :], cells[:, None, None], cells[:, None]
        same_line = (row[target] == row[before]) | (column[target] == column[before])
        self._undoes = (same_line if game.tap else target == before) & (blank != before)
        self._undoes &= (game.rules.legal[:, None, :] > self._undoes).any(axis=2, keepdims=True)

    def inputs(self, observations: Array, previous: Array) -> Array:
        inputs = np.zeros((len(observations), self.size), np.float32)
        mirrored = self._mirrors[observations.argmin(axis=1)]
        _encode(self._layout, observations, previous, mirrored, np.zeros_like(self._layout.row), inputs)
        return inputs

    def layout(self) -> dict[str, Any]:
        return super().layout() | {"board": (self.game.rows, self.game.columns), "tap": self.game.tap}

    def narrow(self, observations: Array, previous: Array, masks: Array) -> Array:
        allowed: Array = masks & ~self._undoes[observations.argmin(axis=1), previous.argmin(axis=1)]
        return allowed

    def action_order(self, observations: Array) -> Array:
        order: Array = self._orders[self._mirrors[observations.argmin(axis=1)].view(np.uint8)]
        return order
