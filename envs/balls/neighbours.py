"""The compiled broad phase: a list of the pairs that are near, kept until a ball has strayed too far.

A grid finds the pairs within a margin of touching. No other pair can touch before one of its balls has
moved half that margin, so one list serves several frames, and checking it is all that a substep pays.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.balls.physics import INDEX_BITS, INDEX_MASK, MAX_CONTACTS
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, uncompiled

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
    """Scratch space for one set of radii. What it holds changes the speed and never the result."""

    listed: Array  # how many balls the list covers (0 if there is no list), and how many pairs it holds
    anchors: Array  # the positions when it was made
    pairs: Array
    contacts: Array
    buckets: Array  # of each ball
    starts: Array  # each bucket's first slot
    slot_balls: Array
    slot_discs: Array  # x, y and radius, copied so that the search reads memory in order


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


def new_neighbours(balls: int, pairs: int) -> Neighbours:
    size, stride = uncompiled(_table_shape)(balls)
    return Neighbours(
        np.zeros(2, np.int64),
        np.empty((balls, 2), np.float64),
        np.empty(pairs, np.uint64),
        np.empty(min(pairs, MAX_CONTACTS), np.uint64),
        np.empty(balls, np.uint32),
        np.empty(size + stride + 2, np.uint32),
        np.empty(2 * balls, np.uint32),
        np.empty((2 * balls, 3), np.float64),
    )


@kernel(inline=True)
def _bucket(x: float, y: float, cells_per_pixel: float, size: int, stride: int) -> int:
    return (int(y * cells_per_pixel) * stride + int(x * cells_per_pixel)) & (size - 1)


@kernel(inline=True)
def _sort_into_buckets(discs: Discs, cells_per_pixel: float, near: Neighbours) -> None:
    """A counting sort. The table's first row is repeated after its end, so that no range of slots wraps."""
    positions, balls, starts = discs.positions, len(discs.radii), near.starts
    size, stride = _table_shape(balls)
    for bucket in range(size):
        starts[bucket] = 0
    for ball in range(balls):
        x, y = positions[ball, 0], positions[ball, 1]
        near.anchors[ball, 0], near.anchors[ball, 1] = x, y
        near.buckets[ball] = _bucket(x, y, cells_per_pixel, size, stride)
    for ball in range(balls):
        starts[near.buckets[ball]] += 1
    total = 0
    for bucket in range(size):
        total += starts[bucket]
        starts[bucket] = total
    for ball in range(balls):
        starts[near.buckets[ball]] -= 1
        near.slot_balls[starts[near.buckets[ball]]] = ball
    for bucket in range(stride + 2):
        starts[size + bucket] = starts[bucket] + balls
    for slot in range(starts[stride + 1]):
        near.slot_balls[balls + slot] = near.slot_balls[slot]
    all_alike = discs.smallest == discs.largest  # which saves a cache miss per ball
    for slot in range(balls + starts[stride + 1]):
        ball = near.slot_balls[slot]
        near.slot_discs[slot, 0], near.slot_discs[slot, 1] = positions[ball, 0], positions[ball, 1]
        near.slot_discs[slot, 2] = discs.largest if all_alike else discs.radii[ball]


@kernel(inline=True)
def _pair(one: int, other: int) -> np.uint64:
    return np.uint64(min(one, other)) << INDEX_BITS | np.uint64(max(one, other))


@kernel
def _list_pairs(discs: Discs, near: Neighbours) -> bool:
    """Makes the list anew. False if it does not fit."""
    balls, margin = len(discs.radii), MARGIN * discs.smallest
    cells_per_pixel = 1 / (2 * discs.largest + margin)
    _sort_into_buckets(discs, cells_per_pixel, near)
    size, stride = _table_shape(balls)
    starts, slot_discs, room, found = near.starts, near.slot_discs, len(near.pairs), 0
    near.listed[LISTED_BALLS] = 0
    for slot in range(balls):
        ball = near.slot_balls[slot]
        x, y, reach = slot_discs[slot, 0], slot_discs[slot, 1], slot_discs[slot, 2] + margin
        bucket = _bucket(x, y, cells_per_pixel, size, stride)
        # Each pair is met once: in the rest of this cell and the next, or in the three cells below.
        beside = starts[bucket + 2] - slot - 1
        first_below = starts[bucket + stride - 1]
        below = np.int64(starts[bucket + stride + 2]) - first_below
        if found + beside + below > room:
            return False
        for turn in range(beside + below):
            other = np.uint32(turn + (slot + 1 if turn < beside else first_below - beside))
            dx, dy = slot_discs[other, 0] - x, slot_discs[other, 1] - y
            # Writing every pair and counting only the near ones saves a branch that cannot be predicted.
            near.pairs[np.uint64(found)] = _pair(ball, near.slot_balls[other])
            found += dx * dx + dy * dy < (reach + slot_discs[other, 2]) ** 2
    near.listed[LISTED_BALLS], near.listed[LISTED_PAIRS] = balls, found
    return True


@kernel(inline=True)
def _list_newcomer(discs: Discs, near: Neighbours) -> bool:
    """Adds the pairs of the one ball that the list lacks. False if they may not fit."""
    newcomer, found = near.listed[LISTED_BALLS], near.listed[LISTED_PAIRS]
    if found + newcomer > len(near.pairs):
        return False
    x, y = discs.positions[newcomer, 0], discs.positions[newcomer, 1]
    near.anchors[newcomer, 0], near.anchors[newcomer, 1] = x, y
    reach = discs.radii[newcomer] + MARGIN * discs.smallest
    for ball in range(newcomer):
        dx, dy = near.anchors[ball, 0] - x, near.anchors[ball, 1] - y
        near.pairs[np.uint64(found)] = _pair(ball, newcomer)
        found += dx * dx + dy * dy < (reach + discs.radii[ball]) ** 2
    near.listed[LISTED_BALLS], near.listed[LISTED_PAIRS] = newcomer + 1, found
    return True


@kernel(inline=True)
def _update_list(discs: Discs, near: Neighbours) -> bool:
    balls, listed = len(discs.radii), near.listed[LISTED_BALLS]
    if listed == 0 or not balls - 1 <= listed <= balls:
        return _list_pairs(discs, near)
    strayed = False
    for ball in range(listed):
        dx = discs.positions[ball, 0] - near.anchors[ball, 0]
        dy = discs.positions[ball, 1] - near.anchors[ball, 1]
        strayed |= dx * dx + dy * dy > (SAFE_DRIFT * discs.smallest) ** 2
    if strayed:
        return _list_pairs(discs, near)
    return listed == balls or _list_newcomer(discs, near)


@kernel
def find_contacts(discs: Discs, near: Neighbours) -> int:
    """Puts the pairs that overlap into `near.contacts`. Returns how many, or NO_ROOM."""
    if not _update_list(discs, near):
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
