"""Short solutions without a proof: one beam search by default, and wider ones while there is time."""

import math

import numpy as np

from pocket_arcade.agents.puzzle.approximate.estimate import load_estimate, side_for
from pocket_arcade.agents.puzzle.approximate.learned_beam import LearnedBeam
from pocket_arcade.agents.puzzle.approximate.peeling import Peeler, is_small
from pocket_arcade.agents.puzzle.exact.ida_star import Deepening
from pocket_arcade.agents.puzzle.exact.tables import load_tables
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, CornerGoal, read_goal
from pocket_arcade.agents.puzzle.incumbent import Incumbent
from pocket_arcade.agents.puzzle.moves import Shape, boards_along, shortened
from pocket_arcade.envs.core.state import Array

QUICK_WIDTH, DEFAULT_WIDTH, MAX_WIDTH = 200, 4000, 400_000
PEEL_SHARE, MAX_PEEL_WIDTH = 0.75, 12_000  # of the width; peeling cannot be interrupted, so it stays short
MAX_KEPT = 100_000_000  # nodes of four bytes, over all of a beam's steps
MAX_CORNER_NODES = 50_000_000  # a second or two; few corners are harder, and a beam finishes those
NARROW_SIDE = 2  # the estimate has not learned such boards, which are peeled down to 16 cells
_KEPT_PER_CALL = 200_000


def shorten(best: Incumbent, seconds: float) -> None:
    """Searches for about so long, or until the answer is proved. It always finds one."""
    until, rng = best.elapsed + seconds, np.random.default_rng(0)
    width, cut, widest = QUICK_WIDTH, 0, 0
    while True:
        started, steps = best.elapsed, best.length - cut
        search(best, width, until, cut)
        widest, steps = max(widest, width * (cut == 0)), min(steps, best.length - cut)
        if best.proved or best.elapsed >= until:
            return
        # The boards that a beam could still keep, at this one's speed. `search` narrows it if that is less.
        affordable = width * steps * (until - best.elapsed) / max(best.elapsed - started, 1e-6)
        width, cut = int(min(affordable / best.length, MAX_WIDTH)), 0
        if widest < DEFAULT_WIDTH <= width:
            width = DEFAULT_WIDTH
        elif width < 2 * widest:  # then a fresh start from part way along has the better chance
            cut = int(rng.integers(1 + int(best.length) // 2))
            width = int(np.clip(affordable / (best.length - cut), QUICK_WIDTH, MAX_WIDTH))


def search(best: Incumbent, width: int, until: float = math.inf, cut: int = 0) -> None:
    """One search, from `cut` steps along the best path. It narrows so as to end when `until` has elapsed."""
    start = (best.path or [])[:cut]
    board = boards_along(best.board, start)[-1].reshape(best.board.shape) if cut else best.board
    corner = CornerGoal(best.goal)
    peeler = Peeler(corner.board(board), best.tap, min(math.ceil(PEEL_SHARE * width), MAX_PEEL_WIDTH))

    def side_of(shape: Shape) -> int | None:
        return side_for(shape, best.tap) if min(shape) > NARROW_SIDE else None

    def is_enough(shape: Shape) -> bool:
        return is_small(shape) or side_of(shape) is not None

    while not is_enough(peeler.corner.shape):
        peeler.peel(is_enough)
        best.report(peeler.nodes)
    rest, side = peeler.remainder(), side_of(peeler.corner.shape)
    if side is None:
        was_tried = cut == 0 and is_small(board.shape)  # by the search for a proof
        path = None if best.tap or was_tried else _exact_path(best, rest, until)
    else:
        steps = min(best.length - cut - len(peeler.path), 2 * side**3)
        path = _learned_path(best, rest, side, width, max(int(steps), 1), until)
    is_given_up = path is None and side is not None and best.path is not None
    if path is not None:
        peeler.follow(peeler.corner.ravel()[path].tolist())
    elif not is_given_up:
        peeler.finish()
    best.nodes += peeler.nodes
    if not is_given_up:
        best.offer(shortened(best.board, start + corner.path(peeler.path, best.tap), best.tap))


def get_ready(best: Incumbent) -> None:
    """Loads what a search of this shape may need."""
    search(best, QUICK_WIDTH)
    boards_along(best.board, [])


def _exact_path(best: Incumbent, board: Array, until: float) -> list[int] | None:
    """None if IDA* takes too long."""
    goal = read_goal(BLANK_LAST, board.shape)
    tables = load_tables(goal.standard_shape, "small", goal.blank)
    exact = Deepening(tables, goal.standard(board.reshape(1, -1)))
    while not (solved := exact.advance()) and exact.nodes < MAX_CORNER_NODES and best.elapsed < until:
        best.report(exact.nodes)
    best.nodes += exact.nodes
    return goal.cells[exact.path].tolist() if solved else None


def _learned_path(
    best: Incumbent, board: Array, side: int, width: int, steps: int, until: float
) -> list[int] | None:
    """None if the beam does not reach the goal in so many steps."""
    width = min(width, MAX_KEPT // steps)
    beam = LearnedBeam(load_estimate(side, best.tap), board, best.tap, width, steps, width * steps)
    started, now = best.elapsed, width
    while not beam.advance(now, max(_KEPT_PER_CALL // width, 1)):
        best.report(beam.nodes)
        if best.path is not None and beam.kept > _KEPT_PER_CALL:
            affordable = beam.kept * (until - best.elapsed) / max(best.elapsed - started, 1e-6)
            now = int(np.clip(affordable / (steps - beam.depth), QUICK_WIDTH, width))
    best.nodes += beam.nodes
    return beam.path() if beam.arrived else None
