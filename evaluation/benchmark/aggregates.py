"""Aggregates over ids, as Agarwal et al. (2021) advise. Every id weighs the same, however many runs it has.

A method's scores are a list with one array per id. Its last axis is over runs, and any axis before that is
over bootstrap samples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array

BOOTSTRAP_SAMPLES, _SAMPLES_AT_ONCE = 5000, 50


class Interval(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def estimate(value: Array, samples: Array) -> Interval:
    return Interval(float(value), *np.percentile(samples, [2.5, 97.5]).tolist())


def resampled(runs: Sequence[Array], chance: np.random.Generator) -> Array:
    """[sample, run]: one id's stratum of the bootstrap, from each run's scores per episode.

    It draws runs. A lone run would give an interval of no width, so there it draws episodes.
    """
    if len(runs) > 1:
        return chance.choice([run.mean() for run in runs], (BOOTSTRAP_SAMPLES, len(runs)))
    draws = (_SAMPLES_AT_ONCE, 1, len(runs[0]))
    parts = range(0, BOOTSTRAP_SAMPLES, _SAMPLES_AT_ONCE)
    return np.concatenate([chance.choice(runs[0], draws).mean(axis=-1) for _ in parts])


def interquartile_mean(scores: Sequence[Array]) -> Array:
    """The mean of the middle half. Like `scipy.stats.trim_mean`, it rounds each cut quarter down."""
    values = np.concatenate(scores, axis=-1)
    weights = np.concatenate([np.full(runs.shape[-1], 1 / (runs.shape[-1] * len(scores))) for runs in scores])
    cut = (len(weights) // 4) / len(weights)
    order = values.argsort(axis=-1)
    kept = np.diff(weights[order].cumsum(axis=-1).clip(cut, 1 - cut), prepend=cut)
    mean: Array = (np.take_along_axis(values, order, -1) * kept).sum(axis=-1) / kept.sum(axis=-1)
    return mean


def profile(scores: Sequence[Array], thresholds: Array) -> Array:
    """For each threshold, the share of runs that score above it."""
    by_id = [(runs[..., None] > thresholds).mean(axis=-2) for runs in scores]
    shares: Array = np.mean(by_id, axis=0)
    return shares


def probability_of_improvement(first: Sequence[Array], second: Sequence[Array]) -> Array:
    """The chance that a run of `first` beats a run of `second` on a random id. A tie counts half."""
    signs = [
        np.sign(ours[..., :, None] - theirs[..., None, :]) for ours, theirs in zip(first, second, strict=True)
    ]
    chance: Array = (1 + np.mean([sign.mean(axis=(-2, -1)) for sign in signs], axis=0)) / 2
    return chance
