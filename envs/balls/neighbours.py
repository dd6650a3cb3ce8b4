"""The compiled broad phase: a list of the pairs that are near, kept until a ball has strayed too far.

A grid finds the pairs within a margin of touching. No other pair can touch before one of its balls has
moved half that margin, so one list serves several frames, and checking it is all that a substep pays.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.balls.physics import INDEX_BITS, INDEX_MASK, MAX_CONTACTS
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array

MARGIN = 4.0  # in radii of the smallest ball: at the game's speeds a list outlasts a step
SAFE_DRIFT = 0.499 * MARGIN
NO_ROOM = -1
LISTED_BALLS, LISTED_PAIRS = 0, 1


class Discs(NamedTuple):
    """The balls of one world."""

    positions: Array
    velocities: Array
    radii: Array
    smallest: float
    largest: float


class Neighbours(NamedTuple):
    """Scratch space. What it holds changes the speed and never the result."""

    listed: Array  # how many balls the list covers (0 if there is no list), and how many pairs it holds
    anchors: Array  # the positions when it was made
    pairs: Array
    contacts: Array
    buckets: Array  # of each ball
    starts: Array  # each bucket's first slot
    slot_balls: Array
    slot_positions: Array


@kernel(inline=True)
def _table_shape(balls: int) -> tuple[int, int]:
    """The number of buckets, and how many of them lie between a cell and the one below it.

    The grid's rows wind round the table, so its size follows the balls and not the box. Far cells may share
    a bucket, which costs a distance check; the nine cells round a ball never do.
    """
    size = 32
    while size < 2 * balls:
        size *= 2
    return size, int(np.sqrt(size)) | 1


@kernel(allocates=True)
def new_neighbours(balls: int, pairs: int) -> Neighbours:
    size, stride = _table_shape(balls)
    return Neighbours(
        np.zeros(2, np.int64),
        np.empty((balls, 2), np.float64),
        np.empty(pairs, np.uint64),
        np.empty(min(pairs, MAX_CONTACTS), np.uint64),
        np.empty(balls, np.uint32),
        np.empty(size + stride + 2, np.uint32),
        np.empty(2 * balls, np.uint32),
        np.empty((2 * balls, 2), np.float64),
    )


@kernel(inline=True)
def _sort_into_buckets(positions: Array, cell: float, near: Neighbours) -> None:
    """A counting sort. The table's first row is repeated after its end, so that no range of slots wraps."""
    balls, starts = len(positions), near.starts
    size, stride = _table_shape(balls)
    for bucket in range(size):
        starts[bucket] = 0
    per_pixel = 1 / cell
    for ball in range(balls):
        column, row = int(positions[ball, 0] * per_pixel), int(positions[ball, 1] * per_pixel)
        near.buckets[ball] = (row * stride + column) & (size - 1)
        starts[near.buckets[ball]] += 1
    total = 0
    for bucket in range(size):
        total += starts[bucket]
        starts[bucket] = total
    for ball in range(balls):
        starts[near.buckets[ball]] -= 1
        slot = starts[near.buckets[ball]]
        near.slot_balls[slot] = ball
        for axis in range(2):
            near.slot_positions[slot, axis] = near.anchors[ball, axis] = positions[ball, axis]
    for bucket in range(stride + 2):
        starts[size + bucket] = starts[bucket] + balls
    for repeated in range(starts[stride + 1]):
        near.slot_balls[balls + repeated] = near.slot_balls[repeated]
        for axis in range(2):
            near.slot_positions[balls + repeated, axis] = near.slot_positions[repeated, axis]


@kernel
def _list_pairs(discs: Discs, near: Neighbours) -> bool:
    """Makes the list anew. False if it does not fit."""
    balls, margin = len(discs.radii), MARGIN * discs.smallest
    _sort_into_buckets(discs.positions, 2 * discs.largest + margin, near)
    stride = _table_shape(balls)[1]
    starts, room, found = near.starts, len(near.pairs), 0
    near.listed[LISTED_BALLS] = 0
    for slot in range(balls):
        ball = near.slot_balls[slot]
        x, y = near.slot_positions[slot, 0], near.slot_positions[slot, 1]
        bucket, reach = near.buckets[ball], discs.radii[ball] + margin
        # Each pair is met once: in the rest of this cell and the next, or in the three cells below.
        beside = starts[bucket + 2] - slot - 1
        first_below = starts[bucket + stride - 1]
        below = np.int64(starts[bucket + stride + 2]) - first_below
        if found + beside + below > room:
            return False
        for turn in range(beside + below):
            other_slot = np.uint32(turn + (slot + 1 if turn < beside else first_below - beside))
            other = near.slot_balls[other_slot]
            dx, dy = near.slot_positions[other_slot, 0] - x, near.slot_positions[other_slot, 1] - y
            # Writing every pair and counting only the near ones saves a branch that cannot be predicted.
            near.pairs[np.uint64(found)] = np.uint64(min(ball, other)) << INDEX_BITS | max(ball, other)
            found += dx * dx + dy * dy < (reach + discs.radii[other]) ** 2
    near.listed[LISTED_BALLS], near.listed[LISTED_PAIRS] = balls, found
    return True


@kernel(inline=True)
def _is_stale(discs: Discs, near: Neighbours) -> bool:
    if near.listed[LISTED_BALLS] != len(discs.radii):
        return True
    strayed = False
    for ball in range(len(discs.radii)):
        dx = discs.positions[ball, 0] - near.anchors[ball, 0]
        dy = discs.positions[ball, 1] - near.anchors[ball, 1]
        strayed |= dx * dx + dy * dy > (SAFE_DRIFT * discs.smallest) ** 2
    return strayed


@kernel
def find_contacts(discs: Discs, near: Neighbours) -> int:
    """Puts the pairs that overlap into `near.contacts`. Returns how many, or NO_ROOM."""
    if _is_stale(discs, near) and not _list_pairs(discs, near):
        return NO_ROOM
    positions, radii, found = discs.positions, discs.radii, 0
    for index in range(near.listed[LISTED_PAIRS]):
        pair = near.pairs[index]
        first, second = pair >> INDEX_BITS, pair & INDEX_MASK
        dx, dy = positions[second, 0] - positions[first, 0], positions[second, 1] - positions[first, 1]
        squared = dx * dx + dy * dy
        if squared < (2 * discs.largest) ** 2 and squared < (radii[first] + radii[second]) ** 2:
            if found == len(near.contacts):
                return NO_ROOM
            near.contacts[found] = pair
            found += 1
    return found
