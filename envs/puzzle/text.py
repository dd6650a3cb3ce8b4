"""The sliding puzzle in words."""

import re

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import MOVE_LETTERS
from pocket_arcade.envs.text import CELL, GameText, board_with_coordinates, cell_name, cell_number

DIRECTION_NAMES = ("up", "right", "down", "left")
_DIRECTION = re.compile(r"(?i:\b(?:(u)p|(r)ight|(d)own|(l)eft)(?:wards?)?\b)|\b([URDL]+)\b")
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
            f"{self._board(goal)}\n{_TAPS if self.game.tap else _SLIDES}"
        )

    def position(self, observation: Array, mask: Array) -> str:
        legal = np.flatnonzero(mask).tolist()
        names = [
            cell_name(move, self.game.columns) if self.game.tap else DIRECTION_NAMES[move] for move in legal
        ]
        return f"The board:\n{self._board(observation)}\nLegal moves: {', '.join(names)}"

    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        tiles, actions = observation.tolist(), []
        for number, wish in enumerate(self._wishes(answer), 1):
            blank = tiles.index(0)
            reach = self.game.rules.destination[blank].tolist()
            if wish.isalpha():
                action = MOVE_LETTERS.index(wish)
                cell, fault = reach[action], f"the blank cannot go {DIRECTION_NAMES[action]}, off the board"
            else:
                cell, place = self._cell(wish, tiles), "in line with" if self.game.tap else "beside"
                action, fault = (
                    reach.index(cell) if cell in reach else -1,
                    f"{wish} is no tile {place} the blank",
                )
            if action < 0 or cell == blank:
                raise ValueError(
                    f"at move {number}, with the blank in {cell_name(blank, self.game.columns)}, {fault}"
                )
            while blank != cell:
                nearer = int(self.game.rules.toward[cell, blank])
                tiles[blank], tiles[nearer], blank = tiles[nearer], 0, nearer
            actions.append(action)
            if tiles == [*range(1, len(tiles)), 0]:
                break
        return actions

    def _wishes(self, answer: str) -> list[str]:
        """Letters for directions, or else cells and the numbers of tiles."""
        answer = answer.upper() if re.fullmatch(r"[urdl\W]+", answer) else answer
        directions = [letter for groups in _DIRECTION.findall(answer) for letter in "".join(groups).upper()]
        # Bare pairs such as "2, 3" are tiles here, so a cell needs its letters or its brackets.
        cells = re.sub(r"[(\[] *(\d+) *, *(\d+) *[)\]]", r"r\1c\2", answer) if self.game.tap else answer
        cells = re.sub(rf"(?i)(?=r){CELL}", r" r\1c\2 ", cells)
        places = re.findall(r"\br\d{1,3}c\d{1,3}\b|\d{1,9}", cells)
        if self.game.tap and not places:
            raise ValueError("it names no cell, such as r1c2, and no tile's number")
        if directions and not self.game.tap and (places or re.search(r"(?i)\btiles?\b", answer)):
            raise ValueError(
                "it mixes tiles and directions; give either the blank's directions or tile numbers"
            )
        if not (places or directions):
            raise ValueError("it names no move, such as up, and no tile's number")
        return places or directions

    def _cell(self, wish: str, tiles: list[int]) -> int:
        if cell := re.fullmatch(CELL, wish):
            return cell_number(cell[1], cell[2], self.game.rows, self.game.columns)
        if int(wish) not in tiles:
            raise ValueError(f"there is no tile {wish}")
        return tiles.index(int(wish))

    def _board(self, tiles: Array) -> str:
        grid = tiles.reshape(self.game.rows, self.game.columns).tolist()
        return board_with_coordinates([[str(tile or "_") for tile in row] for row in grid])
