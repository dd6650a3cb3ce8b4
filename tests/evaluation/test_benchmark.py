"""The benchmark's scores against `evaluate`, and its aggregates against SciPy and rliable."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from support import RELEASED

import pocket_arcade as pa
from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.evaluation import baselines
from pocket_arcade.evaluation.benchmark import progress, running
from pocket_arcade.evaluation.benchmark.protocol import numbers, read_protocol
from pocket_arcade.evaluation.benchmark.references import recorded_play
from pocket_arcade.evaluation.benchmark.results import Benchmark, Cell

PUZZLE, SWAP = "Puzzle8-v0", "Match3Swap-v0"
OUR_IDS = [env_id for game in OUR_GAMES for env_id in game.ids]
SWEEP = RELEASED / "sweep"


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def table_of(**scores):
    """From each agent's list of ids, each a list of its runs' scores."""
    cells = [
        Cell(f"id-{number}", agent, runs=len(runs), episode_scores=[np.atleast_1d(run) for run in runs])
        for agent, ids in scores.items()
        for number, runs in enumerate(ids)
    ]
    return Benchmark(cells, read_protocol(), 100)


def row_of(table, agent, env_id="all"):
    return next(row for row in table.rows if (row["agent"], row["id"]) == (agent, env_id))


@pytest.mark.parametrize(("ids", "runs"), [(1, 2), (3, 3), (5, 2), (10, 5), (7, 1)])
def test_aggregates_are_scipys(ids, runs):
    a, b = np.random.default_rng(ids).random((2, ids, runs)).round(1)
    table = table_of(a=a, b=b)
    wins = [stats.mannwhitneyu(ours, theirs).statistic / runs**2 for ours, theirs in zip(a, b, strict=True)]
    assert table.iqm("a").value == pytest.approx(stats.trim_mean(a, 0.25, axis=None))
    assert table.probability_of_improvement("a", "b").value == pytest.approx(np.mean(wins))
    assert table.profile("a", [0.2, 0.5])[0] == pytest.approx([np.mean(a > 0.2), np.mean(a > 0.5)])


def test_intervals_are_rliables():
    """The expected figures are those of rliable 1.2.0, from `benchmarks/compare_rliable.py`."""
    rng = np.random.default_rng(0)
    table = table_of(a=rng.beta(3, 2, (5, 7)).round(2).T, b=rng.beta(2, 2, (5, 7)).round(2).T)
    assert table.iqm("a") == pytest.approx((0.5695, 0.5042, 0.6395), abs=0.006)
    assert table.probability_of_improvement("a", "b") == pytest.approx((0.5743, 0.4371, 0.7057), abs=0.015)


def test_an_id_with_more_runs_weighs_no_more():
    table = table_of(a=[[0.0] * 6, [1.0] * 2])
    assert (table.iqm("a").value, table.profile("a", [0.5])[0, 0]) == pytest.approx((0.5, 0.5))


def test_a_lone_runs_interval_is_over_its_episodes():
    episodes = np.random.default_rng(0).normal(0.5, 0.2, 100)
    _, low, high = table_of(a=[[episodes]]).iqm("a")
    assert (low, high) == pytest.approx(
        stats.norm.interval(0.95, episodes.mean(), stats.sem(episodes)), abs=0.003
    )


def test_scores_come_from_the_episodes_of_evaluate():
    table = pa.benchmark({"rule": "heuristic", "mine": first}, [PUZZLE, SWAP], batched=True)
    puzzle, best = pa.evaluate("heuristic", PUZZLE), pa.evaluate("expert", PUZZLE)
    swaps = pa.evaluate(first, SWAP, batched=True)
    ratios = puzzle.successes * best.lengths / puzzle.lengths
    assert table.scores("rule")[PUZZLE] == pytest.approx([ratios.mean()])
    assert 0 < ratios.mean() < puzzle.score
    assert table.scores("mine")[PUZZLE] == [0]
    assert table.scores("mine")[SWAP] == pytest.approx([swaps.score])
    assert row_of(table, "mine", SWAP).items() >= (swaps.summary | {"agent": "mine"}).items()
    assert table.iqm("expert").value == pytest.approx(1)
    assert row_of(table, "mine")["protocol"] == 1


def test_a_better_expert_changes_no_benchmark_score(monkeypatch):
    def swaps():
        return row_of(pa.benchmark({"mine": first}, SWAP, 5, references=False), "mine", SWAP)

    before, recorded = swaps(), baselines.recorded_returns
    monkeypatch.setattr(baselines, "recorded_returns", lambda env_id: 2 * recorded(env_id))
    after = swaps()
    assert after["benchmark_score"] == before["benchmark_score"]
    assert after["score"] != before["score"]


def test_an_observation_is_for_the_users_policy_and_replays_no_record(monkeypatch):
    plays, play = [], baselines.play_policy

    def noting(env_id, options, seeds, policy, *others, **how):
        plays.append((policy.name, options))
        return play(env_id, options, seeds, policy, *others, **how)

    monkeypatch.setattr(baselines, "play_policy", noting)
    table = pa.benchmark(first, SWAP, 3, observation="flat")
    assert plays == [("first", {"observation": "flat"}), ("random", {}), ("heuristic", {})]
    assert {"ppo", "expert"} <= set(table.references)


def test_a_long_benchmark_tells_a_log_what_it_plays(cli, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert cli("benchmark", SWAP, "--agent", "random", "--episodes", 2).err.splitlines() == [
        "benchmark 1/2: your agents on Match3Swap-v0",
        "benchmark 2/2: the references on Match3Swap-v0",
    ]


def test_a_named_protocol_keeps_to_its_own_ids(monkeypatch):
    earlier = replace(read_protocol(), scales={SWAP: read_protocol().scales[SWAP]})
    monkeypatch.setattr(running, "read_protocol", lambda version: earlier)
    monkeypatch.setattr(running, "listings", lambda: [SWAP, PUZZLE])
    named, every = (pa.benchmark("random", protocol=version, references=False) for version in (1, None))
    assert (named.ids, row_of(named, "random")["protocol"]) == ([SWAP], 1)
    assert (every.ids, row_of(every, "random")["protocol"]) == ([SWAP, PUZZLE], None)


def test_an_agent_that_does_not_fit_is_missing_and_the_aggregate_says_so():
    def puzzles_only(obs, info):
        return first(obs.reshape(3, 3), info)

    table = pa.benchmark({"mine": puzzles_only, "any": "random"}, [PUZZLE, SWAP], 2, references=False)
    assert "cannot reshape" in row_of(table, "mine", SWAP)["missing"]
    assert (
        row_of(table, "mine")["ids"]
        == row_of(table, "any")["probability_of_improvement"]["mine"]["ids"]
        == [PUZZLE]
    )
    assert row_of(table, "mine")["protocol"] is None
    assert all(words in repr(table) for words in ("missing on Match3Swap-v0", "1 of 2", "not comparable"))
    with pytest.raises(ValueError, match="cannot reshape"):
        pa.benchmark({"mine": puzzles_only}, SWAP, 2)


def test_a_folder_of_runs_is_one_method_and_a_copy_counts_once(tmp_path):
    folder = shutil.copytree(SWEEP / "1-learning_rate=0.001", tmp_path / "method")
    shutil.copytree(folder / "seed-0", folder / "seed-0 copy")
    env_id = json.loads((folder / "seed-0" / "card.json").read_text())["id"]
    with pytest.warns(UserWarning, match="counts once"):
        table = pa.benchmark({"runs": folder}, [env_id, "BallDodge-v0"], 4, references=False)
    singly = [pa.benchmark({"one": folder / f"seed-{seed}"}, env_id, 4, references=False) for seed in (0, 1)]
    assert row_of(table, "runs", env_id)["run_scores"] == [one.scores("one")[env_id][0] for one in singly]
    assert row_of(table, "runs")["interval_over"] == "runs"
    assert "no run" in row_of(table, "runs", "BallDodge-v0")["missing"]


@pytest.mark.slow
def test_the_command_writes_the_table_the_chart_and_the_json(cli):
    result = cli("benchmark", PUZZLE, "--agent", "random", "--episodes", 3, "--out", "out", "--json")
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert json.loads(Path("out/benchmark.json").read_text())["rows"] == rows
    assert {row["agent"] for row in rows if row["id"] == "all"} >= {"random", "heuristic", "ppo", "expert"}
    assert "| Puzzle8-v0 | 0.000 |" in Path("out/benchmark.md").read_text()
    assert len(Image.open("out/benchmark.png").getcolors(10**6)) > 100


@pytest.mark.slow
def test_names_stay_text(tmp_path):
    table = pa.benchmark({"<b>a|b $x^$": first}, SWAP, 2, references=False)
    table.save(tmp_path)
    assert r"\<b\>a\|b" in (tmp_path / "benchmark.md").read_text()
    assert "&lt;b&gt;a|b" in table._repr_html_()
    assert "<img" in table._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--agent", "nobody"), "no agent 'nobody'"),
        (("--agent", "random", "--agent", "random"), "two agents are named"),
        (("--agent", SWEEP), "not one method"),
        (("--set", "scramble=3"), "unknown option"),
        (("--protocol", 99), "no protocol 99"),
        (("--episodes", 0), "episodes must be"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    result = cli("benchmark", PUZZLE, *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err


@pytest.mark.parametrize("env_id", OUR_IDS)
def test_the_protocol_and_the_shipped_agents_are_on_record(env_id):
    """`tools/record_protocol.py` writes the records."""
    protocol = read_protocol()
    episodes = baselines.EpisodeSet(env_id, {}, protocol.episodes, protocol.seed)
    scale = protocol.scales[env_id]
    assert scale.random_return == pytest.approx(episodes.random_returns.mean())
    assert len(numbers(scale.expert_returns)) == protocol.episodes
    assert scale.random_return < numbers(scale.expert_returns).mean() <= episodes.expert_returns.mean()
    assert [name for name in shipped_agents(env_id) if recorded_play(name, episodes) is None] == []


def test_a_recorded_agent_plays_as_on_record():
    episodes = baselines.EpisodeSet(PUZZLE, {}, 100, 0)
    played, recorded = episodes.play(Policy("ppo")), recorded_play("ppo", episodes)
    assert np.mean(played.returns == recorded.returns) > 0.9  # another processor may round a tie otherwise
