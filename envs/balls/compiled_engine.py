"""The physics as Numba kernels, one world at a time."""

import numpy as np

from pocket_arcade.envs.balls.neighbours import (
    LISTED_BALLS,
    NO_ROOM,
    Discs,
    Neighbours,
    find_contacts,
    new_neighbours,
)
from pocket_arcade.envs.balls.physics import (
    INDEX_BITS,
    INDEX_MASK,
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
from pocket_arcade.envs.jit.kernel import kernel, pinned

DONE, OUT_OF_SUBSTEPS, OUT_OF_ROOM = range(3)
MAX_NEAR_PAIRS = 32_000_000  # twice those of a million balls packed tight


@kernel(inline=True)
def pair_at(pairs: Array, ball: int) -> tuple[float, float]:
    """A position or a velocity. LLVM vectorises a loop over balls only if it sees that a row holds two."""
    return pairs.flat[2 * ball], pairs.flat[2 * ball + 1]


@kernel(inline=True)
def top_speed(velocities: Array) -> float:
    squared = 0  # as its bits, which sort as the number does, since LLVM vectorises only an integer maximum
    for ball in range(len(velocities)):
        vx, vy = pair_at(velocities, ball)
        squared = max(squared, int(np.float64(vx * vx + vy * vy).view(np.int64)))
    return float(np.sqrt(np.int64(squared).view(np.float64)))


@kernel(inline=True)
def bounced(place: float, speed: float, low: float, high: float) -> tuple[float, float]:
    if place < low:
        return 2 * low - place, abs(speed)
    if place > high:
        return 2 * high - place, -abs(speed)
    return place, speed


@kernel(inline=True)
def _move(discs: Discs, box: Box, duration: float) -> None:
    positions, velocities = discs.positions, discs.velocities
    for ball in range(len(discs.radii)):
        radius, vx, vy = discs.radii[ball], velocities[ball, 0], velocities[ball, 1]
        x, vx = bounced(positions[ball, 0] + vx * duration, vx, radius, box.width - radius)
        y, vy = bounced(positions[ball, 1] + vy * duration, vy, radius, box.height - radius)
        positions[ball, 0], positions[ball, 1], velocities[ball, 0], velocities[ball, 1] = x, y, vx, vy


@kernel(inline=True)
def _clamp(discs: Discs, box: Box) -> None:
    positions = discs.positions
    for ball in range(len(discs.radii)):
        radius = discs.radii[ball]
        positions[ball, 0] = min(max(positions[ball, 0], radius), box.width - radius)
        positions[ball, 1] = min(max(positions[ball, 1], radius), box.height - radius)


@kernel(inline=True)
def sort_by_hash(pairs: Array, count: int) -> None:
    """Shell sort: it needs no memory, and there is seldom more than a handful."""
    gap = count
    while gap > 1:
        gap = max(1, (5 * gap - 1) // 11)
        for index in range(gap, count):
            pair, place = pairs[index], index
            while place >= gap and mix(pairs[place - gap]) > mix(pair):
                pairs[place] = pairs[place - gap]
                place -= gap
            pairs[place] = pair


@kernel(inline=True)
def collide(
    positions: Array,
    velocities: Array,
    pair: np.uint64,
    first_radius: float,
    second_radius: float,
    restitution: float,
) -> None:
    first, second = pair >> INDEX_BITS, pair & INDEX_MASK
    dx, dy = positions[second, 0] - positions[first, 0], positions[second, 1] - positions[first, 1]
    distance = np.sqrt(dx * dx + dy * dy)
    overlap = first_radius + second_radius - distance
    if overlap <= 0:  # an earlier contact has pushed them apart
        return
    if distance == 0:
        dx, dy = (mix(pair) & SIDE_MASK) - SIDE_MIDDLE, (mix(pair) >> SIDE_BITS & SIDE_MASK) - SIDE_MIDDLE
        distance = np.sqrt(dx * dx + dy * dy)
    normal = dx / distance, dy / distance
    closing = (velocities[first, 0] - velocities[second, 0]) * normal[0]
    closing += (velocities[first, 1] - velocities[second, 1]) * normal[1]
    rebound = (1 + restitution) * max(closing, 0.0)
    first_mass, second_mass = first_radius * first_radius, second_radius * second_radius
    for ball, signed_mass in ((first, -second_mass), (second, first_mass)):
        share = signed_mass / (first_mass + second_mass)
        for axis in range(2):
            velocities[ball, axis] += rebound * share * normal[axis]
            positions[ball, axis] += overlap * share * normal[axis]


@kernel
def advance_frame(discs: Discs, box: Box, near: Neighbours) -> int:
    """One frame of one world. Unless it returns DONE, the balls are left part of the way through."""
    taken, left, duration = 0, 1.0, 1.0
    while left:
        # A collision can speed a ball up, and then the rest of the frame is split again.
        travel = top_speed(discs.velocities) * duration / (box.substep * discs.smallest)
        if travel > ROUNDING:
            needed = np.ceil(travel * left)
            if (taken + needed) * box.substep > MAX_FRAME_TRAVEL:
                return OUT_OF_SUBSTEPS
            duration, left = duration * left / needed, needed
        _move(discs, box, duration)
        contacts = find_contacts(discs, near)
        if contacts == NO_ROOM:
            return OUT_OF_ROOM
        sort_by_hash(near.contacts, contacts)
        for index in range(contacts):
            pair = near.contacts[index]
            first_radius, second_radius = discs.radii[pair >> INDEX_BITS], discs.radii[pair & INDEX_MASK]
            collide(discs.positions, discs.velocities, pair, first_radius, second_radius, box.restitution)
        _clamp(discs, box)
        taken, left = taken + 1, left - 1
    return DONE


@kernel
def _advance_worlds(
    before: Array, after: Array, radii: Array, extremes: Array, box: Box, near: Neighbours, frames: int
) -> int:
    for world in range(len(radii)):
        for part in range(2):
            source, target = before[part, world], after[part, world]
            for ball in range(len(source)):
                target[ball, 0], target[ball, 1] = source[ball, 0], source[ball, 1]
        if len(radii) > 1:
            near.listed[LISTED_BALLS] = 0  # the list is another world's
        discs = Discs(after[0, world], after[1, world], radii[world], extremes[world, 0], extremes[world, 1])
        for _ in range(frames):
            outcome = advance_frame(discs, box, near)
            if outcome != DONE:
                return outcome
    return DONE


_advance = pinned(_advance_worlds)


class CompiledEngine:
    def __init__(self, radii: Array, box: Box) -> None:
        self._radii, self._box = radii, box
        self._extremes = np.stack([radii.min(axis=1), radii.max(axis=1)], axis=1)
        self._near = new_neighbours(radii.shape[1], 4 * radii.shape[1])

    def advance(self, before: Array, after: Array, frames: int) -> None:
        """Fills `after` from `before`: positions and velocities, as (2, worlds, balls, 2)."""
        while outcome := _advance(before, after, self._radii, self._extremes, self._box, self._near, frames):
            if outcome == OUT_OF_SUBSTEPS:
                raise ValueError(TOO_FAST)
            room = len(self._near.pairs)
            if room >= MAX_NEAR_PAIRS:
                raise ValueError(TOO_CROWDED)
            self._near = new_neighbours(self._radii.shape[1], min(4 * room, MAX_NEAR_PAIRS))
