"""Elo ratings from a round robin: the Bradley-Terry model, with a draw as half of a win."""

import math

import numpy as np
from scipy.special import expit

from pocket_arcade.envs.core.state import Array

MEAN_RATING, POINTS_PER_LOG_ODDS = 1500, 400 / math.log(10)
RESAMPLES, NEWTON_STEPS = 1000, 200
LEAST_POINTS = 1e-6  # a share of 0 would have no finite rating


def _fit(shares: Array) -> Array:
    """The most likely ratings. `shares[..., a, b]` is a's share of the points, of equally many per pair."""
    agents = shares.shape[-1]
    strengths, others = np.zeros(shares.shape[:-1]), 1 - np.eye(agents)
    for _ in range(NEWTON_STEPS):
        expected = expit(strengths[..., :, None] - strengths[..., None, :])
        weights = expected * (1 - expected) * others
        # The added ones keep the mean at zero, which the results leave free.
        curvature = np.eye(agents) * weights.sum(axis=-1, keepdims=True) - weights + 1
        step = np.linalg.solve(curvature, ((shares - expected) * others).sum(axis=-1, keepdims=True))[..., 0]
        longest = abs(step).max(axis=-1, keepdims=True)
        strengths += step / np.maximum(longest, 1)
        if longest.max() < 1e-8:
            break
    return MEAN_RATING + POINTS_PER_LOG_ODDS * strengths


def _shares(wins: Array, draws: Array) -> Array:
    points = wins + draws / 2
    shares: Array = points / (points + points.swapaxes(-1, -2))
    return shares


def ratings(wins: Array, draws: Array, seed: int) -> tuple[Array, Array, Array]:
    """Each agent's rating and the ends of its 95% interval. `wins[a, b]` counts a's wins over b.

    Each pair gets half of a win each way, which keeps a perfect record finite, but draws the ratings
    together. So the interval spans two Bayesian bootstraps: one with that prior, and one with almost none.
    """
    rng, size = np.random.default_rng(seed), (RESAMPLES, *wins.shape)
    rounds = (wins + wins.T + draws)[0, 1]
    tail = 2.5 * rounds / (rounds + 3)  # few rounds give few distinct results, which need more room
    ends: list[Array] = []
    for prior in (0.5, 0.25 / len(wins)):
        drawn_wins, drawn_draws = rng.gamma(wins + prior, size=size), np.triu(rng.gamma(draws, size=size))
        shares = _shares(drawn_wins + LEAST_POINTS, drawn_draws + drawn_draws.swapaxes(-1, -2))
        ends.extend(np.percentile(_fit(shares), [tail, 100 - tail], axis=0))
    return _fit(_shares(wins + 0.5, draws)), np.min(ends, axis=0), np.max(ends, axis=0)
