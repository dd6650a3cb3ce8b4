"""The one loop that steps a batch and resets its worlds. Every interface and trainer runs on it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.core.threads import MAX_THREADS, ThreadPool


class Transition(NamedTuple):
    """What a step gave each world. The arrays are copies, so changing them leaves the game alone."""

    rewards: Array
    terminated: Array
    truncated: Array

    @property
    def ended(self) -> Array:
        ended: Array = self.terminated | self.truncated
        return ended


class StepLoop:
    """With autoreset disabled, an ended world stays as it is and gets rewards of 0."""

    def __init__(
        self, batch: Batch[Any], autoreset: AutoresetMode, threads: int = 1, cut: int | None = None
    ) -> None:
        self.batch, self.autoreset = batch, autoreset
        self._pool = ThreadPool(whole_number("threads", threads, 1, MAX_THREADS))
        self._cut = cut
        # Each sees the state that a step left, before any reset. Wrappers add themselves here.
        self.watchers: list[Callable[[Transition], None]] = []

    def step(self, actions: Any, before_reset: Callable[[Transition], None] | None = None) -> Transition:
        """`before_reset` sees the state that the step left, and may mark more worlds as truncated."""
        batch, episodes = self.batch, self.batch.state.episodes
        batch.require_started()
        batch.load_actions(actions)
        over = batch.ended()
        resting = np.count_nonzero(over)
        if Budget.current is not None:
            Budget.current.spend(batch.worlds - int(resting))
        if not resting:
            self._step_marked(batch.everyone)
        else:
            self._step_marked(~over)
            if self.autoreset is AutoresetMode.DISABLED:
                episodes.reward[over] = 0.0
            else:
                batch.restart(over)
        if self._cut is not None:
            episodes.truncated[episodes.steps >= self._cut] = True
        transition = Transition(episodes.reward.copy(), episodes.terminated.copy(), episodes.truncated.copy())
        for watch in self.watchers:
            watch(transition)
        if before_reset is not None:
            before_reset(transition)
        if self.autoreset is AutoresetMode.SAME_STEP and np.count_nonzero(ended := transition.ended):
            batch.restart(ended)
        return transition

    def _step_marked(self, marked: Array) -> None:
        batch = self.batch
        if self._pool.threads == 1:
            batch.step(batch.state, batch.actions, marked)
            return

        def step_share(_: int, own: slice) -> None:  # worlds never interact, so the split changes no result
            batch.step(world_range(batch.state, own.start, own.stop), batch.actions[own], marked[own])

        self._pool.share(step_share, batch.worlds)

    def close(self) -> None:
        self._pool.close()
