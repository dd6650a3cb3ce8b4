"""The worlds that a learner practises in: the game, seen through its features and eased by its aids."""

from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.agents.features import features_for
from pocket_arcade.agents.shaping import aids_class
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.settings import checked
from pocket_arcade.train.worlds import Stream, derive_seeds, make_worlds


class Outcome(NamedTuple):
    rewards: Array
    ended: Array
    cut: Array  # the numbers of the worlds that were truncated
    last_inputs: Array  # what those would have seen next


class TrainingEnv:
    def __init__(self, plan: Plan, worlds: int, steps_done: int) -> None:
        self.batch = make_worlds(plan.id, worlds, plan.options).batch
        self.game, self.state = self.batch.game, self.batch.state
        self.features = features_for(self.game)
        kind = aids_class(self.game)
        self.aids = kind(self.game, checked(kind.settings_class, plan.aids, "aid"), worlds)
        # A resumed run gets new worlds, and does not replay its first ones.
        self._seeds = derive_seeds(plan.seed, Stream.TRAINING, worlds, steps_done)
        self._returns = np.zeros(worlds)
        self._finished: list[Array] = []

    def start(self) -> None:
        self.batch.reset(self.batch.everyone, self._seeds, None)
        self.aids.after_reset(self.state, self.batch.everyone)
        self.sight = self.features.encode(self.state.observation, self.state.observation, self.state.mask)

    def step(self, choices: Array) -> Outcome:
        state, episodes = self.state, self.state.episodes
        previous = state.observation.copy()
        self.batch.load_actions(self.sight.actions(choices))
        self.game.step(state, self.batch.actions, self.batch.everyone)
        self._returns += episodes.reward
        self.aids.after_step(state, self.batch.actions)
        rewards, ended = episodes.reward.astype(np.float32), episodes.terminated | episodes.truncated
        settled = episodes.terminated | self.aids.settled(state)
        cut = np.flatnonzero(ended & ~settled)
        last_inputs = self.features.inputs(state.observation[cut], previous[cut]) if len(cut) else cut
        if ended.any():
            self._finished.append(np.column_stack([self._returns, episodes.steps, episodes.success])[ended])
            self._returns[ended] = 0.0
            self.game.reset(state, ended)
            self.aids.after_reset(state, ended)
            previous[ended] = state.observation[ended]
        self.sight = self.features.encode(state.observation, previous, state.mask)
        return Outcome(rewards, ended | settled, cut, last_inputs)

    def readings(self) -> dict[str, Any]:
        """How the episodes since the last call went, in the game's rewards but on the aids' starts."""
        readings = {f"curriculum/{name}": value for name, value in self.aids.curriculum.items()}
        if self._finished:
            means = np.concatenate(self._finished).mean(axis=0).tolist()
            readings |= zip(("practice/return", "practice/length", "practice/success"), means, strict=True)
        self._finished = []
        return readings
