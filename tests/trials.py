"""Plays environments and compares the results, for the tests that run over the registry."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import VectorEnv

from pocket_arcade.envs.registry import listings

IDS = list(listings())
ONE_ID_A_GAME = list({listing.spec.name: env_id for env_id, listing in reversed(listings().items())}.values())
# Options that reach code which no id reaches under random play.
VARIANTS = [
    ("Puzzle8-v0", {"scramble": 1, "manhattan_bonus": 0.5}),
    ("Match3Swap-v0", {"refill": False}),
    ("CommandInput-v0", {"drop_chance": 0.3, "history": False}),
    ("BallDodge-v0", {"continuous": True}),
]

every_id = pytest.mark.parametrize("env_id", IDS)
every_game = pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
every_setup = pytest.mark.parametrize(
    ("env_id", "options"),
    [pytest.param(env_id, {}, id=env_id) for env_id in IDS]
    + [pytest.param(env_id, options, id="-".join([env_id, *options])) for env_id, options in VARIANTS],
)


def started(env_id, seed=0, steps=0, **options):
    """A bare environment, some random steps into its play."""
    env = gym.make(env_id, **options).unwrapped
    env.reset(seed=seed)
    rollout(env, steps)
    return env


def random_action(env, chance):
    """Mostly a legal action, so that play gets somewhere, and now and then a masked one."""
    space, core = env.action_space, env.unwrapped
    if isinstance(space, gym.spaces.Box):
        return chance.uniform(space.low, space.high).astype(space.dtype)
    masks = np.array(core.call("action_masks") if isinstance(env, VectorEnv) else core.action_masks())
    return (chance.random(masks.shape) + masks * (chance.random() < 0.8)).argmax(axis=-1)


def rollout(env, steps, seed=0):
    """All that seeded random actions return, with a reset after each end."""
    chance, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(env.step(random_action(env, chance)))
        if not isinstance(env, VectorEnv) and any(results[-1][2:4]):
            results.append(env.reset())
    return results


def seeded_rollout(env_id, steps):
    return rollout(started(f"pocket_arcade:{env_id}"), steps)


def arrays_in(result):
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, np.ndarray) and result.dtype != object:
        yield result
    elif isinstance(result, tuple | list | np.ndarray):
        for part in result:
            yield from arrays_in(part)


def difference(first, second, place="result"):
    """Where two nested results first differ in value, type, shape or dtype; None if nowhere."""
    if type(first) is not type(second):
        return f"{place}: {type(first)} against {type(second)}"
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
    return next(
        filter(None, (difference(first[key], second[key], f"{place}[{key!r}]") for key in keys)), None
    )


def assert_same(first, second):
    assert (found := difference(first, second)) is None, found
