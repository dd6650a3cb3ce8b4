"""Match-3 in words. A reply is one turn: a whole drag, or a swap."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import LETTERS, tile_marks
from pocket_arcade.envs.match3.env import DragGame, Match3
from pocket_arcade.envs.match3.rules import DIRECTION_NAMES, HELD, MOVES_LEFT, TURNS_LEFT
from pocket_arcade.envs.text import CELL, GameText, board_with_coordinates, cell_name, cell_number

STRAIGHT = 4  # the directions that are not diagonal
# Any other word might change the meaning, so it is refused.
_FILLERS = frozenset(
    """a and at begin blue cell choose dark drag first finally from gem go green heart hold i in it its light
    ll move my one orb path pick red route select start starting step swap take the then tile tiles to will
    with""".split()  # noqa: SIM905
)
_TOKEN = re.compile(
    rf"""(?i:{CELL.replace(" ", "[ ]")})
    | (?P<release>(?i:\b(?:release|let[ ](?:it[ ])?go|drop)\b))
    | (?i:\bpick(?:[ ]it)?[ -]up\b) | \b[{LETTERS}](?=[ ](?:at|in|from|tile)\b) | \([{LETTERS}\d]\)
    | (?P<direction>(?i:\b(?:(?:up|down)[-_]?(?:left|right)|up|down|left|right)(?=(?:wards?)?\b)))(?i:wards?)?
    | (?P<letters>\b[URDL]+\b)
    | [\s,;:.!()\[\]{{}}"'`*/=\u2013\u2014\u2194] | <?-+>? | [>\u2192](?=\W*(?i:r|\d|up|down|left))
    | (?P<other>\w+|.)""",
    re.VERBOSE,
)
# Where diagonal moves exist, these may mean one move or two.
_TWO_READINGS = re.compile(
    r"(?i:\b(?:up|down)[ /](?:left|right)\b(?= *,)|, *(?:up|down)[ /](?:left|right)\b"
    r"|\b(?:left|right)-(?:up|down|left|right)\b|\b(?:up|down)-(?:up|down)\b)|\b(?:[UD][LR]|[LR][UD])\b"
)


class _Wishes(NamedTuple):
    cells: list[int]
    directions: list[int]
    lets_go: bool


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
        grid = observation[: game.cells].reshape(game.rows, game.columns)
        board = board_with_coordinates(tile_marks(grid, game.colors, digits=game.colors > len(LETTERS)))
        if game.swap:
            pairs = game.rules.swaps[mask != 0].tolist()
            legal = ", ".join("-".join(map(self._name, pair)) for pair in pairs)
        else:
            held = int(observation[HELD])
            start = "any tile" if held == game.cells else f"the tile that you hold, at {self._name(held)}"
            legal = f"a route of up to {observation[MOVES_LEFT]} moves from {start}"
        return f"The board:\n{board}\nTurns left: {observation[TURNS_LEFT]}\nLegal moves: {legal}"

    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        if isinstance(self.game, DragGame):
            return self._drag(self.game, answer, observation)
        route = self._route(self._wishes(answer, None), observation)
        if len(route) != 2:
            raise ValueError("it must name exactly one swap, such as r1c2-r1c3")
        action = self.game.rules.swaps.tolist().index(sorted(route))
        if not mask[action]:
            raise ValueError("swapping {} and {} makes no run".format(*map(self._name, route)))
        return [action]

    def _drag(self, game: DragGame, answer: str, observation: Array) -> list[int]:
        held = None if observation[HELD] == game.cells else int(observation[HELD])
        wishes, allowed = self._wishes(answer, held), int(observation[MOVES_LEFT])
        route = self._route(wishes, observation)
        if len(route) == 1 and not wishes.lets_go:
            raise ValueError('it names a tile but no move; to let go at once, add "release"')
        if len(route) - 1 > allowed:
            raise ValueError(f"its route has {len(route) - 1} moves, and the limit is {allowed}")
        moves = list(map(game.move_action, route, route[1:]))
        return [route[0]] * (held is None) + moves + [game.release] * (len(moves) < allowed)

    def _wishes(self, answer: str, held: int | None) -> _Wishes:
        if self.game.diagonals and (unclear := _TWO_READINGS.search(answer)):
            raise ValueError(
                f'"{unclear[0].strip(", ")}" may be one move or two; write a diagonal move as "up-right", '
                "and put commas between moves"
            )
        cells, directions, lets_go = [] if held is None else [held], list[int](), False
        for token in self._tokens(answer):
            if lets_go:
                raise ValueError("it goes on after the release; give one turn at a time")
            if token["release"]:
                lets_go = True
            elif token[1]:
                cell = cell_number(token[1], token[2], self.game.rows, self.game.columns)
                cells += [cell] * (cells != [held] or cell != held or bool(directions))
            elif not cells:
                raise ValueError("it must start with a cell, such as r1c2")
            else:
                directions += self._directions(token)
        if not cells:
            raise ValueError("it names no cell, such as r1c2")
        return _Wishes(cells, directions, lets_go)

    def _tokens(self, answer: str) -> Iterator[re.Match[str]]:
        """The cells, directions and releases."""
        tokens = list(_TOKEN.finditer(answer))
        has_words = any(token["direction"] for token in tokens)
        for token in tokens:
            if token["other"] and token[0].isdigit():
                raise ValueError(f"the number {token[0][:9]} is no cell; write cells as r1c2, and each move")
            if token["other"] and token[0].lower() not in _FILLERS:
                raise ValueError(f'"{token[0][:20]}" is neither a cell nor a direction')
            if token["letters"] and has_words:
                raise ValueError(f'"{token[0][:20]}" may be a colour or a direction; write only words')
            if token[1] or token["release"] or token["direction"] or token["letters"]:
                yield token

    def _directions(self, token: re.Match[str]) -> list[int]:
        if token["letters"]:
            return ["URDL".index(letter) for letter in token[0]]
        name = "-".join(re.findall("up|down|left|right", token[0].lower()))
        if DIRECTION_NAMES.index(name) >= STRAIGHT and not self.game.diagonals:
            raise ValueError(f"{name} is diagonal, which this game forbids; put commas between moves")
        return [DIRECTION_NAMES.index(name)]

    def _route(self, wishes: _Wishes, observation: Array) -> list[int]:
        """The cells on the way. Cells that are named beside directions must agree with them."""
        neighbours, route = self.game.rules.neighbours, wishes.cells[:1]
        for number, wish in enumerate(wishes.directions or wishes.cells[1:], 1):
            here = route[-1]
            cell = int(neighbours[here, wish]) if wishes.directions else wish
            if cell == here or cell not in neighbours[here]:
                fault = (
                    f"{DIRECTION_NAMES[wish]} leads off the board"
                    if wishes.directions
                    else f"{self._name(cell)} is no neighbour"
                )
                raise ValueError(f"at move {number}, from {self._name(here)}, {fault}")
            route.append(cell)
        passed = iter(route)
        if len(wishes.cells) > 1 and not all(cell in passed for cell in wishes.cells):
            raise ValueError("its cells and its directions give different routes")
        if len(empty := np.flatnonzero(observation[route] == self.game.colors)):
            raise ValueError(f"{self._name(route[empty[0]])} is empty")
        return route

    def _name(self, cell: int) -> str:
        return cell_name(cell, self.game.columns)
