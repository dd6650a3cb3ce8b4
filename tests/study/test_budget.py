"""What a learner's steps cost, and which episodes it can reach."""

import copy
import multiprocessing
import time

import gymnasium as gym
import numpy as np
import pytest
from study.toy_learners import SMALL, SWAP, first, late_expert, row_of, run, spend

import pocket_arcade as pa
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.rng import streams
from pocket_arcade.evaluation.benchmark.protocol import VALIDATION_SEED
from pocket_arcade.evaluation.worlds import Stream, derive_seeds


def inside(check, tasks=SWAP, **how):
    """Runs a check as a learner. A study catches what it raises, so that is raised again."""

    def learner(task):
        check(task)
        return "random"

    study = run({"mine": learner}, tasks, **{"episodes": 2} | how)
    assert "traceback" not in study.rows[0], study.rows[0]["traceback"]


def test_every_kind_of_step_counts():
    def check(task):
        for env in (task.make(), gym.make(task.id)):
            env.reset()
            env.step(0)
        copy.deepcopy(env).step(0)
        assert task.steps_used == 3
        for how in ({}, {"threads": 2}, {"vectorization_mode": "sync"}):
            envs = task.make_vec(4, **how)
            envs.reset()
            envs.step(np.zeros(4, int))
        assert task.steps_used == 15
        simulator = task.simulator()
        states = simulator.step(simulator.reset(2), [0, 0])[0]
        children = simulator.expand(states)[0]
        assert (task.steps_used, task.steps_left) == (17 + len(children), 983 - len(children))

    inside(check, steps=1000)


def test_two_players_steps_count():
    def check(task):
        pair = pa.parallel_env(task.id)
        pair.reset(seed=0)
        pair.step(dict.fromkeys(pair.agents, 0))
        assert task.steps_used == 1

    inside(check, "Duel-v0 max_steps=3")


def test_starting_an_episode_is_no_step():
    def check(task):
        envs = task.make_vec(3, max_steps=2)
        envs.reset()
        for _ in range(7):  # the third and the sixth only start new episodes
            envs.step(np.zeros(3, int))
        assert task.steps_used == 3 * 5

    inside(check)


def test_a_step_past_the_budget_is_not_taken():
    def check(task):
        envs = task.make_vec(8)
        envs.step(first(*envs.reset()))
        before = envs.get_state()
        with pytest.raises(pa.BudgetSpent, match="2 of 10 are left"):
            envs.step(envs.action_masks().argmax(axis=1))
        assert (envs.get_state(), task.steps_left) == (before, 2)
        spend(task, 2)

    inside(check, steps=10)
    assert Budget.current is None


def test_no_seed_leads_to_a_test_or_validation_episode():
    seeds = [seed for root in (0, VALIDATION_SEED) for seed in derive_seeds(root, Stream.EVALUATION, 2)]
    held_out = {board.tobytes() for board in gym.make_vec(SWAP, 4).reset(seed=seeds)[0]}

    def check(task):
        boards = [*task.make_vec(4).reset(seed=seeds)[0]]
        for seed, env in zip(seeds, [task.make(), gym.make(SWAP)] * 2, strict=True):
            boards += [env.reset(seed=seed)[0], *task.simulator().reset(1, seed).observation]
            env.unwrapped.set_state(env.unwrapped.get_state(), seed=seed)
            boards.append(env.reset()[0])
            env.unwrapped.np_random = np.random.default_rng(seed)
            boards.append(env.reset()[0])
        assert len({board.tobytes() for board in boards} - held_out) == 4  # a seed still fixes its episode
        assert not held_out & {board.tobytes() for board in boards}
        with pytest.raises(ValueError, match="may not play"):
            pa.evaluate(first, SWAP, 2)

    inside(check)


def test_not_even_a_seed_that_undoes_the_key_does():
    budget = Budget(1, 5, [7], print)
    assert budget.training_streams(np.array([7 ^ 5], np.uint64))[0] != streams([7])[0]


def test_runs_repeat_themselves_and_share_no_worlds():
    seen = []

    def check(task):
        seen.append(
            {bytes(row) for seed in (None, task.seed) for row in task.make_vec(8).reset(seed=seed)[0]}
        )

    inside(check, seeds=2)
    inside(check, seeds=1)
    assert seen[0] == seen[2] and len(seen[0] | seen[1]) == 32


def test_a_learner_cannot_change_its_task():
    def check(task):
        for refused, cause in [
            (lambda: task.make(rows=3), "cannot change"),
            (lambda: task.report(first, scramble=1), "unknown keyword"),
        ]:
            with pytest.raises(ValueError, match=cause):
                refused()

    inside(check, SMALL)


def test_steps_cannot_move_to_another_process():
    study = run({"mine": lambda task: multiprocessing.get_context("spawn").Process(target=print).start()})
    assert "may start no processes" in row_of(study, "mine")["missing"]
    assert not multiprocessing.current_process().daemon


def test_the_curve_is_of_the_policy_that_was_reported_by_then():
    row = row_of(run({"mine": late_expert}), "mine")
    options = {"rows": 2, "columns": 2, "max_steps": 12}
    random = pa.evaluate("random", "Puzzle8-v0", 6, VALIDATION_SEED, **options).score
    assert [(point["steps"], point["score"]) for point in row["curve"]] == [
        (steps, random if steps < 50 else 1) for steps in range(0, 101, 10)
    ]
    assert (row["steps"], row["score"]) == (100, 1)


def test_measuring_costs_neither_steps_nor_seconds(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])

    def learner(task):
        simulator = task.simulator()

        def policy(obs, info):
            clock[0] += 100
            simulator.expand(simulator.reset(5))
            return first(obs, info)

        for _ in range(4):
            clock[0] += 1
            task.report(policy, batched=True)
            spend(task, 5)

    row = row_of(run({"mine": learner}), "mine")
    assert [(point["steps"], point["seconds"]) for point in row["curve"]] == [(0, 1), (10, 3), (20, 4)]


def test_the_policy_gets_the_observation_that_it_trained_on():
    shapes = set()

    def learner(task, others):
        shapes.add(task.make(observation="flat").observation_space.shape)
        for _ in range(others):
            task.make()
        return lambda obs, info: shapes.add(obs.shape) or 0

    study = run({"one": lambda task: learner(task, 0), "two": lambda task: learner(task, 1)})
    assert shapes == {(16,)} and "say which" in row_of(study, "two")["missing"]
