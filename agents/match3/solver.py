"""The route solver."""

from collections.abc import Callable
from itertools import pairwise
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.match3.beam import Beam, Problem
from pocket_arcade.agents.match3.weights import fitted_factors
from pocket_arcade.envs.core.options import choice, flag, real_number, whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import read_board
from pocket_arcade.envs.match3.cascade import MAX_COLORS, make_layout
from pocket_arcade.envs.match3.env import MAX_MOVES, OBJECTIVES
from pocket_arcade.envs.match3.waves import play_wave

NODES_PER_MOVE, MOST_NODES_PER_MOVE = 300_000, 9_000_000
MOST_KEPT_ROUTES = 100_000_000  # over all the lengths of one timed search; each takes 5 bytes
MAX_SECONDS = 86_400
GROWTH = 16  # from one timed search's beam to the next one's
JITTER = 0.15  # how much the weights vary once the beam can grow no more
SHORTEST_ENDING = 12  # moves; a wide beam has already tried nearly every shorter one


class Solution(NamedTuple):
    """A drag, and what it clears."""

    path: list[tuple[int, int]]  # (row, column) from the top left, the picked cell first
    combos: int  # this and `tiles` include cascades, but no refills
    tiles: int

    @property
    def moves(self) -> int:
        return len(self.path) - 1


def solve(
    board: Any,
    *,
    objective: str = "combos",
    max_moves: int = 100,
    diagonals: bool = False,
    beam: int | None = None,
    seconds: float | None = None,
) -> Solution:
    """The drag that clears the most "combos" or "tiles" that the search can find, in as few moves.

    `board` is text as players paste it, or rows of colours from 0 to 9. A wider `beam` finds shorter routes
    and takes longer; the default is 100,000 for up to 64 cells and four directions. With `seconds` it
    searches again and again for that long, with ever wider beams up to `beam`, and returns the best route.
    """
    grid = read_board(board)
    present, tiles = np.unique(np.append(grid, MAX_COLORS), return_inverse=True)  # unused colours cost time
    problem = Problem(
        tiles[:-1].reshape(grid.shape),
        len(present) - 1,
        by_combos=choice("objective", objective, OBJECTIVES) == "combos",
        diagonals=flag("diagonals", diagonals),
        max_moves=whole_number("max_moves", max_moves, 0, MAX_MOVES),
    )
    usual, widest = problem.width_for(NODES_PER_MOVE), problem.width_for(MOST_NODES_PER_MOVE)
    beam = None if beam is None else whole_number("beam", beam, 1, widest)
    if seconds is None:
        found = _search(Beam(problem, beam or usual), lambda _: beam or usual)
    else:
        found = _search_for(problem, real_number("seconds", seconds, 0, MAX_SECONDS), usual, beam or widest)
    return replayed(grid, found.route)


class _Found(NamedTuple):
    route: list[int]
    gain: int
    lengths: int  # that the search went through
    is_proven: bool


def _search(beam: Beam, next_width: Callable[[Beam], int]) -> _Found:
    """Goes on until a route clears the most that any could, or the width is 0."""
    while beam.best.gain < beam.most and not beam.is_spent and (width := next_width(beam)):
        beam.advance(width)
    is_proven = beam.is_exhaustive and (beam.best.gain == beam.most or beam.is_spent)
    return _Found(beam.route(beam.best.moves, beam.best.place), beam.best.gain, beam.moves + 1, is_proven)


class _Pace:
    """Keeps a search to a deadline. It narrows the beam if the lengths still to come would take too long."""

    def __init__(self, deadline: float, width: int, lengths: int, seconds_per_route: float) -> None:
        self._deadline, self._width, self._lengths = deadline, width, lengths
        self.seconds_per_route, self._latest = seconds_per_route, perf_counter()

    def next_width(self, beam: Beam) -> int:
        now, before = perf_counter(), self._latest
        if 2 * beam.size > self._width:
            self.seconds_per_route += ((now - before) / beam.size - self.seconds_per_route) / 4
        self._latest, routes_left = now, (self._deadline - now) / self.seconds_per_route
        if beam.moves >= 0 and routes_left < beam.size / 2:  # judging their moves is half of the cost
            return 0
        return max(1, min(self._width, int(routes_left / max(self._lengths - beam.moves - 1, 1))))


def _search_for(problem: Problem, seconds: float, usual: int, widest: int) -> _Found:
    """The first search is tiny and always ends. The third is the default one, if there is time for it."""
    _search(Beam(problem._replace(max_moves=0), 1), lambda _: 1)  # loading kernels is no part of the time
    started, width = perf_counter(), min(max(1, usual // GROWTH**2), widest)
    deadline, rng = started + seconds, np.random.default_rng(0)
    best = latest = _search(Beam(problem, width), lambda _: width)
    seconds_per_route = max(perf_counter() - started, 1e-6) / (width * best.lengths)
    planned, is_widest = [min(max(1, usual // GROWTH), widest), min(usual, widest)], False
    while not latest.is_proven and (left := deadline - perf_counter()) > 0:
        lengths = best.lengths
        if best.gain == problem.most:
            if len(best.route) == 1:
                break
            lengths = len(best.route) - 1
            problem = problem._replace(max_moves=lengths - 1)
        limit, affordable = min(widest, MOST_KEPT_ROUTES // lengths), int(left / seconds_per_route / lengths)
        wanted = planned.pop(0) if planned else limit
        factors, earlier, width = fitted_factors(problem.by_combos), width, max(1, min(wanted, affordable))
        opening: list[int] = []
        if is_widest := is_widest or width < 2 * earlier:
            factors = np.rint(factors * rng.normal(1, JITTER, (len(factors), 1))).astype(np.int64)
            opening = best.route[: rng.integers(max(1, len(best.route) - SHORTEST_ENDING))]
            width = min(width, max(2 * usual, affordable // GROWTH))  # leaves time for many tries
        pace = _Pace(deadline, width, lengths - len(opening), seconds_per_route)
        latest = _search(Beam(_after(problem, opening), width, factors), pace.next_width)
        seconds_per_route = pace.seconds_per_route
        if opening:
            latest = _Found(
                opening[:-1] + latest.route, latest.gain, latest.lengths + len(opening) - 1, False
            )
        best = max(best, latest, key=lambda found: (found.gain, -len(found.route)))
    return best


def _after(problem: Problem, opening: list[int]) -> Problem:
    """What is left to search for, once the first cells of the route are fixed."""
    if not opening:
        return problem
    tiles, moves_left = _dragged(problem.tiles, opening), problem.max_moves - len(opening) + 1
    return problem._replace(tiles=tiles, held=opening[-1], max_moves=moves_left)


def _dragged(grid: Array, route: list[int]) -> Array:
    board = grid.flatten()
    for cell, entered in pairwise(route):
        board[cell], board[entered] = board[entered], board[cell]
    return board.reshape(grid.shape)


def replayed(grid: Array, route: list[int]) -> Solution:
    """Scores a route by the game's own rules."""
    board, no_stream = _dragged(grid, route).astype(np.int8).ravel(), np.zeros(1, np.uint64)
    layout, cleared, combos = make_layout(*grid.shape), np.zeros_like(board), 0
    while wave_combos := play_wave(layout, MAX_COLORS, False, board, no_stream, cleared):
        combos += wave_combos
    tiles = np.count_nonzero(board == MAX_COLORS) - np.count_nonzero(grid == MAX_COLORS)
    return Solution([divmod(cell, grid.shape[1]) for cell in route], combos, int(tiles))
