"""Exploration that lasts: some worlds reuse the random number behind their action, and so tend to hold it.

Independent draws would hardly ever hold one button for a second, which a charged move needs.
"""

import numpy as np

from pocket_arcade.envs.core.state import Array

LONGEST_HOLD = 64.0  # steps, on average. Each sticky world has its own, from 1 up to this.


class StickyLots:
    """The first `share` of the worlds are sticky."""

    def __init__(self, worlds: int, seed: int) -> None:
        self.share, self._rng, self._kept = 0.0, np.random.default_rng(seed), np.zeros(worlds)
        self._keeping = 1 - LONGEST_HOLD ** -np.random.default_rng(0).random(worlds)

    def random(self, size: tuple[int]) -> Array:
        """As a `Generator`'s."""
        lots, count = self._rng.random(size), int(self.share * len(self._kept))
        keeps = self._rng.random((count,)) < self._keeping[:count]
        lots[:count] = self._kept[:count] = np.where(keeps, self._kept[:count], lots[:count])
        return lots
