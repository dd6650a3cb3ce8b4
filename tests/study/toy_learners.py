"""Learners that take no time."""

import numpy as np

import pocket_arcade as pa

SMALL = "Puzzle8-v0 columns=2 max_steps=12 rows=2"
SWAP = "Match3Swap-v0"


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def spend(task, steps):
    """Exactly that many, since no episode of one world rests."""
    envs = task.make_vec(1, autoreset_mode="SameStep")
    envs.reset()
    for _ in range(steps):
        envs.step(np.zeros(1, int))


def late_expert(task):
    task.report("random")
    spend(task, task.steps_left // 2)
    task.report("expert")
    spend(task, task.steps_left + 1)


def idle(task):
    return first


def run(learners, tasks=SMALL, **how):
    return pa.study(learners, tasks, **{"steps": 100, "seeds": 1, "episodes": 6} | how)


def row_of(study, agent, task=SMALL):
    return next(row for row in study.rows if (row["agent"], row["id"]) == (agent, task))
