"""95% intervals for a mean."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from pocket_arcade.envs.core.state import Array

_SLICES = 100_000


@cache
def _t_quantile(freedom: int) -> float:
    """Student's t at 97.5%. The angle arctan(t / sqrt(freedom)) has the density cos ** (freedom - 1)."""
    edges = np.linspace(0, math.pi / 2, _SLICES + 1)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


def half_width(values: Array | Sequence[float]) -> float | None:
    """The mean lies within this of the true one, 95 times in 100. One value has no interval."""
    count = len(values)
    return _t_quantile(count - 1) * float(np.std(values, ddof=1)) / math.sqrt(count) if count > 1 else None


def plus_minus(mean: float, half: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + ("" if half is None else f" ± {half:.{digits}f}")
