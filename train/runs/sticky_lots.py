"""Exploration that lasts: some worlds reuse the random number behind their action, and so tend to hold it.

Independent draws would hardly ever hold one button for a second, which a charged move needs.
"""

import numpy as np

from pocket_arcade.envs.core.state import Array

LONGEST_HOLD = 100  # steps. A hold lasts n or more with a chance of 1 / n (Dabney et al., 2021).


class StickyLots:
    """The first `share` of the worlds are sticky."""

    def __init__(self, worlds: int, seed: int) -> None:
        self.share, self._rng = 0.0, np.random.default_rng(seed)
        self._kept, self._steps_left = np.zeros(worlds), np.zeros(worlds)

    def random(self, size: tuple[int]) -> Array:
        """As a `Generator`'s."""
        lots = self._rng.random(size)
        if count := int(self.share * len(self._kept)):
            anew = np.flatnonzero(self._steps_left[:count] < 1)
            self._kept[anew] = lots[anew]
            self._steps_left[anew] = 1 / np.maximum(self._rng.random((len(anew),)), 1 / LONGEST_HOLD)
            self._steps_left -= 1
            lots[:count] = self._kept[:count]
        return lots
