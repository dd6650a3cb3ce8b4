"""`train ID --features raw` in whichever release is installed, with no logs or checkpoints."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from race import Task, race, read_task

from pocket_arcade.train.runs.request import Request, learner_class, make_plan


def unsolved(task: Task, env: gym.vector.VectorEnv, act: Callable[[Any, Any], Any]) -> Iterator[int]:
    observations, info = env.reset(seed=task.board_seed)
    assert env.unwrapped.batch.state.tiles.tolist() == task.boards
    playing = np.ones(env.num_envs, np.bool_)
    for _ in range(task.step_limit):
        yield int(playing.sum())
        observations, _, solved, _, info = env.step(act(observations, info))
        playing &= ~solved


class Arcade:
    def __init__(self, task: Task, seed: int) -> None:
        tuned = task.settings | {"threads": 1}
        plan = make_plan(Request(task.id, "ppo", seed, task.steps, tuned=tuned, features="raw"))
        self._task, self._learner = task, learner_class("ppo")(plan, torch.device("cpu"), 0)
        self._worlds = self._learner.env
        self._worlds.curriculum.update(0.0)
        self._worlds.start()

    def learn_round(self, progress: float) -> int:
        learner, before = self._learner, self._learner.steps
        learner.progress = progress
        self._worlds.curriculum.update(progress)
        learner.learn_round()
        return learner.steps - before

    def unsolved(self) -> Iterator[int]:
        task, learner = self._task, self._learner
        env = gym.make_vec(task.id, len(task.boards), **learner.plan.options)
        return unsolved(task, env, learner.agent(learner.card(), env).act)


if __name__ == "__main__":
    race(Arcade, read_task())
