"""Self-imitation: the learner repeats what it did just before a reward that it did not expect.

PPO sees each step once, so a reward that comes once in millions of steps is forgotten before it comes again.
"""

from collections import deque
from typing import Any

import numpy as np

from pocket_arcade.envs.core.state import Array

UNEXPECTED = 0.1  # a reward is unexpected if the critic's value was under this share of it
LEAD_UP_STEPS = 8
ROUNDS_KEPT, STEPS_PER_ROUND = 20, 64


def lead_ups(rewards: Array, values: Array, ended: Array) -> Array:
    """Marks the last steps before each unexpected reward, within its episode. All are [step, world]."""
    unexpected = (rewards > 0) & (values < UNEXPECTED * rewards)
    marked, steps_left = np.zeros_like(unexpected), np.zeros(rewards.shape[1], np.int64)
    for step in reversed(range(len(rewards))):
        steps_left = np.where(ended[step], 0, steps_left - 1)
        steps_left[unexpected[step]] = LEAD_UP_STEPS
        marked[step] = steps_left > 0
    return marked


class SelfImitation:
    def __init__(self) -> None:
        self._kept: deque[list[Array]] = deque(maxlen=ROUNDS_KEPT)  # checkpoints leave them out

    def update(self, rollout: Any) -> list[Array]:
        """Keeps the rollout's lead-ups. Returns the inputs, masks and actions of all that are kept."""
        worlds, steps = np.nonzero(lead_ups(rollout.rewards, rollout.values[:-1], rollout.ended).T)
        chosen = steps[:STEPS_PER_ROUND], worlds[:STEPS_PER_ROUND]
        self._kept.append([part[chosen] for part in (rollout.inputs, rollout.allowed, rollout.actions)])
        kept = [np.concatenate(parts) for parts in zip(*self._kept, strict=True)]
        return kept if len(kept[0]) else []
