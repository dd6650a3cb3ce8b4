"""95% intervals for a mean."""

import math
from collections.abc import Sequence

import numpy as np

from pocket_arcade.envs.core.state import Array


def half_width(values: Array | Sequence[float]) -> float | None:
    """The mean lies within this of the true one, 95 times in 100 (Student's t). One value has no interval."""
    from scipy.special import stdtrit  # `scipy.stats` takes three times as long to import

    count = len(values)
    return float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)) if count > 1 else None


def plus_minus(mean: float, half: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + ("" if half is None else f" ± {half:.{digits}f}")
