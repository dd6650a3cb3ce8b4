"""Match-3 in words. A reply is one turn: a whole drag, or a swap."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import LETTERS, tile_marks
from pocket_arcade.envs.match3.env import DragGame, Match3
from pocket_arcade.envs.match3.rules import DIRECTION_NAMES, HELD, MOVES_LEFT, TURNS_LEFT
from pocket_arcade.envs.replies import Token, cell_name, cell_number, tokens_in
from pocket_arcade.envs.text import GameText, board_with_coordinates

_STEPS = dict(
    zip(DIRECTION_NAMES, [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)], strict=True)
)
_BARE_CELL = re.compile(r"(?<![\w(\[])(?<!row )(\d{1,3}) ?, ?(\d{1,3})\b", re.IGNORECASE)
_COLOUR = re.compile(
    rf"\b[{LETTERS}YK](?= (?:at|in|from|tile)\b)|\([{LETTERS}YK\d][-|*]?~*\)"
)  # a level's too
# Where diagonal moves exist, these may mean one move or two.
_TWO_READINGS = re.compile(
    r"(?i:\b(?:up|down) (?:left|right)\b(?= ?,)|, ?(?:up|down) (?:left|right)\b"
    r"|\b(?:left|right)-(?:up|down|left|right)\b|\b(?:up|down)-(?:up|down)\b)|\b(?i:[UD][LR]|[LR][UD])\b"
)


class Route(NamedTuple):
    cells: list[int]  # the first is the one that is picked up
    lets_go: bool  # the answer says so


class Match3Text(GameText[Match3]):
    def rules(self) -> str:
        game = self.game
        ways = ", ".join(DIRECTION_NAMES[: game.rules.neighbours.shape[1]])
        if game.swap:
            turn = (
                f"A turn swaps two neighbouring tiles ({ways}), and must make a run. "
                "Give one swap, as two cells or as a cell and a direction. For example: r1c2-r1c3"
            )
        else:
            turn = (
                f"A turn picks up a tile and drags it for up to {game.moves} moves ({ways}). Each tile that "
                "it meets takes its old place. Runs clear only when you let go, at the end of the route. "
                "Give one whole route, as a cell and then directions, or as every cell on the way. "
                "For example: r1c2, down, down, right"
            )
        gaps = "random tiles fill the gaps" if game.refill else "a cell that stays empty (.) cannot be used"
        paid = "combo (cleared tiles of one colour that touch)" if game.rules.rewards_combos else "tile"
        return (
            "This is a match-3 game, and each mark is a tile's colour. Three or more of one colour in a row "
            f"or a column are a run. Runs clear, the tiles above fall, and {gaps}. This repeats until no run "
            f"is left. You earn 1 for each cleared {paid}, so earn as much as you can.\n{turn}"
        )

    def position(self, observation: Array, mask: Array) -> str:
        game = self.game
        board = self.board(observation[: game.cells].reshape(game.rows, game.columns))
        if game.swap:
            pairs = game.rules.swaps[mask != 0].tolist()
            legal = ", ".join("-".join(map(self._name, pair)) for pair in pairs)
        else:
            held = int(observation[HELD])
            start = "any tile" if held == game.cells else f"the tile that you hold, at {self._name(held)}"
            legal = f"a route of up to {observation[MOVES_LEFT]} moves from {start}"
        return f"The board:\n{board}\nTurns left: {observation[TURNS_LEFT]}\nLegal moves: {legal}"

    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        game = self.game
        held = int(observation[HELD]) if not game.swap and observation[HELD] < game.cells else None
        route, lets_go = read_route(answer, game.rows, game.columns, game.diagonals, held)
        for cell in route:
            if observation[cell] == game.colors:
                raise ValueError(f"{self._name(cell)} is empty")
        if not isinstance(game, DragGame):
            return [self._swap(route, mask)]
        if len(route) == 1 and not lets_go:
            raise ValueError('it names a tile but no move; to let go at once, add "release"')
        if len(route) - 1 > (allowed := int(observation[MOVES_LEFT])):
            raise ValueError(f"its route has {len(route) - 1} moves, and the limit is {allowed}")
        moves = list(map(game.move_action, route, route[1:]))
        return [route[0]] * (held is None) + moves + [game.release] * (len(moves) < allowed)

    def board(self, grid: Array) -> str:
        return board_with_coordinates(self.marks(grid))

    def marks(self, grid: Array) -> list[list[str]]:
        return tile_marks(grid, self.game.colors, digits=self.game.colors > len(LETTERS))

    def _swap(self, route: list[int], mask: Array) -> int:
        if len(route) != 2:
            raise ValueError("it must name exactly one swap, such as r1c2-r1c3")
        action: int = self.game.rules.swaps.tolist().index(sorted(route))
        if not mask[action]:
            raise ValueError("swapping {} and {} makes no run".format(*map(self._name, route)))
        return action

    def _name(self, cell: int) -> str:
        return cell_name(cell, self.game.columns)


def read_route(answer: str, rows: int, columns: int, diagonals: bool, held: int | None = None) -> Route:
    """The cells on the way of a drag or a swap, or `ValueError` with the reason. It needs no environment."""
    if diagonals and (unclear := _TWO_READINGS.search(answer)):
        raise ValueError(
            f'"{unclear[0].strip(", ")}" may be one move or two; write a diagonal move as "up-right", '
            "and put commas between moves"
        )
    tokens = tokens_in(_BARE_CELL.sub(r"r\1c\2", _COLOUR.sub("", answer)))
    _require_one_turn(tokens := [token for token in tokens if token.kind != "word"])
    cells, directions = [] if held is None else [held], list[str]()
    for token in tokens:
        if token.numbers:
            cell = cell_number(token, rows, columns)
            cells += [cell] * (cells != [held] or cell != held or bool(directions))
        elif cells:
            directions += token.directions
        else:
            raise ValueError("it must start with a cell, such as r1c2")
    if not cells:
        raise ValueError("it names no cell, such as r1c2")
    route = _walk(cells[0], directions or cells[1:], rows, columns, diagonals)
    passed = iter(route)  # cells that are named beside directions must agree with them
    if not all(cell in passed for cell in cells):
        raise ValueError("its cells and its directions give different routes")
    return Route(route, lets_go=any(token.kind == "release" for token in tokens))


def _require_one_turn(tokens: list[Token]) -> None:
    kinds = {token.kind: token.text for token in tokens}
    if "number" in kinds:
        raise ValueError(f"the number {kinds['number']} is no cell; write cells as r1c2, and each move")
    if "letters" in kinds and "direction" in kinds:
        raise ValueError(f'"{kinds["letters"][:20]}" may be a colour or a direction; write only words')
    if any(token.kind == "release" for token in tokens[:-1]):
        raise ValueError("it goes on after the release; give one turn at a time")


def _walk(start: int, wishes: Sequence[str | int], rows: int, columns: int, diagonals: bool) -> list[int]:
    """Each wish is a direction or the next cell."""
    route, steps = [start], list(_STEPS.values())[: 8 if diagonals else 4]
    for number, wish in enumerate(wishes, 1):
        row, column = divmod(route[-1], columns)
        if isinstance(wish, str):
            down, right = _STEPS[wish]
            is_allowed = (down, right) in steps
            fault = (
                f"{wish} leads off the board"
                if is_allowed
                else f"{wish} is diagonal, which this game forbids"
            )
        else:
            down, right = wish // columns - row, wish % columns - column
            fault = f"{cell_name(wish, columns)} is no neighbour"
        if (down, right) not in steps or not (0 <= row + down < rows and 0 <= column + right < columns):
            raise ValueError(f"at move {number}, from {cell_name(route[-1], columns)}, {fault}")
        route.append(route[-1] + down * columns + right)
    return route
