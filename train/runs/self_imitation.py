"""Self-imitation: the learner repeats what it did just before a reward that it did not expect.

PPO sees each step once, so a reward that comes once in millions of steps is forgotten before it comes again.
"""

from collections import deque
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from pocket_arcade.envs.core.state import Array

UNEXPECTED = 0.1  # a reward is unexpected if the critic's value was under this share of it
LEAD_UP_STEPS = 8
ROUNDS_KEPT, STEPS_PER_ROUND = 20, 64


def lead_ups(rewards: Array, values: Array, starts: Array) -> Array:
    """Marks the last steps before each unexpected reward, within its episode. All are [step, world]."""
    unexpected = (rewards > 0) & (values < UNEXPECTED * rewards)
    marked, steps_left = np.zeros_like(unexpected), np.zeros(rewards.shape[1], np.int64)
    for step in reversed(range(len(rewards))):
        steps_left[unexpected[step]] = LEAD_UP_STEPS
        marked[step] = steps_left > 0
        steps_left = np.where(starts[step], 0, steps_left - 1)
    return marked


class SelfImitation:
    def __init__(self, weight: float) -> None:
        self._weight = weight
        self._kept: deque[list[Array]] = deque(maxlen=ROUNDS_KEPT)  # checkpoints leave them out

    def learn(self, policy: Any, rollout: MaskableRolloutBuffer) -> None:
        """Keeps the rollout's lead-ups, and takes one gradient step on all that are kept."""
        worlds, steps = np.nonzero(lead_ups(rollout.rewards, rollout.values, rollout.episode_starts).T)
        chosen = steps[:STEPS_PER_ROUND], worlds[:STEPS_PER_ROUND]
        self._kept.append(
            [part[chosen] for part in (rollout.observations, rollout.actions, rollout.action_masks)]
        )
        inputs, actions, masks = (
            torch.as_tensor(np.concatenate(parts), device=policy.device)
            for parts in zip(*self._kept, strict=True)
        )
        if len(inputs):
            log_chances = policy.evaluate_actions(inputs, actions[:, 0].long(), masks)[1]
            policy.optimizer.zero_grad()
            (-self._weight * log_chances.mean()).backward()
            policy.optimizer.step()
