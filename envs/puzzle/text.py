"""The sliding puzzle in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import DIRECTIONS
from pocket_arcade.envs.replies import Token, cell_name, cell_number, tokens_in
from pocket_arcade.envs.text import GameText, board_with_coordinates

DIRECTION_NAMES = ("up", "right", "down", "left")
_SLIDES = (
    "A move takes the blank one cell up, right, down or left, and the tile there slides into its old place. "
    "Give one move or several, as directions of the blank or as the numbers of the tiles to slide. "
    "For example: left, left, up"
)
_TAPS = (
    "A move taps a tile in the blank's row or column. That tile and all between slide one cell toward the "
    "blank, which ends in the tapped cell. Give one tap or several, as cells or as the numbers of the tiles. "
    "For example: r1c2, r2c2"
)


class PuzzleText(GameText[Puzzle]):
    idle_reward = -1.0

    def rules(self) -> str:
        goal = np.roll(np.arange(self.game.rows * self.game.columns), -1)
        return (
            "This is a sliding puzzle, and _ is its blank. Reach this goal in as few moves as you can:\n"
            f"{self.board(goal)}\n{_TAPS if self.game.tap else _SLIDES}"
        )

    def position(self, observation: Array, mask: Array) -> str:
        legal = np.flatnonzero(mask).tolist()
        names = [
            cell_name(move, self.game.columns) if self.game.tap else DIRECTION_NAMES[move] for move in legal
        ]
        return f"The board:\n{self.board(observation)}\nLegal moves: {', '.join(names)}"

    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        actions, goal = [], [*range(1, len(observation)), 0]
        for action, tiles in read_moves(answer, observation.tolist(), self.game.columns, self.game.tap):
            actions.append(action)
            if tiles == goal:
                break
        return actions

    def board(self, tiles: Array) -> str:
        grid = tiles.reshape(self.game.rows, self.game.columns).tolist()
        return board_with_coordinates([[str(tile or "_") for tile in row] for row in grid])


def read_moves(answer: str, board: Sequence[int], columns: int, tap: bool) -> Iterator[tuple[int, list[int]]]:
    """Each action that an answer names, with the flat board after it. It needs no environment.

    An unclear answer raises `ValueError` at once, and an illegal move raises it in its turn.
    """
    tiles, rows = list(board), len(board) // columns
    for number, wish in enumerate(_wishes(tokens_in(answer), rows, columns, tap), 1):
        blank = tiles.index(0)
        row, column = divmod(blank, columns)
        if wish.kind == "direction":
            down, right = DIRECTIONS[DIRECTION_NAMES.index(wish.text)]
            is_legal = 0 <= row + down < rows and 0 <= column + right < columns
            cell, fault = blank + down * columns + right, f"the blank cannot go {wish.text}, off the board"
        else:
            cell = cell_number(wish, rows, columns) if wish.numbers[1:] else _cell_of(wish.numbers[0], tiles)
            down, right = cell // columns - row, cell % columns - column
            is_legal = (down == 0) != (right == 0) and (tap or abs(down + right) == 1)
            fault = f"{wish.text} is no tile {'in line with' if tap else 'beside'} the blank"
        if not is_legal:
            raise ValueError(f"at move {number}, with the blank in {cell_name(blank, columns)}, {fault}")
        stride = (cell - blank) // abs(down + right)
        tiles = tiles.copy()
        for emptied in range(blank, cell, stride):
            tiles[emptied], tiles[emptied + stride] = tiles[emptied + stride], 0
        yield cell if tap else DIRECTIONS.index((down, right)), tiles


def _wishes(tokens: list[Token], rows: int, columns: int, tap: bool) -> list[Token]:
    """Tokens of one kind: directions, cells, or the numbers of tiles."""
    words = {token.text for token in tokens if token.kind in ("word", "release")}
    named, wishes = [token for token in tokens if token.kind not in ("word", "release")], []
    for token in named:
        if token.kind in ("direction", "letters"):
            wishes += [Token("direction", name) for steps in token.directions for name in steps.split("-")]
        elif token.kind != "pair":
            wishes.append(token)
        elif len(named) > 1 or (tap and token.numbers[0] <= rows and token.numbers[1] <= columns):
            wishes.append(token._replace(kind="cell"))
        else:  # a list of two tiles, such as [5, 8]
            wishes += [Token("number", str(tile), (tile,)) for tile in token.numbers]
    kinds = {wish.kind for wish in wishes}
    if tap and (not kinds or "direction" in kinds):
        raise ValueError("it must name only cells, such as r1c2, or only the numbers of tiles")
    if not kinds:
        raise ValueError("it names no move, such as up, and no tile's number")
    if "direction" in kinds and (len(kinds) > 1 or words & {"tile", "tiles"}):
        raise ValueError("it mixes tiles and directions; give either the blank's directions or tile numbers")
    if len(kinds) > 1 or ("direction" not in kinds and len(wishes) > 1 and words & {"to", "from", "with"}):
        raise ValueError(
            "it may name one move in two ways; give only the tiles that move, or only their cells"
        )
    return wishes


def _cell_of(tile: int, tiles: list[int]) -> int:
    if tile not in tiles:
        raise ValueError(f"there is no tile {tile}")
    return tiles.index(tile)
