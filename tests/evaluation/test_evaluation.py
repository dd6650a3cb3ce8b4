import csv
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.baselines import EXPERT_RECORD
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.evaluation.scoring import evaluate, play_evaluation


@pytest.mark.parametrize(
    ("count", "quantile"), [(2, 12.706), (3, 4.303), (6, 2.571), (11, 2.228), (101, 1.984)]
)
def test_intervals_use_students_t(count, quantile):
    values = np.arange(count) ** 2
    assert half_width(values) == pytest.approx(quantile * values.std(ddof=1) / count**0.5, rel=1e-3)


def test_rows_replay_in_a_single_environment(cli):
    result = cli("eval", "Puzzle8-v0", "--agent", "ppo", "--episodes", 5, "--rows", "rows.csv", "--json")
    summary = json.loads(result.out)
    rows = list(csv.DictReader(Path("rows.csv").read_text().splitlines()))
    env = gym.make("Puzzle8-v0")
    expert = make_agent("expert", env)
    for row in rows:
        (observation, info), moves, solved = env.reset(seed=int(row["seed"])), 0, False
        while not solved:
            observation, _, solved, _, info = env.step(expert.act(observation, info))
            moves += 1
        assert int(row["optimal_length"]) == moves <= int(row["length"]) == -float(row["return"])
    assert summary["excess_moves"] == np.mean(
        [int(row["length"]) - int(row["optimal_length"]) for row in rows]
    )
    assert summary["mean_length"] - summary["excess_moves"] == pytest.approx(-summary["expert_return"])
    assert "undo" in summary["memory"]


def test_the_score_runs_from_random_to_expert():
    for agent, score in (("random", 0), ("expert", 1)):
        assert evaluate("Puzzle8-v0", agent, 10, 1, {}).summary["score"] == score


def test_the_text_says_why_there_is_no_score():
    result = evaluate("Puzzle8-v0", "random", 3, 0, {"max_steps": 2})
    assert (result.score, result.random_return, result.expert_return) == (None, -2, -2)
    assert "-2.00 is no better, so there is no score" in str(result)


def test_more_episodes_only_add_to_an_evaluation():
    few, many = (play_evaluation("Puzzle8-v0", "expert", count, 0, {"rows": 2})[0] for count in (5, 1003))
    assert len(many.returns) == 1003
    np.testing.assert_array_equal(few.returns, many.returns[:5])


def test_a_game_that_cannot_be_won_has_no_success_rate(cli):
    summary = json.loads(cli("eval", "match3swap", "--agent", "random", "--episodes", 1, "--json").out)
    assert (summary["success_rate"], summary["ci95"], summary["mean_length"]) == (None, None, 30)


@pytest.mark.parametrize("env_id", listings())
def test_the_experts_record_is_current(env_id):
    recorded = json.loads(listings()[env_id].spec.data_path(EXPERT_RECORD).read_text())["returns"][
        env_id
    ].split()
    assert len(recorded) == 100
    assert play_evaluation(env_id, "expert", 1, 0, {})[0].returns[0] == float(recorded[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--episodes", 0), "episodes must be"),
        (("--agent", "nobody"), "choose from: expert, heuristic, random, ppo"),
        (("--set", "threads=2"), "unknown option"),
    ],
)
def test_bad_input(cli, arguments, cause):
    result = cli("eval", "Puzzle8-v0", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
