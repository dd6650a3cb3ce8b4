"""Count-based exploration: a bonus for a pair of inputs that has seldom been seen together.

It leads a learner through a long sequence of actions that chance alone would hardly ever finish.
"""

import numpy as np
import torch

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.train.runs.ppo_settings import MAX_NOVELTY_INPUTS

LEVELS = 8  # of an input from 0 to 1. All that are below count as 0.


@kernel
def _count(levels: Array, ended: Array, flags: Array, counts: Array, bonus: Array) -> None:
    """A pair is an input that has just risen to a level, and another that stays at its top."""
    for step in range(len(levels) - 1):
        for world in range(levels.shape[1]):
            before, after, steady, fewest = levels[step, world], levels[step + 1, world], 0, np.inf
            for entry in range(len(counts)):
                flags[np.uint64(steady)] = entry
                steady += (before[entry] == LEVELS) & (after[entry] == LEVELS)
            for entry in range(len(counts) * (not ended[step, world])):
                if after[entry] > before[entry]:
                    pairs = counts[entry, after[entry]]
                    for flag in flags[:steady]:
                        pairs[flag] += 1
                        fewest = min(fewest, pairs[flag])
            bonus[step, world] = 1 / np.sqrt(fewest)


class Novelty:
    def __init__(self, inputs: int) -> None:
        if inputs > MAX_NOVELTY_INPUTS:
            raise ValueError(f"novelty takes up to {MAX_NOVELTY_INPUTS:,} inputs, and there are {inputs:,}")
        self.counts = torch.zeros((inputs, LEVELS + 1, inputs), dtype=torch.int64)

    def bonus(self, inputs: Array, ended: Array) -> Array:
        """[step, world]: one over the root of the count of the rarest pair that the step brought about."""
        levels, bonus = (
            np.ceil(inputs.clip(0, 1) * LEVELS).astype(np.uint8),
            np.zeros(ended.shape, np.float32),
        )
        _count(levels, ended, np.empty(len(self.counts) + 1, np.uint32), self.counts.numpy(), bonus)
        return bonus
