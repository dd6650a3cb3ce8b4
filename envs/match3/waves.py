"""A turn's cascade taken apart wave by wave, for pictures to follow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import as_int, from_planes
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import Layout, collapse, count_combos, find_runs, pack, refill, unpack
from pocket_arcade.envs.match3.env import Match3


class Wave(NamedTuple):
    cleared: Array  # a flag for each cell
    combos: int
    tiles: Array  # once they have fallen
    drops: Array  # the rows by which each of those fell; new tiles start above the board


@kernel
def play_wave(layout: Layout, colors: int, refills: bool, board: Array, rng: Array, cleared: Array) -> int:
    """Changes the board, flags the cells that cleared, and returns the combos."""
    planes = pack(layout, board, colors)
    runs, down, right = find_runs(layout, planes)
    from_planes((runs, runs & 0, runs & 0, runs & 0), cleared)
    planes = collapse(layout, planes, runs)
    unpack(refill(layout, planes, colors, rng, len(rng) - 1) if refills else planes, colors, board)
    return as_int(count_combos(layout, runs, down, right))


def waves(game: Match3, tiles: Array, rng: Array) -> Iterator[Wave]:
    """The waves that follow a release, with the refills that a copy of the first world's stream gives."""
    board, rng = tiles[: game.cells].astype(np.int8), rng[:1].copy()
    flags, row = np.zeros_like(board), np.arange(game.rows)[:, None]
    while combos := play_wave(game.rules.layout, game.colors, game.refill, board, rng, flags):
        cleared = flags.astype(np.bool_).reshape(game.rows, game.columns)
        gaps = cleared.sum(axis=0)
        drops = np.where(row < gaps, gaps, row - np.argsort(~cleared, axis=0, kind="stable"))
        yield Wave(cleared.ravel(), combos, board.copy(), drops.ravel())
