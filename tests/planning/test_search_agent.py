"""`train --algo search`, and the agents that it makes."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import ROOT, run_python, tuned

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.runs.request import Request, learner_class, make_plan

BRIEF = {"validations": 1, "validation_episodes": 2, "evaluation_episodes": 10, "layers": [32]}


def started(env_id, **options):
    plan = make_plan(Request(env_id, "search", steps=1000, options=options, tuned={"layers": [16]}))
    learner = learner_class("search")(plan, torch.device("cpu"), 0)
    learner.env.update(0.0)
    learner.env.start()
    return learner


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {}) for spec in OUR_GAMES for env_id in spec.ids),
        ("Duel-v0", {"opponent": "heuristic"}),
        ("Puzzle8-v0", {"observation": "pixels", "observation_size": 32}),
        ("Puzzle8-v0", {"observation": "index", "rows": 2}),
    ],
)
def test_it_counts_its_steps_and_plays_legally_whatever_the_real_future(env_id, options):
    learner, budget = started(env_id, max_steps=4, **options), Budget(10**6, 0, [], print)
    with budget.opened():
        learner.learn_round()
    assert learner.steps == budget.used > 2 * learner.settings.worlds * learner.settings.rollout_steps
    env = gym.make(env_id, max_steps=4, **options)
    obs, info = env.reset(seed=0)
    start, actions = env.unwrapped.get_state(), set()
    for future in range(3):
        env.unwrapped.set_state(start, seed=future)
        before = env.unwrapped.get_state()
        actions.add(learner.agent(learner.card(), env).act(obs, info))
        assert env.unwrapped.get_state() == before
    assert len(actions) == 1
    assert info["action_mask"][actions.pop()]


@pytest.mark.slow
def test_it_does_not_see_what_a_duel_hides():
    learner, envs = started("Duel-v0"), gym.make_vec("Duel-v0", 16)
    envs.reset(seed=0)
    for _ in range(12):
        obs, *_, info = envs.step(np.zeros(16, int))
    first = learner.agent(learner.card(), envs).act(obs, info)
    hidden = envs.batch.state.fighters.copy()
    envs.game.hide(envs.batch.state)
    assert (hidden != envs.batch.state.fighters).any()
    assert (learner.agent(learner.card(), envs).act(obs, info) == first).all()


@pytest.mark.slow
def test_a_plug_in_is_learned_resumed_and_played_without_torch(tmp_path):
    game, run = f"{ROOT / 'examples' / 'corridor.py'}:Corridor-v0", tmp_path / "run"
    train = "-m", "pocket_arcade", "train", game, "--out", run, "--json"
    run_python(*train, "--algo", "search", "--steps", 30_000, *tuned(BRIEF), check=True)
    result = json.loads(run_python(*train, "--resume", "--steps", 60_000, check=True).stdout)
    assert (result["steps"] >= 60_000, result["mean_return"]) == (True, result["expert_return"])
    program = f"""
import sys
sys.modules["torch"] = None
import pocket_arcade as pa
print(*(pa.evaluate({str(run)!r}, {game!r}, 10, budget=budget).score for budget in (0, 3)))"""
    assert run_python("-c", program).stdout.split() == ["1.0", "1.0"]


@pytest.mark.slow
@pytest.mark.parametrize("steps", [20, 5000])
def test_a_study_keeps_to_its_budget_and_saves_the_agent_that_it_scored(tmp_path, steps):
    task = "Puzzle8-v0 rows=2 max_steps=30"
    (row,) = pa.study({"search": "search"}, [task], steps=steps, seeds=1, episodes=5, out=tmp_path).rows[:1]
    assert 0.8 * steps - 20 <= row["steps"] <= steps
    (card,) = tmp_path.rglob("card.json")
    assert pa.evaluate(card.parent, "Puzzle8-v0", 5).mean_return == row["mean_return"]


def test_a_plan_is_dropped_when_the_game_goes_another_way():
    env, rng = gym.make("Puzzle15-v0", scramble=12), np.random.default_rng(0)
    agent, (obs, info) = make_agent("search", env, budget=8), env.reset(seed=0)
    for step in range(40):
        action = agent.act(obs, info)
        if step in (1, 4):
            action = rng.choice([other for other in np.flatnonzero(info["action_mask"]) if other != action])
        obs, _, solved, _, info = env.step(action)
        if solved:
            break
    assert solved


def test_the_budget_is_set_by_name_keyword_or_flag(cli):
    def returned(*words):
        result = cli("eval", "Puzzle15Tap-v0", "--episodes", 3, "--json", *words)
        return json.loads(result.out)["mean_return"]

    alone, narrow = returned("--agent", "search@0"), returned("--agent", "search", "--budget", 32)
    assert alone < narrow == returned("--agent", "Search@32")
    assert pa.evaluate("search", "Puzzle15Tap-v0", 3, budget=32).mean_return == narrow


@pytest.mark.parametrize(
    ("name", "budget", "message"),
    [
        ("ppo", 5, "ppo has no search budget"),
        ("expert@5", None, "expert has no search budget"),
        ("policy.py:act", 5, "has no search budget"),
        ("search", -1, "budget must be"),
        ("search", 10**6, "100,000"),
        ("value", 0, "from 1 to"),
    ],
)
def test_a_budget_that_does_not_fit_is_refused(name, budget, message):
    with pytest.raises(ValueError, match=message):
        make_agent(name, gym.make("Puzzle15-v0"), budget=budget)


def test_continuous_actions_and_designed_features_are_refused():
    request = Request("BallDodge-v0", "search")
    with pytest.raises(ValueError, match="these are continuous"):
        make_plan(request._replace(options={"continuous": True}))
    with pytest.raises(ValueError, match="no designed features"):
        make_plan(request._replace(features="designed"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "mark"),
    {
        "Puzzle15-v0": 0.95,
        "Puzzle24-v0": 0.85,
        "Puzzle15Tap-v0": 0.85,
        "Match3-v0": 0.7,
        "Match3Swap-v0": 0.75,
    }.items(),
)
def test_a_shipped_agent_is_near_the_expert(env_id, mark):
    assert pa.evaluate("search", env_id, 10).score > mark
