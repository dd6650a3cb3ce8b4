"""95% intervals for a mean."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from pocket_arcade.envs.core.state import Array

# Student's t at 97.5% for 1 to 4 degrees of freedom, where the series below is too coarse.
_FIRST_QUANTILES = (12.7062, 4.3027, 3.1824, 2.7764)


def _t_quantile(freedom: int) -> float:
    if freedom <= len(_FIRST_QUANTILES):
        return _FIRST_QUANTILES[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    cornish_fisher_terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return float(sum(term / freedom**power for power, term in enumerate(cornish_fisher_terms)))


def half_width(values: Array | Sequence[float]) -> float | None:
    """The mean lies within this of the true one, 95 times in 100. One value has no interval."""
    count = len(values)
    return _t_quantile(count - 1) * float(np.std(values, ddof=1)) / math.sqrt(count) if count > 1 else None


def plus_minus(mean: float, half: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + ("" if half is None else f" ± {half:.{digits}f}")
