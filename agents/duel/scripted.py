"""The scripts as agents, so that they can take either side."""

from typing import Any

import numpy as np

from pocket_arcade.agents.policies.base import Agent, AnyEnv, first_steps
from pocket_arcade.agents.policies.expert_agent import not_latest
from pocket_arcade.agents.policies.shown import is_latest
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.rules import Rounds, Rules, shown_slot
from pocket_arcade.envs.duel.scripts import BLOCKER, HELD, KIND, MEMORY, PLAN, RUSHER, ZONER, script_action
from pocket_arcade.envs.jit.kernel import kernel


@kernel
def _play(rules: Rules, state: Rounds, memory: Array, rng: Array, actions: Array) -> None:
    for world in range(len(actions)):
        own, seen = state.fighters[world, 0], state.past[world, shown_slot(state, world, 0), 1]
        actions[world] = script_action(
            rules.tables, rules.frames_per_step, own, seen, memory[world], rng, world
        )


class _Scripted(Agent):
    play = "samples"
    memory = "the rest of the motion that it is entering"
    kind: int

    def __init__(self, env: AnyEnv, seed: int | None) -> None:
        super().__init__(env)
        worlds = sum(batch.worlds for batch in batches_of(env))
        self._rng = np.random.default_rng(seed).integers(2**64, size=worlds, dtype=np.uint64)
        self._plans = np.zeros((worlds, MEMORY), np.int64)
        self._plans[:, KIND] = self.kind

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        if not (obs is None or self.gets_latest or is_latest(self._env, obs)):
            raise not_latest("a script", "a script plays only in order")
        return super().act(obs, info)

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        self._plans[first_steps(self._env), PLAN : HELD + 1] = 0
        actions, first = np.zeros(len(self._plans), np.int64), 0
        for batch in batches_of(self._env):
            batch.require_started()
            own = slice(first, first := first + batch.worlds)
            _play(batch.game.rules, batch.state, self._plans[own], self._rng[own], actions[own])
        return actions


class Rusher(_Scripted):
    kind = RUSHER


class Zoner(_Scripted):
    kind = ZONER


class Blocker(_Scripted):
    kind = BLOCKER
