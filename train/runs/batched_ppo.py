"""SB3's MaskablePPO, with a rollout that has no Python loop over worlds. The update is SB3's own."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples


class ReusedBuffer(MaskableRolloutBuffer):
    """Keeps its arrays from one rollout to the next, and draws batches without rearranging them."""

    def reset(self) -> None:
        if not self.full:
            super().reset()
            self.observations = self.observations.astype(self.observation_space.dtype, copy=False)
            self.action_masks = self.action_masks.astype(np.bool_)
        self.pos, self.full = 0, False

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples, None, None]:  # type: ignore[override]
        columns = [self.observations, self.actions, self.values, self.log_probs, self.advantages]
        rows = [
            torch.from_numpy(column).flatten(0, 1) for column in (*columns, self.returns, self.action_masks)
        ]
        order = torch.from_numpy(np.random.permutation(len(rows[0])))
        for drawn in torch.split(order, batch_size or len(order)):
            yield MaskableRolloutBufferSamples(*(row.index_select(0, drawn).to(self.device) for row in rows))


class BatchedPPO(MaskablePPO):
    """Its environment adds the value of a truncated episode's future to the reward itself."""

    def __init__(self, policy: Any, **arguments: Any) -> None:
        super().__init__(policy, rollout_buffer_class=ReusedBuffer, **arguments)
        self._inputs: Any = None
        self._starts = np.ones(self.n_envs, np.bool_)

    @torch.no_grad()
    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        rollout_buffer.reset()
        inputs = env.reset() if self._inputs is None else self._inputs
        for _ in range(n_rollout_steps):
            masks = env.env_method("action_masks")
            choices, values, log_chances = self.policy(
                torch.as_tensor(inputs, device=self.device), False, masks
            )
            chosen = choices.cpu().numpy()
            next_inputs, rewards, ended, _ = env.step(chosen)
            rollout_buffer.add(inputs, chosen, rewards, self._starts, values, log_chances, action_masks=masks)
            inputs, self._starts = next_inputs, ended
        self._inputs = inputs
        self.num_timesteps += n_rollout_steps * self.n_envs
        values = self.policy.predict_values(torch.as_tensor(inputs, device=self.device))
        rollout_buffer.compute_returns_and_advantage(values, self._starts)
        return True
