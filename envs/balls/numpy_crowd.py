"""The physics in vectorised NumPy, over all the balls of all the worlds at once."""

from itertools import count
from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.envs.balls.physics import (
    INDEX_BITS,
    MAX_BALLS,
    MAX_CONTACTS,
    MAX_FRAME_TRAVEL,
    ROUNDING,
    SIDE_BITS,
    SIDE_MASK,
    SIDE_MIDDLE,
    TOO_CROWDED,
    TOO_FAST,
    Box,
)
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import uncompiled

# An entry of the broad phase is one integer: its cell, then its ball, then a bit that marks a guest.
_TAG_BITS = MAX_BALLS.bit_length() + 1
_MAX_CELLS_PER_SIDE = 2**20
_CELL_SLACK = 1 + 1e-6  # covers the rounding of a position into its cell
_MIN_BLOCK = 1024

mix_array: Any = uncompiled(mix)


class Crowd(NamedTuple):
    """The balls of several worlds, laid end to end. Every world has at least one."""

    positions: Array
    velocities: Array
    radii: Array
    counts: Array

    @property
    def firsts(self) -> Array:
        firsts: Array = self.counts.cumsum() - self.counts
        return firsts


def advance_frame(crowd: Crowd, box: Box) -> None:
    """One frame of every world, in place. If it raises, the balls are left part of the way through."""
    worlds = len(crowd.counts)
    limit = box.substep * np.minimum.reduceat(crowd.radii, crowd.firsts)
    left, duration = np.ones(worlds), np.ones(worlds)
    unfinished, balls = crowd, None
    for taken in count():
        # A collision can speed a ball up, and then the rest of its world's frame is split again.
        travel = _top_speeds(unfinished) * duration / limit
        split = travel > ROUNDING
        needed = np.where(split, np.ceil(travel * left), left)
        if (taken + needed.max()) * box.substep > MAX_FRAME_TRAVEL:
            raise ValueError(TOO_FAST)
        duration, left = np.where(split, duration * left / needed, duration), needed - 1
        _substep(unfinished, box, duration)
        if balls is not None:
            crowd.positions[balls], crowd.velocities[balls] = unfinished.positions, unfinished.velocities
        going = left > 0
        if not going.any():
            return
        if not going.all():
            kept = np.flatnonzero(going.repeat(unfinished.counts))
            balls = kept if balls is None else balls[kept]
            positions, velocities, radii = (array.take(balls, axis=0) for array in crowd[:3])
            unfinished = Crowd(positions, velocities, radii, unfinished.counts[going])
            limit, left, duration = limit[going], left[going], duration[going]


def _squared_lengths(vectors: Array) -> Array:
    squares = vectors * vectors
    lengths: Array = squares[:, 0] + squares[:, 1]
    return lengths


def _top_speeds(crowd: Crowd) -> Array:
    with np.errstate(over="ignore"):  # an infinite speed is refused like any other that is too high
        speeds: Array = np.sqrt(np.maximum.reduceat(_squared_lengths(crowd.velocities), crowd.firsts))
    return speeds


def _substep(crowd: Crowd, box: Box, durations: Array) -> None:
    positions, velocities, radii, counts = crowd
    positions += velocities * durations.repeat(2 * counts).reshape(-1, 2)
    bounced = [_bounce(positions[:, axis], velocities[:, axis], radii, box[axis]) for axis in range(2)]
    moved = np.concatenate([*bounced, *collide_all(crowd, box)])  # no other ball can be outside
    for axis in range(2):
        low = radii[moved]
        positions[moved, axis] = np.minimum(np.maximum(positions[moved, axis], low), box[axis] - low)


def collide_all(crowd: Crowd, box: Box) -> tuple[Array, Array]:
    """Collides the pairs that overlap, and returns them."""
    first, second = find_contacts(crowd, box)
    if len(first):
        _collide_in_order(crowd, first, second, box.restitution)
    return first, second


def _bounce(places: Array, speeds: Array, radii: Array, side: float) -> Array:
    """Reflects balls off the two walls of one axis, and returns which."""
    balls = np.flatnonzero((places < radii) | (places > side - radii))
    place, speed, radius = places[balls], abs(speeds[balls]), radii[balls]
    is_low = place < radius
    places[balls] = 2 * np.where(is_low, radius, side - radius) - place
    speeds[balls] = np.where(is_low, speed, -speed)
    return balls


def _sorted_entries(crowd: Crowd, box: Box) -> Array:
    """Each ball twice, in the order of a grid's cells: in its own cell, and as a guest in the one below."""
    worlds, balls = len(crowd.counts), len(crowd.radii)
    finest = max(box.width, box.height) * np.sqrt(worlds) / _MAX_CELLS_PER_SIDE
    cell = max(2 * crowd.radii.max() * _CELL_SLACK, finest)
    # Spare cells keep rows and worlds apart, even where a ball has bounced past the opposite wall.
    columns, rows = int(box.width / cell) + 3, int(box.height / cell) + 3
    places = (crowd.positions * (1 / cell)).astype(np.int64)
    cells = places[:, 1] * columns + places[:, 0]
    if worlds > 1:
        cells += (np.arange(worlds) * (rows * columns)).repeat(crowd.counts)
    entries = np.empty(2 * balls, np.int64)
    np.add(cells << _TAG_BITS, np.arange(0, 2 * balls, 2), out=entries[:balls])
    np.add(entries[:balls], (columns << _TAG_BITS) + 1, out=entries[balls:])
    entries.sort()
    return entries


def find_contacts(crowd: Crowd, box: Box) -> tuple[Array, Array]:
    """The pairs that overlap, the lower index first.

    With guests, two such balls always have entries in one cell or in two that follow each other. So each
    entry is compared with the next, then the next but one, for as long as any is still that near.
    """
    entries = _sorted_entries(crowd, box)
    cells, tags = entries >> _TAG_BITS, entries & (2**_TAG_BITS - 1)
    cells = np.append(cells, cells[-1] + 2)  # ends every search
    slots = np.flatnonzero(cells[1:] - cells[:-1] <= 1)
    firsts, seconds, found, ahead = [slots[:0]], [slots[:0]], 0, 1
    while len(slots):
        tag, other_tag = tags[slots], tags[slots + ahead]
        one, other = tag >> 1, other_tag >> 1
        apart = crowd.positions.take(one, axis=0) - crowd.positions.take(other, axis=0)
        touching = _squared_lengths(apart) < (crowd.radii[one] + crowd.radii[other]) ** 2
        touching &= (tag & other_tag & 1) == 0  # two guests have met at home already
        one, other = one[touching], other[touching]
        firsts.append(np.minimum(one, other))
        seconds.append(np.maximum(one, other))
        found, ahead = found + len(one), ahead + 1
        if found > MAX_CONTACTS:
            raise ValueError(TOO_CROWDED)
        slots = slots.compress(cells[slots + ahead] - cells[slots] <= 1)
    return np.concatenate(firsts), np.concatenate(seconds)


def _collide_in_order(crowd: Crowd, first: Array, second: Array, restitution: float) -> None:
    """Gives the result of colliding pairs one by one, in rounds.

    A contact is ready when it is the earliest one left for both of its balls. Those that are ready share
    no ball, so they can go together.
    """
    starts = crowd.firsts
    offset = starts[starts.searchsorted(first, "right") - 1]
    hashes = mix_array((first - offset).astype(np.uint64) << INDEX_BITS | (second - offset).astype(np.uint64))
    order = hashes.argsort()
    first, second, hashes = first[order], second[order], hashes[order]
    earliest = np.empty(len(crowd.radii), np.int64)
    # A pile needs thousands of rounds; taking it in blocks keeps each from looking at every contact.
    block = max(len(crowd.radii), _MIN_BLOCK)
    for start in range(0, len(order), block):
        waiting = np.arange(start, min(start + block, len(order)))
        while len(waiting):
            one, other = first[waiting], second[waiting]
            earliest[one] = earliest[other] = len(order)
            np.minimum.at(earliest, one, waiting)
            np.minimum.at(earliest, other, waiting)
            ready = (earliest[one] == waiting) & (earliest[other] == waiting)
            _collide(crowd, one[ready], other[ready], hashes[waiting[ready]], restitution)
            waiting = waiting[~ready]


def _collide(crowd: Crowd, first: Array, second: Array, hashes: Array, restitution: float) -> None:
    """Collides pairs that share no ball."""
    positions, velocities, radii, _ = crowd
    apart = positions.take(second, axis=0) - positions.take(first, axis=0)
    distance = np.sqrt(_squared_lengths(apart))
    overlap = np.maximum(radii[first] + radii[second] - distance, 0)  # 0 if an earlier contact parted them
    if not distance.all():
        stacked = distance == 0
        sides = np.stack([hashes[stacked], hashes[stacked] >> SIDE_BITS], axis=1)
        apart[stacked] = (sides & SIDE_MASK) - SIDE_MIDDLE
        distance = np.sqrt(_squared_lengths(apart))
    normal = apart / distance[:, None]
    along = (velocities.take(first, axis=0) - velocities.take(second, axis=0)) * normal
    rebound = (1 + restitution) * np.maximum(along[:, 0] + along[:, 1], 0) * (overlap > 0)
    first_mass, second_mass = radii[first] ** 2, radii[second] ** 2
    for balls, signed_mass in ((first, -second_mass), (second, first_mass)):
        share = signed_mass / (first_mass + second_mass)
        velocities[balls] += (rebound * share)[:, None] * normal
        positions[balls] += (overlap * share)[:, None] * normal
