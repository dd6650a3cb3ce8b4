"""Aggregates over ids, as Agarwal et al. (2021) advise. Every id weighs the same, however many runs it has.

A method is a list with one `Runs` for each id. The intervals are wider than the paper's bootstrap, which
misses the truth far too often with few runs, and knows nothing of the episodes that all runs share.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.evaluation.intervals import half_width, half_width_of_runs, share_interval, students_t

DRAWS, NORMAL_95 = 5000, 1.96


class Interval(NamedTuple):
    """A figure with its 95% interval, whose ends are None where it cannot be given."""

    value: float
    low: float | None
    high: float | None


class Runs(NamedTuple):
    """One method on one id."""

    scores: Array  # of each run
    luck: float  # the half width of a score's interval over the episodes; infinite where that is unknown
    reference: bool = False  # one given agent, and not a sample of what training gives

    def half_width(self) -> float | None:
        """Of the mean score's interval."""
        return half_width_of_runs(
            self.scores, [None if math.isinf(self.luck) else self.luck] * len(self.scores)
        )


def _trimmed_mean(scores: Sequence[Array]) -> Array:
    """Of the middle half, along the last axis. Like SciPy's `trim_mean`, it rounds each cut quarter down."""
    values = np.concatenate(scores, axis=-1)
    weights = np.concatenate([np.full(runs.shape[-1], 1 / (runs.shape[-1] * len(scores))) for runs in scores])
    cut = (len(weights) // 4) / len(weights)
    order = values.argsort(axis=-1)
    kept = np.diff(weights[order].cumsum(axis=-1).clip(cut, 1 - cut), prepend=cut)
    mean: Array = (np.take_along_axis(values, order, -1) * kept).sum(axis=-1) / kept.sum(axis=-1)
    return mean


def _plausible(runs: Runs, chance: np.random.Generator) -> Array:
    """[draw, run]: a bootstrap of the runs, with each draw shifted by the doubt that a bootstrap lacks."""
    count = len(runs.scores)
    shifts = chance.normal(0, runs.luck / NORMAL_95, (DRAWS, 1))
    if half := half_width(runs.scores):
        lacking = math.sqrt(half**2 - NORMAL_95**2 * runs.scores.var() / count)
        shifts += chance.standard_t(count - 1, (DRAWS, 1)) * lacking / students_t(count)
    drawn: Array = chance.choice(runs.scores, (DRAWS, count)) + shifts
    return drawn


def interquartile_mean(method: Sequence[Runs]) -> Interval:
    value = float(_trimmed_mean([runs.scores for runs in method]))
    if any(math.isinf(runs.luck) for runs in method):
        return Interval(value, None, None)
    chance = np.random.default_rng(0)
    low, high = np.percentile(_trimmed_mean([_plausible(runs, chance) for runs in method]), [2.5, 97.5])
    return Interval(value, min(value, float(low)), max(value, float(high)))


def _share_above(
    leads: Sequence[Array], lucks: Sequence[float], counts: Sequence[int], tie: float
) -> Interval:
    """The share of each id's leads that are above zero, where the id has `counts` independent ones.

    The interval is the exact binomial one. Its ends take the episodes' luck at its worst and at its best.
    """
    value, least, most = (
        np.mean([np.heaviside(lead + shift, tie).mean() for lead, shift in zip(leads, shifts, strict=True)])
        for shifts in (np.zeros(len(lucks)), np.negative(lucks), lucks)
    )
    trials = len(counts) ** 2 / sum(1 / count for count in counts)
    low, high = share_interval(least * trials, trials)[0], share_interval(most * trials, trials)[1]
    return Interval(float(value), low, high)


def profile(method: Sequence[Runs], thresholds: Array) -> Array:
    """Three rows: the share of the runs that score above each threshold, and the ends of its interval."""
    lucks, counts = [runs.luck for runs in method], [len(runs.scores) for runs in method]
    shares = [_share_above([runs.scores - bar for runs in method], lucks, counts, 0) for bar in thresholds]
    return np.array(shares).T


def probability_of_improvement(first: Sequence[Runs], second: Sequence[Runs]) -> Interval:
    """The chance that a run of `first` beats a run of `second` on a random id. A tie counts half."""
    pairs = list(zip(first, second, strict=True))
    return _share_above(
        [np.subtract.outer(ours.scores, theirs.scores) for ours, theirs in pairs],
        [math.hypot(ours.luck, theirs.luck) for ours, theirs in pairs],
        [min((len(runs.scores) for runs in pair if not runs.reference), default=1) for pair in pairs],
        tie=0.5,
    )
