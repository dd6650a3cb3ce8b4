"""Protocol 2's tasks qualify, and its references are ranked beside a study with no training."""

import json
from itertools import groupby
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from study.toy_learners import first, idle, row_of
from support import PAGES, ROOT, blocks, run_example

import pocket_arcade as pa
from pocket_arcade.evaluation.benchmark.protocol import VALIDATION_EPISODES, read_protocol
from pocket_arcade.evaluation.benchmark.task_spec import read_task, read_tasks
from pocket_arcade.evaluation.scale import mean_score
from pocket_arcade.evaluation.study.references import shipped_references
from pocket_arcade.evaluation.study.results import span
from pocket_arcade.train.study import running

PROTOCOL = read_protocol(2)
SMALL_BUDGET, LARGE_BUDGET = PROTOCOL.budgets
TASKS = {name: question.task for name, question in PROTOCOL.questions.items()}
CHANCE, PERCEPTION = TASKS["chance"], TASKS["perception"]


@pytest.fixture(autouse=True)
def _no_expert_plays(monkeypatch):
    monkeypatch.setattr(
        "pocket_arcade.evaluation.baselines.cached", lambda *_: pytest.fail("the expert played")
    )


def scores_of(reference):
    scale = PROTOCOL.scales[reference.task].scale()
    return [mean_score(scale.scores(run.played())) for run in reference.runs]


def test_a_question_stands_for_its_task():
    assert (
        [task.name for task in read_tasks(list(TASKS))]
        == [read_task(task).name for task in TASKS.values()]
        == [*TASKS.values()]
    )
    assert read_task(" Few_Starts") == read_task("few starts") == read_task(TASKS["few-starts"])
    assert read_task("memory cue=5").options == read_task("memory").options | {"cue": 5}
    with pytest.raises(ValueError, match="may also be a question: long-plans"):
        read_task("memry")


def test_a_study_takes_every_task_unless_it_is_told_and_a_benchmark_follows_protocol_1():
    assert [task.name for task in running._design({}, (), 1e6, 5, 100).tasks] == [*TASKS.values()]
    assert list(PROTOCOL.scales) == list(PROTOCOL.validation_scales) == [*TASKS.values()]
    assert read_protocol().version == 1 and not read_protocol().questions


@pytest.mark.parametrize("question", TASKS)
def test_our_ppo_leaves_room_and_the_references_are_whole(question):
    found = {(one.learner, one.steps): one for one in shipped_references() if one.task == TASKS[question]}
    assert found.keys() >= {("sb3-ppo", SMALL_BUDGET), ("sb3-dqn", SMALL_BUDGET)}
    assert len(found["ppo", SMALL_BUDGET].runs) == 5 and len(found["ppo", LARGE_BUDGET].runs) == 3
    assert np.mean(scores_of(found["ppo", SMALL_BUDGET])) < 0.85
    validation = PROTOCOL.validation_scales[TASKS[question]].scale()
    assert len(validation.expert_returns) == VALIDATION_EPISODES
    for reference in found.values():
        if reference.steps == SMALL_BUDGET:  # the large budget is enough to master some tasks
            assert np.mean(scores_of(reference)) < 1
        for curve in (run.run_curve() for run in reference.runs):
            assert 0.95 * reference.steps < curve.steps[-1] <= reference.steps
            if validation.measure == "return":  # a new scale needs `tools/reference_studies.py ship`
                assert curve.scores == pytest.approx(validation.of_returns(curve.returns), abs=1e-3)


@pytest.mark.slow
def test_the_heuristic_leaves_room_and_the_scales_are_of_todays_games():
    table = pa.benchmark({"random play": "random"}, protocol=2)
    assert table.ids == [*TASKS.values()] and row_of(table, "heuristic", "all")["protocol"] == 2
    for task in table.ids:
        assert row_of(table, "heuristic", task)["score"] < 0.6
        assert row_of(table, "expert", task)["score"] == pytest.approx(1)
        assert row_of(table, "random play", task)["mean_return"] == pytest.approx(
            PROTOCOL.scales[task].random_return
        )


@pytest.mark.slow
@pytest.mark.parametrize("question", ["long-plans", "large-board", "few-starts", "new-levels", "perception"])
def test_no_start_of_a_test_comes_up_in_training(question):
    """Other seeds are not enough, where a game has few boards."""
    task = read_task(question)
    test = task.episodes(PROTOCOL.episodes, PROTOCOL.seed)
    held_out = {
        row.tobytes() for row in gym.make_vec(task.id, test.count, **test.options).reset(seed=test.seeds)[0]
    }
    envs = gym.make_vec(task.id, 10_000, **task.options)
    met = {row.tobytes() for seed in range(0, 50_000, 10_000) for row in envs.reset(seed=seed)[0]}
    assert len(held_out) == test.count and not held_out & met
    assert len(met) <= task.options.get("num_starts", 50_000)


def test_references_are_ranked_with_no_training_and_verified(cli):
    study = pa.study({"mine": idle}, "chance", seeds=2, out="out")
    assert study.references == ["ppo", "sb3-ppo", "sb3-dqn", "heuristic", "expert"]
    ppo = next(one for one in shipped_references() if (one.learner, one.task) == ("ppo", CHANCE))
    row = row_of(study, "ppo", CHANCE)
    assert (row["run_scores"], row["question"], row["reference"]) == (scores_of(ppo), "chance", True)
    assert row["curve"][-1]["score"] > row["curve"][0]["score"] + 0.2 and len(row["curve"]) == 11
    assert study.probability_of_improvement("mine", "ppo").value == 0
    assert study.iqm("ppo", "chance") == study.iqm("ppo") and row_of(study, "mine", "all")["protocol"] == 2
    assert cli("verify", "out").status == 0
    copy = json.loads((path := Path("out/references.json")).read_text())
    del copy["references"][0]["runs"][0]
    path.write_text(json.dumps(copy))
    assert (result := cli("verify", "out")).status == 1 and "references are not those" in result.out


def test_the_large_budget_has_references_of_its_own():
    small, large = (pa.study(idle, "long-plans", steps=steps, seeds=1) for steps in PROTOCOL.budgets)
    assert large.references == ["ppo", "heuristic", "expert"]
    assert large.iqm("ppo").value > small.iqm("ppo").value + 0.5


@pytest.mark.parametrize("how", [{"steps": 999_999}, {"episodes": 7}])
def test_references_need_their_own_budget_and_episodes(how):
    study = pa.study(idle, "chance", seeds=1, **how)
    assert study.references == ["heuristic", "expert"] and row_of(study, "idle", "all")["protocol"] is None


def test_a_learner_takes_the_place_of_a_reference_of_its_name():
    study = pa.study({"ppo": idle}, "chance", seeds=1)
    assert study.references[:2] == ["sb3-ppo", "sb3-dqn"] and row_of(study, "ppo", CHANCE)["runs"] == 1


@pytest.mark.slow
def test_perception_has_no_other_observation():
    def sees_pixels(obs, info):
        assert obs.shape == (32, 32, 3) and info.keys() == {"action_mask", "is_success"}
        return first(obs, info)

    learners = {
        "fair": lambda task: sees_pixels,
        "makes": lambda task: task.make(observation=None),
        "simulates": lambda task: task.simulator(observation="flat"),
        "reports": lambda task: task.report(first, observation="planes"),
        "renders": lambda task: task.report(first, render_mode="ansi"),
        "ships": lambda task: "ppo-raw",
    }
    study = pa.study(learners, "perception", seeds=1, episodes=3)
    causes = {name: row_of(study, name, PERCEPTION).get("missing", "") for name in learners}
    assert not causes.pop("fair") and all("observation=" in cause for cause in causes.values())


@pytest.mark.slow
def test_jitter_shifts_and_tints_each_picture_and_changes_no_play():
    options = read_task("perception").options | {"scramble": 1}
    envs, plain = (gym.make_vec("Puzzle8-v0", 50, **options | {"jitter": on}) for on in (True, False))
    frames, steady = envs.reset(seed=0)[0], plain.reset(seed=0)[0]
    assert (envs.batch.state.tiles == plain.batch.state.tiles).all()
    assert len(np.unique(frames, axis=0)) == 50 and len(np.unique(steady, axis=0)) == 2
    pieces = {}
    for _ in range(4):  # a piece looks the same wherever it goes, and is still a part of the same picture
        for tile, piece, own in zip(
            envs.batch.state.tiles[0], *(cut(each[0]) for each in (frames, steady)), strict=True
        ):
            assert (pieces.setdefault(tile, piece) == piece).all() and (tile == 0) == (piece == own).all()
        action = first(None, {"action_mask": envs.action_masks()})
        frames, steady = envs.step(action)[0], plain.step(action)[0]


def cut(frame):
    return frame[6:26, 1:31].reshape(2, 10, 3, 10, 3).swapaxes(1, 2).reshape(6, 10, 10, 3)


@pytest.mark.slow
def test_the_readmes_study_runs_and_is_drawn(tmp_path, monkeypatch):
    """Its learner gets a few steps, and the references stay those of the whole budget."""
    code, study = blocks(PAGES[0], "py")[0], pa.study
    assert len([line for line in code.splitlines() if line]) <= 10
    monkeypatch.setattr("pocket_arcade.train.study.task.Task.steps_left", 2000)
    monkeypatch.setattr(pa, "study", lambda *given, **how: study(*given, **how | {"seeds": 1}))
    result = run_example(code, tmp_path, monkeypatch)["study"]
    assert all(2000 <= row["steps"] < 10_000 for row in result.rows if not row["reference"])
    for figure in (result.questions(), result.curves()):
        assert {"ppo", "sb3-dqn", "expert"} < {text.get_text() for text in figure.legends[0].get_texts()}
    assert len(Image.open(tmp_path / "results" / "questions.png").getcolors(10**6)) > 100


def test_the_manual_has_the_shipped_seeds():
    lines = (ROOT / "docs" / "protocol.md").read_text("utf-8").splitlines()
    seeds = next(line for line in lines if line.startswith("| Seeds")).split("|")[3:-1]
    groups = groupby(shipped_references(), lambda one: (one.steps, one.learner))
    assert [*map(str.strip, seeds)] == [span([len(one.runs) for one in group]) for _, group in groups]


@pytest.mark.parametrize("covered", [0, 1])
def test_references_may_lack_tasks(covered, monkeypatch, cli):
    some = [one for one in shipped_references() if one.task == CHANCE][:covered]
    monkeypatch.setattr("pocket_arcade.evaluation.study.references.shipped_references", lambda: some)
    study = pa.study(idle, ["chance", "foresight"], seeds=1, out="out")
    assert ("ppo" in study.agents) == covered and cli("verify", "out").status == 0
    if covered:
        assert study.iqm("ppo") is None and study.probability_of_improvement("idle", "ppo").value == 0
