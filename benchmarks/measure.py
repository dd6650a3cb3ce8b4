"""Timing that the benchmarks share. Rivals take turns in one run, and each keeps its best round."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import pocket_arcade  # noqa: F401 (registers the ids)
from pocket_arcade.agents import make_agent

# Does some work, and returns how many units of it.
Workload = Callable[[], int]


def rates(
    workloads: dict[str, Workload], rounds: int = 5, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Units a second of each workload, after one round to warm up."""
    best = dict.fromkeys(workloads, 0.0)
    for round_number in range(rounds + 1):
        for name, work in workloads.items():
            started = clock()
            units = work()
            if round_number:
                best[name] = max(best[name], units / (clock() - started))
    return best


def _random_policy(env: Any) -> Callable[[Any, dict[str, Any]], Any]:
    if hasattr(env.unwrapped, "batch"):
        return make_agent("random", env, seed=0).act
    env.action_space.seed(0)
    return lambda observation, info: env.action_space.sample()


def single_steps(env_id: str, steps: int = 20_000, render: bool = False, **options: Any) -> Workload:
    """`gym.make` under random legal actions, resets included. The actions are drawn beforehand."""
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


def batch_steps(env_id: str, worlds: int = 4096, steps: int = 1100, **options: Any) -> Workload:
    """`gym.make_vec` likewise, for long enough that every world's episode ends and restarts."""
    env = gym.make_vec(env_id, worlds, **options)
    policy, actions = _random_policy(env), []
    observations, infos = env.reset(seed=0)
    start = env.unwrapped.get_state() if hasattr(env.unwrapped, "get_state") else None
    for _ in range(steps):
        actions.append(np.asarray(policy(observations, infos), np.int64))
        observations, _, _, _, infos = env.step(actions[-1])

    def replay() -> int:
        if start is None:
            env.reset(seed=0)
        else:
            env.unwrapped.set_state(start)
        for batch in actions:
            env.step(batch)
        return steps * worlds

    return replay
