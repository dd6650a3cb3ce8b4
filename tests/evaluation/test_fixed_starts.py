"""`num_starts` limits an id to fixed starts, and evaluation keeps away from them."""

import json

import gymnasium as gym
import numpy as np
import pytest
from support import tuned

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.loop import Run
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

ID = "Puzzle15-v0"


def openings(env_id, seed, steps=40, **options):
    """The distinct beginnings of 40 episodes, in each of which the last legal action is taken."""
    envs = gym.make_vec(env_id, 40, **options)
    observations, infos = envs.reset(seed=seed)
    seen, running = [observations], np.ones(40, bool)
    for _ in range(steps):
        masks = infos.get("action_mask", np.ones((40, 1)))
        observations, _, terminated, truncated, infos = envs.step(
            (masks.cumsum(axis=1) * masks).argmax(axis=1)
        )
        seen.append(observations * running[:, None])
        running &= ~(terminated | truncated)
    return {row.tobytes() for row in np.stack(seen, axis=1)}


@pytest.mark.parametrize("env_id", listings())
def test_every_seed_gives_the_same_few_starts(env_id):
    few = openings(env_id, 0, num_starts=3)
    assert 1 < len(few) <= 3 < len(openings(env_id, 0))
    assert few == openings(env_id, 1000, num_starts=3) <= openings(env_id, 7, num_starts=4)


def test_later_episodes_draw_from_the_same_starts():
    envs, env = (
        gym.make_vec(ID, 1, num_starts=3, max_steps=1, autoreset_mode="SameStep"),
        gym.make(ID, num_starts=3),
    )
    envs.reset(seed=5)
    env.reset(seed=5)
    boards = [envs.step([0])[0].tobytes() for _ in range(30)]
    assert boards == [env.reset()[0].tobytes() for _ in range(30)]
    assert set(boards) == openings(ID, 0, steps=0, num_starts=3)


def test_a_policy_that_learned_its_starts_by_heart_fails_on_new_ones():
    env, known = gym.make("Puzzle8-v0", num_starts=3), {}
    expert = make_agent("expert", env)
    for seed in range(20):
        (obs, info), solved = env.reset(seed=seed), False
        while not solved:
            action = known[obs.tobytes()] = expert.act(obs, info)
            obs, _, solved, _, info = env.step(action)

    def by_heart(obs, info):
        return known.get(obs.tobytes(), 0)

    how = {"env_id": "Puzzle8-v0", "episodes": 10, "num_starts": 3, "max_steps": 35}
    seen = pa.evaluate(by_heart, training_starts=True, **how)
    assert (seen.success_rate, seen.score, seen.optimal_share) == (1, 1, 1)
    with pytest.warns(UserWarning, match="leaves out the fixed starts"):
        assert pa.evaluate(by_heart, **how).success_rate == 0


@pytest.mark.slow
def test_a_run_is_evaluated_on_new_starts_unless_asked(cli):
    settings = tuned({"validation_episodes": 2, "evaluation_episodes": 20, "validations": 1})
    assert (
        cli("train", "Puzzle8-v0", "--set", "num_starts=1", "--steps", 1, "--out", "run", *settings).status
        == 0
    )
    flags = ("eval", "Puzzle8-v0", "--agent", "run", "--episodes", 20, "--json")
    new, known = (json.loads(cli(*flags, *more).out) for more in [(), ("--training-starts",)])
    only_start = pa.evaluate("expert", "Puzzle8-v0", 1, num_starts=1, training_starts=True)
    assert known["expert_return"] == only_start.mean_return
    assert (
        new["expert_return"] == pa.evaluate("expert", "Puzzle8-v0", 20).mean_return != known["expert_return"]
    )


@pytest.mark.parametrize("features", ["designed", "raw"])
@pytest.mark.parametrize("env_id", ["Puzzle8-v0", "Puzzle15Tap-v0", "Match3Swap-v0"])
def test_a_run_with_fixed_starts_meets_them_all_and_no_others(env_id, features):
    plan = make_plan(Request(env_id, options={"num_starts": 4, "max_steps": 1}, features=features))
    env, met = TrainingEnv(plan, 32, 0), set()
    env.update(0.0)
    env.start()
    for progress in (0.0, 0.5, 1.0):
        env.update(progress)
        met |= {row.tobytes() for row in env.state.observation}
        env.step(env.policy_input.allowed.argmax(axis=1))
    assert met == openings(env_id, 0, steps=0, num_starts=4)


def test_a_trainer_that_deals_its_own_boards_refuses_fixed_starts():
    with pytest.raises(ValueError, match="num_starts"):
        make_plan(Request("Puzzle8-v0", "value", options={"num_starts": 4}))


@pytest.mark.slow
def test_the_log_shows_the_gap_between_training_starts_and_new_ones(tmp_path):
    brief = {"validations": 1, "validation_episodes": 100, "worlds": 128, "batch_size": 512, "entropy": 0.05}
    options = {"num_starts": 1, "rows": 2, "max_steps": 40}
    run = Run(
        make_plan(Request("Puzzle8-v0", steps=60_000, options=options, tuned=brief, features="raw")),
        tmp_path,
        "cpu",
    )
    list(run.learn())
    assert run.state.log[-1]["training_starts/mean_return"] > run.state.log[-1]["mean_return"] + 5
