"""The NumPy engine. It has a short way through a frame for one small world."""

import math

import numpy as np

from pocket_arcade.envs.balls import compiled_engine
from pocket_arcade.envs.balls.neighbours import Discs
from pocket_arcade.envs.balls.numpy_crowd import Crowd, advance_frame, collide_all, mix_array
from pocket_arcade.envs.balls.physics import INDEX_BITS, INDEX_MASK, MAX_FRAME_TRAVEL, ROUNDING, TOO_FAST, Box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import uncompiled

MAX_SMALL_WORLD = 1500  # balls; beyond it, a grid finds the contacts sooner than a sweep
FEW_CONTACTS = 32  # up to here, a Python loop is quicker than rounds of array operations
SLACK = 1 + 1e-6  # covers the rounding of a distance

_bounced, _collide = uncompiled(compiled_engine.bounced), uncompiled(compiled_engine.collide)


class SmallWorld:
    """Here a NumPy call costs more than its arithmetic. So arrays only find the few balls that touch."""

    def __init__(self, radii: Array, box: Box) -> None:
        self._radii, self._box, balls = radii, box, len(radii)
        self._smallest, self._largest = float(radii.min()), float(radii.max())
        self._low = radii.repeat(2)
        self._high = np.tile([box.width, box.height], balls) - self._low
        self._slots = np.arange(balls)
        self._sorted = np.full(2 * balls, np.inf, np.complex128)  # the second half is far from every ball
        self._sweep_axis = int(box.height > box.width)

    def advance_frame(self, positions: Array, velocities: Array) -> None:
        taken, left, duration = 0, 1.0, 1.0
        while left:
            with np.errstate(over="ignore"):
                squares = velocities * velocities
                top_speed = math.sqrt((squares[:, 0] + squares[:, 1]).max())
            travel = top_speed * duration / (self._box.substep * self._smallest)
            if travel > ROUNDING:
                needed = float(np.ceil(travel * left))
                if (taken + needed) * self._box.substep > MAX_FRAME_TRAVEL:
                    raise ValueError(TOO_FAST)
                duration, left = duration * left / needed, needed
            self._substep(positions, velocities, duration)
            taken, left = taken + 1, left - 1

    def _substep(self, positions: Array, velocities: Array, duration: float) -> None:
        places, speeds, low, high = positions.ravel(), velocities.ravel(), self._low, self._high
        places += speeds * duration
        for i in ((places < low) | (places > high)).nonzero()[0].tolist():
            places[i], speeds[i] = _bounced(places[i], speeds[i], low[i], high[i])
        self._collide_all(positions, velocities)
        np.minimum(np.maximum(places, low), high, out=places)

    def _sweep(self, positions: Array) -> tuple[Array, Array]:
        """Sorts the balls along one axis, and compares each with the `window` balls that follow it.

        Returns the order, and the near pairs as flat indices into (slots between the two, first slot).
        """
        balls, reach = len(positions), 2 * self._largest * SLACK
        along = positions[:, self._sweep_axis]
        order = along.argsort()
        along = along.take(order)
        window = int((along.searchsorted(along + reach) - self._slots).max()) - 1
        if not window:
            return order, order[:0]
        centres, size = self._sorted[:balls], self._sorted.itemsize
        centres[:] = positions.view(np.complex128).take(order)
        following = np.ndarray((window, balls), np.complex128, self._sorted.data, size, (size, size))
        return order, (abs(following - centres) < reach).ravel().nonzero()[0]

    def _collide_all(self, positions: Array, velocities: Array) -> None:
        order, near = self._sweep(positions)
        if len(near) > FEW_CONTACTS:
            collide_all(Crowd(positions, velocities, self._radii, np.array([len(order)])), self._box)
        elif len(near):
            # A memoryview reads and writes single numbers several times as fast as an array.
            discs = Discs(positions.data, velocities.data, self._radii.data, self._smallest, self._largest)  # type: ignore[arg-type]
            pairs = np.array(_overlapping(discs, order.data, near.tolist()), np.uint64)
            for pair in pairs[mix_array(pairs).argsort()] if len(pairs) > 1 else pairs:
                radii = discs.radii[pair >> INDEX_BITS], discs.radii[pair & INDEX_MASK]
                _collide(discs.positions, discs.velocities, pair, *radii, self._box.restitution)


def _overlapping(discs: Discs, order: memoryview, near: list[int]) -> list[int]:
    pairs = []
    for entry in near:
        ahead, slot = divmod(entry, len(order))
        first, second = sorted((order[slot], order[slot + ahead + 1]))
        dx = discs.positions[second, 0] - discs.positions[first, 0]
        dy = discs.positions[second, 1] - discs.positions[first, 1]
        touch = discs.radii[first] + discs.radii[second]
        if dx * dx + dy * dy < touch * touch:
            pairs.append(first << int(INDEX_BITS) | second)
    return pairs


class NumpyEngine:
    def __init__(self, radii: Array, box: Box) -> None:
        self._radii, self._box = radii, box
        self._small = SmallWorld(radii[0], box) if len(radii) == 1 and radii.size <= MAX_SMALL_WORLD else None

    def advance(self, before: Array, after: Array, frames: int) -> None:
        """Fills `after` from `before`: positions and velocities, as (2, worlds, balls, 2)."""
        np.copyto(after, before)
        if self._small is not None:
            for _ in range(frames):
                self._small.advance_frame(after[0, 0], after[1, 0])
            return
        worlds, balls = self._radii.shape
        positions, velocities = after.reshape(2, -1, 2)
        crowd = Crowd(positions, velocities, self._radii.ravel(), np.full(worlds, balls))
        for _ in range(frames):
            advance_frame(crowd, self._box)
