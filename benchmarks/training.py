"""What the puzzle costs a trainer: `make_sb3_env` beside `DummyVecEnv`, and its share of PPO's time."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from timing import Workload, one_core, rates

from pocket_arcade.train import make_sb3_env
from pocket_arcade.train.runs.request import Request, learner_class, make_plan

ID = "Puzzle15-v0"
WORLDS = 256
EPISODE_STEPS = 500
# SB3's defaults suit a few environments. With them, updates would dwarf any environment's time.
LIGHT_UPDATES = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2}


def vec_steps(env: VecEnv) -> Workload:
    """One episode of random legal actions in every world, and its reset."""
    rng, actions = np.random.default_rng(0), []
    env.seed(0)
    env.reset()
    for _ in range(EPISODE_STEPS):
        masks = get_action_masks(env)
        actions.append((rng.random(masks.shape) + masks).argmax(axis=1))
        env.step(actions[-1])

    def replay() -> int:
        # Later episodes have other boards, so some moves are masked. Those cost as much as any.
        for batch in actions:
            env.step(batch)
        return EPISODE_STEPS * WORLDS

    return replay


def share_of_time(work: Callable[[], object], owner: object, *methods: str) -> float:
    """The share of `work`, once warm, that it spends in some methods of one object."""
    work()
    inside = 0.0

    def timed(method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        nonlocal inside
        entered = time.process_time()
        result = method(*arguments, **options)
        inside += time.process_time() - entered
        return result

    for name in methods:
        setattr(owner, name, partial(timed, getattr(owner, name)))
    started = time.process_time()
    work()
    seconds = time.process_time() - started
    for name in methods:
        delattr(owner, name)
    return inside / seconds


def share_of_stock_ppo(env: VecEnv) -> float:
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **LIGHT_UPDATES)
    learn = partial(model.learn, 4 * WORLDS * model.n_steps, reset_num_timesteps=False)
    return share_of_time(learn, env, "step", "env_method")  # the latter fetches the masks


def shares_of_own_recipe() -> dict[str, float]:
    plan = make_plan(Request(ID, "ppo", 0, None, None, {}, None, {"threads": 1}))
    learner = learner_class("ppo")(plan, torch.device("cpu"), 0)
    learner.env.curriculum.update(0.0)
    learner.env.start()

    def learn() -> None:
        for _ in range(3):
            learner.learn_round()

    return {
        "game": share_of_time(learn, learner.env.game, "step", "reset"),
        "game_aids_and_features": share_of_time(learn, learner.env, "step"),
    }


@one_core()
def run(data: Path | None = None) -> dict[str, Any]:
    torch.set_num_threads(1)
    envs = {
        "make_sb3_env": make_sb3_env(ID, WORLDS),
        "DummyVecEnv": DummyVecEnv([partial(gym.make, ID)] * WORLDS),
    }
    steps = rates({name: vec_steps(env) for name, env in envs.items()}, rounds=3)
    return {
        "steps_per_second": steps,
        "times_dummy": steps["make_sb3_env"] / steps["DummyVecEnv"],
        "share_of_stock_ppo": {name: share_of_stock_ppo(env) for name, env in envs.items()},
        "share_of_own_recipe": shares_of_own_recipe(),
    }
