import csv
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation import baselines
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.result import EVALUATION_FORMAT
from pocket_arcade.evaluation.scale import Scale
from pocket_arcade.evaluation.scoring import evaluate, play_evaluation

CHEAP_EXPERTS = ("Puzzle8-v0", "CommandInput-v0", "CommandInputArcade-v0")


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
    assert "a step before" in summary["memory"]


def test_the_score_runs_from_random_to_expert():
    for agent, score in (("random", 0), ("expert", 1)):
        assert evaluate("Puzzle8-v0", agent, 10, 1, {}).summary["score"] == score
    assert pa.evaluate("random", "Match3Swap-v0", 120).score == 0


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


@pytest.mark.parametrize(
    "env_id",
    [pytest.param(name, marks=[] if name in CHEAP_EXPERTS else pytest.mark.slow) for name in listings()],
)
def test_the_experts_record_is_current(env_id):
    recorded, count = baselines.recorded_returns(env_id), 50 if env_id == "Duel-v0" else 100  # the dearest
    assert len(recorded) == 100
    played = play_evaluation(env_id, "expert", count, 0, {})[0]
    assert played.returns == pytest.approx(recorded[:count], abs=1e-6)


@pytest.mark.parametrize("options", [{}, {"manhattan_bonus": 0.3}, {"max_steps": 60}])
def test_a_puzzles_score_is_the_experts_moves_over_the_agents(options):
    mine, best = (pa.evaluate(agent, "Puzzle8-v0", 30, 3, **options) for agent in ("heuristic", "expert"))
    assert mine.scores == pytest.approx(mine.successes * best.lengths / mine.lengths)
    assert 0 < mine.score == pytest.approx(mine.scores.mean())


def test_a_step_with_no_move_costs_a_puzzles_score():
    played = Played(np.array([-8.0]), np.array([5]), np.array([True]), [], idle_returns=np.array([-3.0]))
    assert Scale("moves", -200, np.array([-4.0])).scores(played) == [0.5]


@pytest.mark.parametrize(("episodes", "most", "shared"), [(30, 100, 30), (40, 7, 7)])
def test_the_score_is_of_the_episodes_that_the_expert_played_too(episodes, most, shared):
    how = {"env_id": "Match3Swap-v0", "seed": 4, "turns": 2}
    result = pa.evaluate("heuristic", episodes=episodes, expert_episodes=most, **how)
    low, high = (pa.evaluate(agent, episodes=shared, **how).mean_return for agent in ("random", "expert"))
    assert (result.random_return, result.expert_return, result.expert_episodes) == (low, high, shared)
    assert result.score == pytest.approx((result.returns[:shared].mean() - low) / (high - low))
    assert ("on the first 7 episodes" in str(result)) == (shared < episodes)


def test_the_expert_goes_on_where_its_record_ends_and_says_so_when_it_is_slow(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("pocket_arcade.envs.waiting.QUIET_SECONDS", 0)
    monkeypatch.delenv("POCKET_ARCADE_QUIET")
    monkeypatch.setattr("pocket_arcade.evaluation.cache.cache_folder", lambda: tmp_path)
    assert pa.evaluate("random", "Puzzle8-v0", 120).expert_episodes == 100
    more = pa.evaluate("random", "Puzzle8-v0", 120, expert_episodes=120)
    assert more.expert_return == pa.evaluate("expert", "Puzzle8-v0", 120).mean_return
    assert capsys.readouterr().err.count("The expert is playing 20 of these episodes") == 1


def test_an_agent_that_never_won_may_still_win_now_and_then():
    result = pa.evaluate("random", "Puzzle8-v0", 20)
    assert (result.returns == -200).all()
    assert result.ci95 == pytest.approx(3 / 20 * (200 + baselines.recorded_returns(result.id)[:20].max()))


@pytest.mark.parametrize(
    ("env_id", "episodes", "holds"),
    [("Match3Swap-v0", 20, True), ("Match3Swap-v0", 1000, False), ("Puzzle8-v0", 20, False)],
)
def test_a_stored_score_of_another_definition_moves_aside(env_id, episodes, holds):
    stored = {"id": env_id, "episodes": episodes, "expert_episodes": 20, "score": 0.5, "ci95": 1.0}
    stored |= {"mean_return": 1, "random_return": 0, "expert_return": 3}
    read = EVALUATION_FORMAT.upgrade(stored | {"format_version": 1}, "")
    moved = {} if holds else {"score": None, "earlier_score": 0.5}
    assert read == stored | moved | {"ci95": pytest.approx(np.hypot(1 + 3 / episodes, 6 / episodes))}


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
