"""95% intervals for a mean, and for a share. `tests/evaluation/test_intervals.py` measures their coverage."""

import math
from collections.abc import Sequence

import numpy as np

from pocket_arcade.envs.core.state import Array

Numbers = Array | Sequence[float]


def students_t(count: int) -> float:
    from scipy.special import stdtrit  # `scipy.stats` takes three times as long to import

    return float(stdtrit(count - 1, 0.975))


def rare_outcome(mean: float, possible: Numbers, count: int) -> float:
    """The rule of three: an outcome that `count` trials never showed may still have a chance of 3 / count."""
    return 3 / count * float(np.abs(np.asarray(possible) - mean).max())


def half_width(values: Numbers, possible: Numbers = ()) -> float | None:
    """The true mean lies within this of the values' mean. None if they give no hint of their spread.

    Student's t alone is too narrow for skewed values, so it grows by 3 / count. It also allows for a rare
    outcome as far out as any of the values, or of the others that are known to be `possible`.
    """
    count, known = len(values), np.concatenate([values, possible])
    if count < 2 or np.ptp(known) == 0:
        return None
    usual = students_t(count) * np.std(values, ddof=1) / math.sqrt(count)
    return math.hypot(usual * (1 + 3 / count), rare_outcome(float(np.mean(values)), known, count))


def half_width_of_runs(means: Numbers, half_widths: Sequence[float | None]) -> float | None:
    """For the mean over runs. They all played the same episodes, so more runs do not lessen that luck."""
    known = [half for half in half_widths if half is not None]
    return math.hypot(half_width(means) or 0, np.mean(known)) if len(known) == len(means) else None


def share_interval(hits: float, count: float) -> tuple[float, float]:
    """Clopper and Pearson's, which holds for shares near 0 and 1 too."""
    from scipy.special import betaincinv

    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    return float(low), float(betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1)


def plus_minus(mean: float, half: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + (" (no interval)" if half is None else f" ± {half:.{digits}f}")
