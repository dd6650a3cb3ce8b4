"""A run on several threads meets the same worlds as on one, and can be repeated."""

import threading
import time
from _thread import interrupt_main
from contextlib import closing

import numpy as np
import pytest
import torch
from support import run_python

from pocket_arcade.agents.networks.weights import NETWORK, read_tensors, under
from pocket_arcade.envs.core.threads import ThreadPool
from pocket_arcade.train.runs import request
from pocket_arcade.train.runs.loop import train
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

THREADED = ("Puzzle15-v0", "BallDodge-v0")
FLUSHED_SHARE = """
import torch
from pocket_arcade.train.runs.learner import flushing_denormals
from pocket_arcade.train.runs.request import Request, learner_class, make_plan

learner_class("ppo")(make_plan(Request("Puzzle8-v0", tuned={"threads": 2})), torch.device("cpu"), 0)
with flushing_denormals():
    print((torch.full([2**20], 1e-30) * 1e-10).view(torch.int32).eq(0).float().mean().item())
"""


@pytest.mark.parametrize("env_id", THREADED)
def test_a_recipe_takes_two_cores_where_there_are_two(monkeypatch, env_id):
    def threads(cores, **tuned):
        monkeypatch.setattr(request, "usable_cores", lambda: cores)
        return make_plan(Request(env_id, tuned=tuned, features="designed")).settings["threads"]

    assert [threads(cores) for cores in (1, 2, 16)] == [1, 2, 2]
    assert threads(1, threads=3) == 3


@pytest.mark.parametrize("env_id", THREADED)
def test_threads_change_nothing_that_the_learner_meets(env_id):
    def met(threads):
        plan = make_plan(
            Request(env_id, options={"max_steps": 9}, tuned={"threads": threads}, features="designed")
        )
        rng, steps = np.random.default_rng(0), []
        with closing(TrainingEnv(plan, 7, 0)) as env:
            env.start()
            for _ in range(30):
                allowed = env.policy_input.allowed
                steps.append((*env.step((rng.random(allowed.shape) + allowed).argmax(1)), *env.policy_input))
        return steps

    np.testing.assert_equal(met(3), met(1))


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_is_raised_only_once_the_helpers_have_written(error):
    written = []

    def work(number, _):
        if not number:
            raise error
        time.sleep(0.1)
        written.append(number)

    with closing(ThreadPool(2)) as pool, pytest.raises(error):
        pool.share(work, 2)
    assert written == [1]


def test_ctrl_c_ends_the_wait_for_another_thread():
    """Like Ctrl-C on Windows, `interrupt_main` does not wake a thread that waits with no timeout."""
    released, finished = threading.Event(), threading.Event()

    def work(number, _):
        if number:
            time.sleep(0.2)  # until the caller waits
            interrupt_main()
            released.wait(10)
            finished.set()

    try:
        with closing(ThreadPool(2)) as pool, pytest.raises(KeyboardInterrupt):
            pool.share(work, 2)
        assert not finished.is_set()
    finally:
        released.set()


@pytest.mark.slow
@pytest.mark.parametrize("env_id", THREADED)
def test_a_run_on_two_threads_can_be_repeated(tmp_path, env_id):
    brief = {"threads": 2, "rollout_steps": 4, "validations": 2, "validation_episodes": 9}
    asked = Request(env_id, steps=8000, options={"max_steps": 20}, tuned=brief | {"evaluation_episodes": 2})
    first, second = (train(make_plan(asked), tmp_path / name)["mean_return"] for name in "ab")
    weights = (under(NETWORK, read_tensors(tmp_path / name / "latest.safetensors")[0]) for name in "ab")
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert first == second


@pytest.mark.slow
def test_every_thread_of_torch_flushes_denormals():
    assert run_python("-c", FLUSHED_SHARE).stdout.strip() == "1.0"
