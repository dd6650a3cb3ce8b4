"""`World`: the physics for callers, with everything checked before an engine sees it."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pocket_arcade.envs.balls.compiled_engine import CompiledEngine
from pocket_arcade.envs.balls.numpy_engine import NumpyEngine
from pocket_arcade.envs.balls.physics import (
    ENGINES,
    FINEST_SUBSTEP,
    HEIGHT,
    MAX_BALLS,
    RADIUS,
    ROUNDING,
    SUBSTEP,
    WIDTH,
    Box,
)
from pocket_arcade.envs.core.options import MAX_STEPS, choice, real_number, whole_number
from pocket_arcade.envs.core.state import Array

MAX_RADIUS_RATIO = 10
MAX_COVER = 0.8
MIN_RADIUS, MAX_SIDE = 1e-9, 1e12
MAX_SIDE_IN_RADII = 1e9  # beyond it, float64 cannot place a ball precisely
BALL_SUBSTEPS_PER_CALL = 200_000  # a kernel cannot be interrupted, so a long run is cut into calls


def _finite(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length") from None
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be real numbers, not {reprlib.repr(values)}")
    if array.size > 2 * MAX_BALLS:
        raise ValueError(f"{name} are over the limit of {MAX_BALLS:,} balls, in all worlds together")
    array = array.astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def _checked_box(size: ArrayLike, restitution: float, substep: float) -> Box:
    sides = _finite("size", size)
    if sides.shape != (2,) or sides.min() <= 0 or sides.max() > MAX_SIDE:
        raise ValueError(
            f"size must be (width, height), above 0 and up to {MAX_SIDE:g}, not {reprlib.repr(size)}"
        )
    bounce = real_number("restitution", restitution, 0, 1)
    return Box(
        float(sides[0]), float(sides[1]), bounce, real_number("substep", substep, FINEST_SUBSTEP, SUBSTEP)
    )


def _checked_radii(given: ArrayLike, shape: tuple[int, ...], box: Box) -> Array:
    """One radius per ball, as (worlds, balls)."""
    radii = _finite("radii", given)
    if radii.shape not in ((), shape[-1:], shape):
        raise ValueError(f"radii must be one number or have shape {shape}, not {radii.shape}")
    smallest, largest = radii.min(), radii.max()
    if smallest < MIN_RADIUS:
        raise ValueError(f"radii must be positive, {MIN_RADIUS:g} or more, not {smallest:g}")
    if largest > MAX_RADIUS_RATIO * smallest * ROUNDING:
        raise ValueError(f"radii may differ at most tenfold, and these run from {smallest:g} to {largest:g}")
    if largest > min(box.width, box.height) / 2:
        raise ValueError(f"a ball of radius {largest:g} is wider than the {box.width:g}x{box.height:g} box")
    if max(box.width, box.height) > MAX_SIDE_IN_RADII * smallest:
        raise ValueError(f"the box's sides may be at most {MAX_SIDE_IN_RADII:g} times the smallest radius")
    radii = np.broadcast_to(radii, shape).reshape(-1, shape[-1]).copy()
    cover = np.pi * (radii**2).sum(axis=1).max() / (box.width * box.height)
    if cover > MAX_COVER:
        raise ValueError(f"the balls cover {cover:.1%} of the box, over the limit of {MAX_COVER:.0%}")
    return radii


class World:
    """Discs in a box, with no gravity, friction or spin, in pixels and frames.

    `positions` and `velocities` have shape (balls, 2), or (worlds, balls, 2) for worlds that never meet.
    Reading either gives a copy, and assigning to it changes the world. A ball's mass is its radius squared.
    `substep` is how far a ball may move between two checks for contact, in radii of the smallest ball.
    """

    def __init__(
        self,
        positions: ArrayLike,
        velocities: ArrayLike,
        radii: ArrayLike = RADIUS,
        size: ArrayLike = (WIDTH, HEIGHT),
        restitution: float = 1.0,
        engine: str = "compiled",
        substep: float = SUBSTEP,
    ) -> None:
        self._engine_name = choice("engine", engine, ENGINES)
        engine_class = CompiledEngine if engine == "compiled" else NumpyEngine
        self._shape = _finite("positions", positions).shape
        if len(self._shape) not in (2, 3) or self._shape[-1] != 2 or 0 in self._shape:
            raise ValueError(
                f"positions must have shape (balls, 2) or (worlds, balls, 2), with at least one ball, "
                f"not {self._shape}"
            )
        self._box = _checked_box(size, restitution, substep)
        self._radii = _checked_radii(radii, self._shape[:-1], self._box)
        # An engine writes into the spare, and the two swap only once it has succeeded.
        self._motion, self._spare = (np.zeros((2, *self._radii.shape, 2)) for _ in range(2))
        self.positions, self.velocities = positions, velocities
        self._engine = engine_class(self._radii, self._box)
        self._frames_per_call = max(1, int(BALL_SUBSTEPS_PER_CALL * self._box.substep) // self._radii.size)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy makes its own arrays: unpickled ones may be read-only, which a kernel would not notice.
        return World, (
            self.positions,
            self.velocities,
            self.radii,
            self.size,
            self._box.restitution,
            self._engine_name,
            self._box.substep,
        )

    def _vectors(self, name: str, values: ArrayLike) -> Array:
        vectors = _finite(name, values)
        if vectors.shape != self._shape:
            raise ValueError(f"{name} must have shape {self._shape}, not {vectors.shape}")
        return vectors

    @property
    def positions(self) -> Array:
        return np.array(self._motion[0]).reshape(self._shape)

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        centres = self._vectors("positions", values)
        outside = ((centres < 0) | (centres > self.size)).any(axis=-1)
        if outside.any():
            (x, y), (width, height) = centres[outside][0], self.size
            raise ValueError(f"a ball's centre, ({x:g}, {y:g}), is outside the {width:g}x{height:g} box")
        self._motion[0] = centres

    @property
    def velocities(self) -> Array:
        return np.array(self._motion[1]).reshape(self._shape)

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        self._motion[1] = self._vectors("velocities", values)

    @property
    def radii(self) -> Array:
        return self._radii.reshape(self._shape[:-1]).copy()

    @property
    def size(self) -> tuple[float, float]:
        return self._box.width, self._box.height

    @property
    def energy(self) -> Any:
        """The kinetic energy: a number, or one for each world."""
        energies = np.einsum("wb,wba,wba->w", self._radii**2, self._motion[1], self._motion[1]) / 2
        return energies if len(self._shape) == 3 else float(energies[0])

    def step(self, frames: int = 1) -> None:
        """Advances every world. A frame that cannot be done raises ValueError and changes no world."""
        if type(frames) is not int or not 0 <= frames <= MAX_STEPS:  # the full check costs as much as a frame
            frames = whole_number("frames", frames, 0, MAX_STEPS)
        most = self._frames_per_call
        while frames:
            count = frames if frames < most else most
            try:
                self._engine.advance(self._motion, self._spare, count)
            except ValueError:
                if count == 1:
                    raise
                most = 1  # the frames before the bad one still count
                continue
            self._motion, self._spare = self._spare, self._motion
            frames -= count
