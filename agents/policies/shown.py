"""What a stack of wrappers shows of a game's observation, worked out without stepping or changing it."""

from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import vector, wrappers

from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.state import Array

_WRAPPERS = gym.Wrapper | vector.VectorWrapper
_MAPPERS = gym.ObservationWrapper | vector.VectorObservationWrapper
# Libraries' wrappers that change no observation in `step` or `reset`, but through `observation`.
_TRUSTED_MODULES = frozenset(
    {
        "gymnasium.core",
        "gymnasium.vector.vector_env",
        "gymnasium.wrappers.common",
        "gymnasium.wrappers.rendering",
        "gymnasium.wrappers.stateful_reward",
        "gymnasium.wrappers.vector.common",
        "gymnasium.wrappers.vector.dict_info_to_list",
        "gymnasium.wrappers.vector.stateful_reward",
        "pocket_arcade.agents.aids.shaping_wrappers",
        "stable_baselines3.common.monitor",
    }
)


def _layers(env: Any) -> list[Any]:
    """The wrappers, innermost first."""
    return [*_layers(env.env), env] if isinstance(env, _WRAPPERS) else []


def _shown_by(layer: Any, observation: Any) -> Any:
    if isinstance(layer, wrappers.FrameStackObservation):
        return np.stack(list(layer.obs_queue))
    if not isinstance(layer, _MAPPERS):
        return observation
    # A wrapper may learn from what it sees, so a copy of it does the work.
    probe: Any = deepcopy(layer, {id(kept): kept for kept in (layer.env, layer.observation_space)})
    probe.update_running_mean = False
    return (probe.observation if isinstance(layer, gym.Wrapper) else probe.observations)(observation)


def shown(env: Any, rows: Array | None = None) -> Any:
    """What `env` would return for the game's observations `rows`, which by default are the present ones."""
    core = env.unwrapped
    if isinstance(core, vector.SyncVectorEnv) and rows is None:
        observation: Any = np.array(list(map(shown, core.envs)))
    else:
        rows = np.concatenate([batch.observe() for batch in batches_of(env)]) if rows is None else rows
        observation = rows[0] if isinstance(core, gym.Env) else rows
    for layer in _layers(env):
        observation = _shown_by(layer, observation)
    return observation


def is_same(given: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(is_same(given.get(key), expected[key]) for key in expected)
    given = np.asarray(given)
    return np.array_equal(given, np.asarray(expected, given.dtype if given.dtype.kind == "f" else None))


def is_latest(env: Any, obs: Any) -> bool:
    return all(batch.started for batch in batches_of(env)) and is_same(obs, shown(env))


def is_traceable(env: Any) -> bool:
    """Whether `shown` is right for any observation. A wrapper counts by its code, and not by its name."""
    core, layers = env.unwrapped, _layers(env)
    if isinstance(core, vector.SyncVectorEnv):
        inner = [layer for single in core.envs for layer in _layers(single)]
        if any(isinstance(layer, _MAPPERS) for layer in inner):
            return False
        layers += inner
    methods = [method for layer in layers for method in (layer.step, layer.reset)]
    is_remote = isinstance(core, vector.AsyncVectorEnv)
    return not is_remote and all(method.__module__ in _TRUSTED_MODULES for method in methods)
