"""Brings every game's rewards to one scale, so that one recipe suits them all."""

import numpy as np
import torch

from pocket_arcade.envs.core.state import Array


class RewardScale:
    """The running root mean square of each world's discounted sum of rewards.

    It is at least that of the rewards which are not zero. A rare reward would otherwise become huge, and the
    critic's loss would drown the policy's.
    """

    def __init__(self, worlds: int, gamma: float) -> None:
        self._sums, self._gamma = np.zeros(worlds), gamma
        self.moments = torch.zeros((2, 2), dtype=torch.float64)  # of both kinds, the count and the squares

    def update(self, rewards: Array, ended: Array) -> float:
        """Both are [step, world]."""
        of_sums, of_rewards = moments = self.moments.numpy()
        for reward, over in zip(rewards, ended, strict=True):
            self._sums = self._gamma * self._sums + reward
            of_sums += 1, np.square(self._sums).mean()
            self._sums[over] = 0
        of_rewards += np.count_nonzero(rewards), np.square(rewards, dtype=float).sum()
        return float(np.sqrt(moments[:, 1] / np.maximum(moments[:, 0], 1)).max()) or 1.0
