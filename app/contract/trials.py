"""Plays environments at random, and compares the results."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.envs.core.state import Array


def started(env_id: str, seed: int | None = 0, steps: int = 0, **options: Any) -> Any:
    """A bare environment, some random steps into its play."""
    env = gym.make(env_id, **options).unwrapped
    env.reset(seed=seed)
    rollout(env, steps)
    return env


def random_action(env: Any, chance: np.random.Generator) -> Any:
    """Mostly a legal action, so that play gets somewhere, and now and then a masked one."""
    space, core = env.action_space, env.unwrapped
    if isinstance(space, gym.spaces.Box):
        return chance.uniform(space.low, space.high).astype(space.dtype)
    masks = np.array(core.call("action_masks") if isinstance(env, VectorEnv) else core.action_masks())
    return (chance.random(masks.shape) + masks * (chance.random() < 0.8)).argmax(axis=-1)


def rollout(env: Any, steps: int, seed: int = 0) -> list[Any]:
    """All that seeded random actions return, with a reset after each end."""
    chance, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(env.step(random_action(env, chance)))
        if not isinstance(env, VectorEnv) and any(results[-1][2:4]):
            results.append(env.reset())
    return results


def arrays_in(result: Any) -> Iterator[Array]:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, np.ndarray) and result.dtype != object:
        yield result
    elif isinstance(result, tuple | list | np.ndarray):
        for part in result:
            yield from arrays_in(part)


def difference(first: Any, second: Any, place: str = "result") -> str | None:
    """Where two nested results first differ in value, type, shape or dtype; None if nowhere."""
    if type(first) is not type(second):
        return f"{place}: {type(first)} against {type(second)}"
    keys: Any
    if isinstance(first, dict):
        if first.keys() != second.keys():
            return f"{place}: keys {sorted(first)} against {sorted(second)}"
        keys = first
    elif isinstance(first, tuple | list) or getattr(first, "dtype", None) == np.dtype(object):
        if len(first) != len(second):
            return f"{place}: {len(first)} parts against {len(second)}"
        keys = range(len(first))
    else:
        alike = np.array_equal(first, second) and np.asarray(first).dtype == np.asarray(second).dtype
        return None if alike else f"{place}: {first!r} against {second!r}"
    names = getattr(first, "_fields", None)
    places = {key: f"{place}.{names[key]}" if names else f"{place}[{key!r}]" for key in keys}
    return next(filter(None, (difference(first[key], second[key], places[key]) for key in keys)), None)
