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
from pocket_arcade.evaluation.benchmark import progress, running, tables
from pocket_arcade.evaluation.benchmark.aggregates import Runs
from pocket_arcade.evaluation.benchmark.protocol import numbers, read_protocol
from pocket_arcade.evaluation.benchmark.references import recorded_play
from pocket_arcade.evaluation.benchmark.results import RESULTS_FORMAT, Benchmark, Cell

PUZZLE, SWAP = "Puzzle8-v0", "Match3Swap-v0"
OUR_IDS = [env_id for game in OUR_GAMES for env_id in game.ids]
SWEEP = RELEASED / "sweep"


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def table_of(**scores):
    """From each agent's list of ids, each a list of its runs' scores."""
    cells = [
        Cell(f"id-{number}", agent, runs=Runs(np.array(runs), 0.0))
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


def test_intervals_hold_rliables():
    """The expected figures are those of rliable 1.2.0, from `benchmarks/compare_rliable.py`."""
    rng = np.random.default_rng(0)
    table = table_of(a=rng.beta(3, 2, (5, 7)).round(2).T, b=rng.beta(2, 2, (5, 7)).round(2).T)
    for ours, (value, low, high) in [
        (table.iqm("a"), (0.5695, 0.5042, 0.6395)),
        (table.probability_of_improvement("a", "b"), (0.5743, 0.4371, 0.7057)),
    ]:
        assert ours.value == pytest.approx(value, abs=1e-4)
        assert ours.low < low < high < ours.high < ours.low + 2.5 * (high - low)


def test_an_id_with_more_runs_weighs_no_more():
    table = table_of(a=[[0.0] * 6, [1.0] * 2])
    assert (table.iqm("a").value, table.profile("a", [0.5])[0, 0]) == pytest.approx((0.5, 0.5))


def test_a_lone_runs_interval_is_that_of_its_episodes_and_copies_add_nothing():
    table = pa.benchmark({"once": first, "five": [first] * 5}, SWAP, batched=True, references=False)
    result, (value, low, high) = pa.evaluate(first, SWAP, batched=True), table.iqm("once")
    half = result.ci95 / (result.expert_return - result.random_return)
    assert (value - low, high - value) == pytest.approx((half, half), rel=0.05)
    assert table.iqm("five") == pytest.approx(table.iqm("once"))
    assert row_of(table, "five", SWAP)["ci95"] == pytest.approx(result.ci95)
    _, low, high = table.probability_of_improvement("five", "once")
    assert (low, high) == (0, 1)


def test_runs_that_differ_or_never_won_leave_doubt():
    table = pa.benchmark({"two": ["random", "heuristic"], "lost": "random"}, PUZZLE, 20, references=False)
    assert row_of(table, "two", PUZZLE)["ci95"] > 5 * pa.evaluate("heuristic", PUZZLE, 20).ci95
    assert table.iqm("lost").high == pytest.approx(3 / 20, rel=0.05)


def test_one_episode_gives_no_interval():
    table = pa.benchmark("heuristic", PUZZLE, 1, references=False)
    assert table.iqm("heuristic")[1:] == (None, None)
    assert "no interval" in repr(table)


@pytest.mark.parametrize(("env_id", "episodes"), [(SWAP, 3), (PUZZLE, 3), (PUZZLE, 100), (PUZZLE, 110)])
def test_eval_and_benchmark_give_one_score(env_id, episodes):
    table = pa.benchmark("heuristic", env_id, episodes)
    row, alone = table.rows[0], pa.evaluate("heuristic", env_id, episodes, expert_episodes=episodes)
    assert row["score"] == row["benchmark_score"] == alone.score
    assert {row["episodes"] for row in table.rows if row["id"] == env_id} == {episodes}


def test_a_released_benchmark_opens_with_one_score():
    path = RELEASED.with_name("0.2.0") / "benchmark" / "benchmark.json"
    stored, rows = json.loads(path.read_text())["rows"], RESULTS_FORMAT.read(path, dict)["rows"]
    for old, new in zip(stored, rows, strict=True):
        moved = {"score": old["benchmark_score"], "earlier_score": old["score"]} if "score" in old else {}
        assert new == old | moved
    assert ["Puzzle8-v0", "0.000", "0.371", "0.891", "0.896", "1.000"] in tables.report(rows, 100)[1]


def test_scores_come_from_the_episodes_of_evaluate():
    table = pa.benchmark({"rule": "heuristic", "mine": first}, [PUZZLE, SWAP], batched=True)
    puzzle, best = pa.evaluate("heuristic", PUZZLE), pa.evaluate("expert", PUZZLE)
    swaps = pa.evaluate(first, SWAP, batched=True)
    ratios = puzzle.successes * best.lengths / puzzle.lengths
    assert table.scores("rule")[PUZZLE] == pytest.approx([ratios.mean()])
    assert puzzle.score == pytest.approx(ratios.mean())
    assert table.scores("mine")[PUZZLE] == [0]
    assert table.scores("mine")[SWAP] == pytest.approx([swaps.score])
    assert row_of(table, "mine", SWAP).items() >= (swaps.summary | {"agent": "mine"}).items()
    assert table.iqm("expert").value == pytest.approx(1)
    assert row_of(table, "mine")["protocol"] == 1


def test_a_task_has_options_and_each_may_have_a_policy_of_its_own(cli):
    easy = f"{PUZZLE} scramble=4"
    each = {"puzzle8": "heuristic", easy: ["expert", "random"], SWAP: first}
    table = pa.benchmark({"mine": each}, [PUZZLE, (PUZZLE, {"scramble": 4}), f"{PUZZLE},rows=2", SWAP], 5)
    assert {task: scores.tolist() for task, scores in table.scores("mine").items()} == {
        PUZZLE: [pa.evaluate("heuristic", PUZZLE, 5).score],
        easy: [1, pa.evaluate("random", PUZZLE, 5, scramble=4).score],
        f"{PUZZLE} rows=2": [pa.evaluate("heuristic", PUZZLE, 5, rows=2).score],
        SWAP: [pa.evaluate(first, SWAP, 5).score],
    }
    assert list(table.scores("ppo")) == [PUZZLE, SWAP]
    Path("nets.py").write_text("each = {'Puzzle8-v0': lambda obs, info: obs[:, 0] % 4}")
    result = cli("benchmark", easy, "--agent", "nets.py:each", "--batched", "--no-references", "--json")
    row, total = map(json.loads, result.out.splitlines())
    alone = pa.evaluate(lambda obs, info: obs[0] % 4, PUZZLE, scramble=4)
    assert (row["score"], total["protocol"]) == (alone.score, None)


def test_a_better_expert_changes_no_benchmark_score(monkeypatch):
    def swaps():
        return row_of(pa.benchmark({"mine": first}, SWAP, batched=True, references=False), "mine", SWAP)

    before, recorded = swaps(), baselines.recorded_returns
    monkeypatch.setattr(baselines, "recorded_returns", lambda env_id: 2 * recorded(env_id))
    after = swaps()
    assert [after[key] for key in ("score", "expert_return")] == [before["score"], before["expert_return"]]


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


def puzzles_only(obs, info):
    return first(obs.reshape(3, 3), info)


def test_every_iqm_covers_the_same_ids():
    table = pa.benchmark({"mine": puzzles_only, "any": "heuristic"}, [PUZZLE, SWAP], 2, references=False)
    assert "cannot reshape" in row_of(table, "mine", SWAP)["missing"]
    assert (row_of(table, "mine")["iqm"], row_of(table, "any")["ids"]) == (None, [PUZZLE, SWAP])
    assert row_of(table, "any")["probability_of_improvement"]["mine"]["ids"] == [PUZZLE]
    assert table.iqm("any", [PUZZLE]).value == table.scores("any")[PUZZLE] != table.iqm("any").value
    assert all(words in repr(table) for words in ("missing on Match3Swap-v0", "On Puzzle8", "not comparable"))

    alone = pa.benchmark({"mine": puzzles_only}, [PUZZLE, SWAP], 2)
    assert {tuple(row["ids"]) for row in alone.rows if row.get("iqm") is not None} == {(PUZZLE,)}
    assert "Every IQM covers Puzzle8-v0" in repr(alone)
    with pytest.raises(ValueError, match="cannot reshape"):
        pa.benchmark({"mine": puzzles_only}, SWAP, 2)


def test_a_failed_run_counts_as_random_play():
    table = pa.benchmark({"mine": [puzzles_only, "heuristic"]}, SWAP, 4, references=False)
    row, good = table.rows[0], pa.evaluate("heuristic", SWAP, 4)
    assert (row["run_scores"], row["failed_runs"]) == ([good.score, 0], 1)
    assert row["score"] == pytest.approx(good.score / 2)
    assert row["mean_return"] == pytest.approx((good.mean_return + good.random_return) / 2)
    assert "(2 runs, 1 failed)" in repr(table)
    assert "cannot reshape" in row["error"]
    idle = pa.benchmark({"mine": [puzzles_only, lambda obs, info: 0]}, SWAP, 4, references=False)
    worse, failed = idle.rows[0]["run_scores"]
    assert worse == failed < 0


def test_agents_that_fail_everywhere_cost_the_others_nothing(cli):
    Path("broken.py").write_text("def act(obs, info):\n    raise KeyError('lost')")
    shutil.copytree(shipped_agents(PUZZLE)["ppo"], "misfit")
    shutil.copy(shipped_agents(SWAP)["ppo"] / "best.safetensors", "misfit")
    agents = [word for name in ("broken.py:act", "misfit", "heuristic") for word in ("--agent", name)]
    result = cli("benchmark", PUZZLE, *agents, "--episodes", 2, "--no-references", "--json")
    broken, misfit, good, *totals = map(json.loads, result.out.splitlines())
    assert (broken["missing"], "missing" in misfit) == ("KeyError: 'lost'", True)
    assert [total["iqm"] for total in totals] == [None, None, good["score"]]
    assert (result.status, result.err) == (1, "No result on any id for: broken.py:act, misfit\n")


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
