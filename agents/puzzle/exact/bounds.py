"""Lower bounds that need no tables."""

import numpy as np

from pocket_arcade.agents.puzzle.exact.textbook import Problem
from pocket_arcade.envs.core.state import Array


def lower_bound(board: Array, goal: Array, tap: bool) -> int:
    """No solution of this (rows, columns) board has fewer moves, or taps."""
    if not tap:
        start, end = (tuple(tiles.ravel().tolist()) for tiles in (board, goal))
        return Problem(start, end, board.shape[1], lambda nodes: None).linear_conflict(start)
    places, homes = (np.divmod(tiles.ravel().argsort()[1:], board.shape[1]) for tiles in (board, goal))
    apart = abs(np.subtract(places, homes))  # [axis, tile]
    # A tap moves each tile of one line by one cell, and a shortest solution changes axis at every tap.
    taps = np.maximum(np.ceil(apart.sum(axis=1) / np.subtract(board.shape, 1)), apart.max(axis=1))
    return int(max(taps.sum(), 2 * taps.max() - 1))
