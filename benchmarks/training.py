"""What a game costs a trainer: `make_sb3_env` beside `DummyVecEnv`, and its share of PPO's time."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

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
RAW_IDS = "Puzzle15-v0", "BallDodge-v0", "Match3Levels-v0"
RAW_SECONDS = 4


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
    """The share of `work` that it spends in some methods of one object."""
    inside = 0.0

    def timed(method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        nonlocal inside
        entered = time.process_time()
        result = method(*arguments, **options)
        inside += time.process_time() - entered
        return result

    with ExitStack() as patches:
        for name in methods:
            patches.enter_context(patch.object(owner, name, partial(timed, getattr(owner, name))))
        started = time.process_time()
        work()
        return inside / (time.process_time() - started)


def share_of_stock_ppo(env: VecEnv) -> float:
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **LIGHT_UPDATES)
    learn = partial(model.learn, 4 * WORLDS * model.n_steps, reset_num_timesteps=False)
    learn()
    return share_of_time(learn, env, "step", "env_method")  # the latter fetches the masks


def share_of_raw_run(env_id: str) -> float:
    """In a short run of `train ID --features raw`, with all its schedules. A first round warms it up."""
    plan = make_plan(Request(env_id, "ppo", tuned={"threads": 1}, features="raw"))
    learner = learner_class("ppo")(plan, torch.device("cpu"), 0)
    learner.env.update(0.0)
    learner.env.start()
    learner.learn_round()

    def learn() -> None:
        started = time.process_time()
        while (progress := (time.process_time() - started) / RAW_SECONDS) < 1:
            learner.progress = progress
            learner.env.update(progress)
            learner.learn_round()

    return share_of_time(learn, learner.env.batch, "step", "restart", "observe")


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
        "share_of_raw_run": {env_id: share_of_raw_run(env_id) for env_id in RAW_IDS},
        "raw_seconds": RAW_SECONDS,
    }
