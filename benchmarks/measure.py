"""Workloads of random legal play. Actions are drawn beforehand, so that only the environment is timed."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from timing import Workload

from pocket_arcade.agents import make_agent


def _random_policy(env: Any) -> Callable[[Any, dict[str, Any]], Any]:
    if hasattr(env.unwrapped, "batch"):
        return make_agent("random", env, seed=0).act
    env.action_space.seed(0)
    return lambda observation, info: env.action_space.sample()


def single_steps(env_id: str, steps: int = 20_000, render: bool = False, **options: Any) -> Workload:
    """`gym.make`, resets included."""
    env = gym.make(env_id, render_mode="rgb_array" if render else None, **options)
    policy, actions = _random_policy(env), []
    observation, info = env.reset(seed=0)
    for _ in range(steps):
        actions.append(int(policy(observation, info)))
        observation, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            observation, info = env.reset()

    def replay() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if render:
                env.render()
            if terminated or truncated:
                env.reset()
        return steps

    return replay


def batch_steps(env_id: str, worlds: int = 4096, steps: int | None = None, **options: Any) -> Workload:
    """`gym.make_vec`, by default until it has restarted as many episodes as it has worlds."""
    env = gym.make_vec(env_id, worlds, **options)
    policy, actions = _random_policy(env), []
    observations, infos = env.reset(seed=0)
    start = env.unwrapped.get_state() if hasattr(env.unwrapped, "get_state") else None
    restarted = ended = 0
    while len(actions) < steps if steps else restarted < worlds:
        actions.append(np.asarray(policy(observations, infos), np.int64))
        observations, _, terminated, truncated, infos = env.step(actions[-1])
        restarted, ended = restarted + ended, np.count_nonzero(terminated | truncated)

    def replay() -> int:
        if start is None:
            env.reset(seed=0)
        else:
            env.unwrapped.set_state(start)
        for batch in actions:
            env.step(batch)
        return len(actions) * worlds

    return replay
