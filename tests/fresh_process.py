"""Run as a script, this uses every id from a cold start and prints what that loaded and compiled."""

import json
import sys

import gymnasium as gym

from pocket_arcade.envs.registry import listings


def heavy_modules():
    return sorted({"numba", "pygame", "torch"} & sys.modules.keys())


def ready_kernels():
    """Each kernel of ours, once for every signature that it has compiled or loaded."""
    from numba.core.dispatcher import Dispatcher

    ours = [module for name, module in sys.modules.items() if name.startswith("pocket_arcade")]
    kernels = {value for module in ours for value in vars(module).values() if isinstance(value, Dispatcher)}
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}


def late_kernels(env, act, steps):
    """The kernels that were not ready by the end of the first step."""
    observation, info = env.reset(seed=0)
    for step in range(steps):
        observation, _, terminated, truncated, info = env.step(act(observation, info))
        if step == 0:
            ready = ready_kernels()
        if not isinstance(env, gym.vector.VectorEnv) and (terminated or truncated):
            break
    return [name for name, _ in ready_kernels() - ready]


def use_every_id():
    report = {"on import": heavy_modules(), "late": []}
    from numba.core.event import install_recorder

    from pocket_arcade.agents import make_agent

    with install_recorder("numba:compile") as compilations:
        for env_id in listings():
            for env in (gym.make(env_id), gym.make_vec(env_id, 3, threads=2, max_steps=50)):
                report["late"] += late_kernels(env, make_agent("random", env, seed=0).act, 200)
        report["on play"] = heavy_modules()
        for env_id in listings():
            env = gym.make(env_id)
            report["late"] += late_kernels(env, make_agent("expert", env).act, 150)
    report["compiled"] = sorted({event.data["dispatcher"].__name__ for _, event in compilations.buffer})
    return report


if __name__ == "__main__":
    print(json.dumps(use_every_id()))
