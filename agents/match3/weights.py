"""What each feature adds to a board's promise. tools/fit_match3_weights.py fits the numbers."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array

WEIGHTS_FILE = Path(__file__).with_name("route_weights.json")
URGENT_MOVES = 24


class Weights(NamedTuple):
    """A loose tile lies in no run. An unfinished colour has three tiles or more after the cascade."""

    # Of what a release would clear:
    combo: int
    first_wave_combo: int
    tile: int
    # Of the board as it stands:
    held_in_run: int  # the next move is likely to break that run
    held_on_edge: int
    held_shut_in: int  # every next move would break a run
    loose: int
    loose_near_held: int
    loose_on_side: int  # edges and corners are the hardest places to come back to
    loose_on_top: int
    loose_on_bottom: int
    loose_in_corner: int
    loose_stacked: int  # loose tiles that lie together can be sorted without breaking runs
    loose_square: int
    loose_pair_in_row: int
    loose_pair_in_column: int
    loose_touching_run: int  # of its own colour, which may swallow it
    # Of each unfinished colour:
    color: int
    triple: int
    spare: int  # the tiles that its triples leave over
    span: int  # see `judge._span`
    any_span: int
    wide_span: int  # what is over the span of runs along rows
    thin_end: int  # the lines between columns that part one or two tiles from the rest
    held_color: int
    held_span: int
    held_has_spare: int
    # Of all the unfinished tiles:
    spread: int  # the columns from the first to the last
    held_in_spread: int
    paired: int  # next to one of their colour
    pair_in_column: int
    gap_in_row: int  # two of one colour with one cell between them
    diagonal: int  # corner to corner with one of their colour


class Situation(NamedTuple):
    """Each weight is a sum over these numbers, from 0 to 1, each times a fitted factor."""

    always: float
    progress: float  # the share of the maximum that the beam's routes clear
    tightness: float  # 1 where every tile must clear
    dominance: float  # 1 where half of the tiles have one colour
    urgency: float  # 0 while many moves are left, and 1 at the last


def urgency(moves_left: int) -> float:
    return max(0, 1 - moves_left / URGENT_MOVES)


@cache
def fitted_factors(by_combos: bool) -> Array:
    """[weight, part of the situation]"""
    table = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["combos" if by_combos else "tiles"]
    return np.array([table[name] for name in Weights._fields], np.int64)


def weights_in(situation: Situation, factors: Array) -> Weights:
    """In whole numbers throughout, so that every computer finds the same routes."""
    weights = factors @ [round(64 * part) for part in situation] >> 6
    narrow: Array = weights.astype(np.int32)  # a little quicker for vectors to multiply by
    return Weights(*narrow)
