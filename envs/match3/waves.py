"""A turn's cascade taken apart wave by wave, for pictures to follow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import collapse, count_combos, find_runs, unpack
from pocket_arcade.envs.match3.env import Match3


class Wave(NamedTuple):
    cleared: Array  # a flag for each cell
    combos: int
    tiles: Array  # once they have fallen
    drops: Array  # the rows by which each of those fell; new tiles start above the board


def waves(game: Match3, tiles: Array, rng: Array) -> Iterator[Wave]:
    """The waves that follow a release, with the refills that a copy of the first world's stream gives."""
    board, rng = game.packed(tiles), rng.copy()
    runs, row = np.zeros_like(board), np.arange(game.rows)[:, None]
    while find_runs(board, runs):
        combos = count_combos(board, runs)
        collapse(board, runs, game.rows, game.colors * game.refill, rng, 0)
        fallen, in_runs = np.zeros((2, game.cells), np.int16)
        unpack(board, game.rows, game.colors, fallen)
        unpack(runs, game.rows, game.colors, in_runs)
        cleared = (in_runs != game.colors).reshape(game.rows, game.columns)
        gaps = cleared.sum(axis=0)
        drops = np.where(row < gaps, gaps, row - np.argsort(~cleared, axis=0, kind="stable"))
        yield Wave(cleared.ravel(), combos, fallen, drops.ravel())
