"""What the two engines agree on. They do the same arithmetic in the same order, so their results are equal.

A substep moves the balls, bounces them off the walls, collides the pairs that overlap, and clamps the balls
inside the box. Pairs collide one after another, since adding up simultaneous impulses would create energy.
Their order is that of `mix(pair)`, where a pair is its two indices packed into 64 bits, the lower on top.
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

# The scene, and the defaults that come from it.
WIDTH, HEIGHT, RADIUS, BALLS = 320.0, 568.0, 5.0, 100
TOUCH = 2 * RADIUS  # between the centres of two balls, or of a ball and the ship
FRAMES_PER_SECOND = 60

Engine: TypeAlias = Literal["compiled", "numpy"]
ENGINES = get_args(Engine)
MAX_BALLS = 1_000_000
MAX_CONTACTS = 5_000_000  # a full box has at most three per ball; only a pile has more
# How far the fastest ball may move, in radii of its world's smallest ball.
SUBSTEP, FINEST_SUBSTEP, MAX_FRAME_TRAVEL = 0.5, 0.001, 32.0
ROUNDING = 1 + 1e-12  # keeps a rounding error from costing a substep

INDEX_BITS = np.uint64(32)
INDEX_MASK = np.uint64(2**32 - 1)

# Balls on one centre part towards a point of a square, read from the low bits of their pair's hash.
SIDE_BITS = np.uint64(16)
SIDE_MASK = np.uint64(2**16 - 1)
SIDE_MIDDLE = (2**16 - 1) / 2  # not a whole number, so the point is never the square's centre

TOO_FAST = f"a ball is too fast: the limit is {MAX_FRAME_TRAVEL:g} times the smallest radius per frame"
TOO_CROWDED = f"the balls are piled up: over {MAX_CONTACTS:,} pairs touch or nearly touch"


class Box(NamedTuple):
    width: float
    height: float
    restitution: float  # between balls; walls are always elastic
    substep: float = SUBSTEP
