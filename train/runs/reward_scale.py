"""Brings every game's rewards to one scale, so that one recipe suits them all."""

import numpy as np
import torch

from pocket_arcade.envs.core.state import Array


class RewardScale:
    """The running root mean square of each world's discounted sum of rewards."""

    def __init__(self, worlds: int, gamma: float) -> None:
        self._sums, self._gamma = np.zeros(worlds), gamma
        self.moments = torch.zeros(2, dtype=torch.float64)  # the steps so far, and their sum of squares

    def update(self, rewards: Array, ended: Array) -> float:
        """Both are [step, world]."""
        moments = self.moments.numpy()
        for reward, over in zip(rewards, ended, strict=True):
            self._sums = self._gamma * self._sums + reward
            moments += 1, np.square(self._sums).mean()
            self._sums[over] = 0
        return float(np.sqrt(moments[1] / moments[0])) or 1.0
