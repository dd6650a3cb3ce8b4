"""95% intervals for a mean, and for a share."""

import math
from collections.abc import Sequence

import numpy as np

from pocket_arcade.envs.core.state import Array


def half_width(values: Array | Sequence[float]) -> float | None:
    """The mean lies within this of the true one, 95 times in 100 (Student's t). One value has no interval."""
    from scipy.special import stdtrit  # `scipy.stats` takes three times as long to import

    count = len(values)
    return float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)) if count > 1 else None


def share_interval(hits: int, count: int) -> tuple[float, float]:
    """Clopper and Pearson's, which holds for shares near 0 and 1 too."""
    from scipy.special import betaincinv

    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    return float(low), float(betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1)


def plus_minus(mean: float, half: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + ("" if half is None else f" ± {half:.{digits}f}")
