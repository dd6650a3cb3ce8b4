"""The compiled physics again, for the dodge game's small box of equal balls. Its results are the same.

A batch visits each world for a few frames only, too few to repay a list of neighbours. So every substep
tries all the pairs, on coarse copies of the positions, of which one instruction takes many.
"""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.balls.compiled_engine import bounced, collide, pair_at, sort_by_hash, top_speed
from pocket_arcade.envs.balls.physics import (
    HEIGHT,
    INDEX_BITS,
    INDEX_MASK,
    RADIUS,
    ROUNDING,
    TOUCH,
    WIDTH,
    Box,
)
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import VECTOR_BITS, load_many
from pocket_arcade.envs.jit.intrinsics import lowest_bit
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.jit.lanes import zero_lanes

# A coarse position counts cells, and fits into a byte. Balls that touch are at most REACH cells apart.
REACH = 4
CELLS_PER_PIXEL = 0.999 * REACH / TOUCH
GROUP = VECTOR_BITS // 8  # the balls in one vector
LOWEST_BYTE = -128
FEW_CONTACTS = 64


class Scratch(NamedTuple):
    highest: Array  # [2 * ball + axis]: how far a centre can go
    columns: Array
    rows: Array
    suspects: Array  # the balls that are near one of a group
    near: Array  # for each suspect, a bit for each ball of the group
    contacts: Array
    unsorted: Array
    hashes: Array


def scratch_for(balls: int) -> Scratch:
    """The calling thread's own, so that threads can step different worlds. Any game can share it."""
    return _scratch(balls, get_ident())


@lru_cache(maxsize=64)
def _scratch(balls: int, thread: int) -> Scratch:
    highest = np.tile([WIDTH - RADIUS, HEIGHT - RADIUS], balls)
    columns, rows = np.zeros((2, balls + GROUP), np.uint8)
    suspects, near = np.empty((2, balls), np.int64)
    contacts = np.empty(balls * balls // 2 + 1, np.uint64)
    unsorted, hashes = np.empty((2, FEW_CONTACTS), np.uint64)
    return Scratch(highest, columns, rows, suspects, near, contacts, unsorted, hashes)


@kernel(inline=True)
def _move(positions: Array, velocities: Array, duration: float, highest: Array) -> None:
    places, speeds, is_outside = positions.flat, velocities.flat, False
    for index in range(positions.size):
        places[index] = place = places[index] + speeds[index] * duration
        is_outside |= (place < RADIUS) | (place > highest[index])
    for index in range(positions.size if is_outside else 0):
        places[index], speeds[index] = bounced(places[index], speeds[index], RADIUS, highest[index])


@kernel(inline=True)
def _find_suspects(balls: int, first: int, columns: Array, rows: Array, suspects: Array, near: Array) -> int:
    """Lists the balls that are near an earlier one of the group from `first` on. Returns how many."""
    # Offsets from -REACH to REACH become the lowest values of a signed byte. All the others wrap above them.
    group_columns = load_many(columns, first, (0,)) + (LOWEST_BYTE + REACH)
    group_rows = load_many(rows, first, (0,)) + (LOWEST_BYTE + REACH)
    found = earlier = 0
    for ball in range(first + 1, balls):
        earlier = earlier << 1 | 1
        offsets = max(group_columns - columns[np.uint64(ball)], group_rows - rows[np.uint64(ball)])
        bits = zero_lanes(offsets > LOWEST_BYTE + 2 * REACH) & earlier
        # Writing every entry and counting only the useful ones saves a branch that cannot be predicted.
        suspects[np.uint64(found)], near[np.uint64(found)] = ball, bits
        found += bits != 0
    return found


@kernel(inline=True)
def _find_contacts(positions: Array, scratch: Scratch) -> int:
    balls, columns, rows, found = len(positions), scratch.columns, scratch.rows, 0
    for ball in range(balls):
        x, y = pair_at(positions, ball)
        columns[ball], rows[ball] = np.int32(x * CELLS_PER_PIXEL), np.int32(y * CELLS_PER_PIXEL)
    for first in range(0, balls, GROUP):
        for index in range(_find_suspects(balls, first, columns, rows, scratch.suspects, scratch.near)):
            ball, bits = scratch.suspects[index], scratch.near[index]
            x, y = pair_at(positions, ball)
            while bits:
                other = first + lowest_bit(bits)
                bits &= bits - 1
                other_x, other_y = pair_at(positions, other)
                scratch.contacts[np.uint64(found)] = np.uint64(other) << INDEX_BITS | np.uint64(ball)
                found += (x - other_x) ** 2 + (y - other_y) ** 2 < TOUCH**2
    return found


@kernel(inline=True)
def _sort_few(contacts: Array, found: int, unsorted: Array, hashes: Array) -> None:
    """A contact's place is the number of smaller hashes, which takes no branch to count."""
    for index in range(found):
        unsorted[index], hashes[index] = contacts[index], mix(contacts[index])
    for index in range(found):
        place = 0
        for other in range(found):
            place += hashes[other] < hashes[index]
        contacts[np.uint64(place)] = unsorted[index]


@kernel(inline=True)
def advance_frame(positions: Array, velocities: Array, box: Box, scratch: Scratch) -> None:
    """No frame can fail: there is room for every pair, and the game's options bound the energy."""
    left, duration, contacts = 1.0, 1.0, scratch.contacts
    while left:
        travel = top_speed(velocities) * duration / (box.substep * RADIUS)
        if travel > ROUNDING:
            needed = np.ceil(travel * left)
            duration, left = duration * left / needed, needed
        _move(positions, velocities, duration, scratch.highest)
        found = _find_contacts(positions, scratch)
        if found > FEW_CONTACTS:
            sort_by_hash(contacts, found)
        elif found > 1:
            _sort_few(contacts, found, scratch.unsorted, scratch.hashes)
        for index in range(found):
            collide(positions, velocities, contacts[index], RADIUS, RADIUS, box.restitution)
        for index in range(found):  # only a collision can push a ball through a wall
            for ball in (contacts[index] >> INDEX_BITS, contacts[index] & INDEX_MASK):
                for axis in range(2):
                    positions[ball, axis] = min(max(positions[ball, axis], RADIUS), scratch.highest[axis])
        left -= 1
