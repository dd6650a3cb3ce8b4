"""`verify` confirms what was played, and nothing else."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from study.toy_learners import SMALL, SWAP, first, idle, late_expert, run
from support import RELEASED

import pocket_arcade as pa


def edit(path, change):
    change(record := json.loads(Path(path).read_text()))
    Path(path).write_text(json.dumps(record))


def raise_by_one(holder, key):
    holder[key] += 1


def test_each_change_to_a_study_is_found(cli):
    run([late_expert, idle, {"fails": print}], seeds=2, out="true")
    result = cli("verify", "true")
    assert result.status == 0 and f"from {2 * 6 * (12 + 2)} replayed episodes" in result.out
    ours, other = (
        next(Path("true").glob(f"runs/{name}/*/seed-1/result.json")) for name in ("idle", "late_expert")
    )
    better, place = json.loads(other.read_text())["test"], Path("out", *ours.parts[1:])
    for change, cause in [
        (
            lambda: edit("out/study.json", lambda study: raise_by_one(study["rows"][1], "score")),
            "idle on Puzzle8",
        ),
        (lambda: edit("out/study.json", lambda study: raise_by_one(study["rows"][-1], "iqm_low")), "iqm_low"),
        (
            lambda: edit("out/study.json", lambda study: raise_by_one(study["rows"][0]["curve"][3], "score")),
            "curve[3]",
        ),
        (lambda: edit("out/study.json", lambda study: study["rows"].pop()), "rows"),
        (
            lambda: edit(place, lambda run: raise_by_one(run["test"]["returns"], 2)),
            "episode 2 has the return",
        ),
        (lambda: edit(place, lambda run: raise_by_one(run["test"]["idle_returns"], 2)), "no action"),
        (
            lambda: edit(place, lambda run: raise_by_one(run["curve"][0]["validation"]["returns"], 0)),
            "after 0",
        ),
        (lambda: edit(place, lambda run: run["test"].update(actions=better["actions"])), "damaged"),
        (lambda: edit(place, lambda run: run.update(test=better)), "mean_return"),
        (lambda: edit(place, lambda run: run.update(steps=101)), "more than the budget"),
        (place.unlink, "missing"),
        (
            lambda: Path("out/study.tex").write_text(
                Path("true/study.tex").read_text("utf-8").replace("1.000", "1.001")
            ),
            "study.tex",
        ),
    ]:
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("true", "out")
        change()
        result = cli("verify", "out")
        assert result.status == 1 and cause in result.out, cause


def test_a_benchmark_is_confirmed_with_continuous_actions_references_and_failures(cli):
    tasks = [SWAP, ("BallDodge-v0", {"max_steps": 5})]
    pa.benchmark({"mine": ["random", first]}, tasks, 3).save("out")
    assert cli("verify", "out").status == 0
    edit("out/benchmark.json", lambda table: raise_by_one(table["rows"][1], "mean_return"))
    assert cli("verify", "out").status == 1


def test_replies_that_cannot_be_played_and_early_ends_are_confirmed(cli):
    replies = iter(np.resize(["up", "no idea", "left", "down", "?"], 1000).tolist())
    pa.benchmark({"text": lambda obs, info: next(replies)}, SMALL, 4, wrappers=[pa.TextWrapper]).save("text")
    assert min(json.loads(Path("text/actions.json").read_text())["entries"][0]["runs"][0]["idle_returns"]) < 0
    assert cli("verify", "text").status == 0
    pa.benchmark(first, SWAP, 2, wrappers=[lambda env: gym.wrappers.TimeLimit(env, 2)]).save("cut")
    result = cli("verify", "cut")
    assert result.status == 0 and "2 episodes stop before" in result.out


def test_the_files_of_a_task_travel_with_its_study(cli):
    Path("moves.toml").write_text('move = "236P"')
    run(idle, "CommandInput-v0 moves=moves.toml max_steps=20", episodes=2, out="out")
    Path("moves.toml").unlink()
    assert cli("verify", Path("out").rename("moved")).status == 0


def test_it_runs_no_code_that_a_folder_names(cli):
    Path("trap.py").write_text("open('ran', 'w')")
    run(idle, out="out")
    stored = Path("out/study.json").read_text()
    for task in ({"id": "trap.py:Trap-v0"}, {"id": "Duel-v0", "options": {"opponent": "trap.py:act"}}):
        Path("out/study.json").write_text(stored)
        edit("out/study.json", lambda study, task=task: study["design"]["tasks"][0].update(task))
        assert cli("verify", "out").status == 2 and not Path("ran").exists()


def test_an_easy_task_cannot_pass_under_the_name_of_a_hard_one(cli):
    pa.benchmark(first, SMALL, 2).save("out")
    for page in Path("out").iterdir():
        page.write_text(page.read_text("utf-8").replace(SMALL, "Puzzle8-v0"), "utf-8")
    result = cli("verify", "out")
    assert result.status == 2 and "is really" in result.err


@pytest.mark.parametrize(
    ("folder", "cause"), [(RELEASED.with_name("0.2.0") / "benchmark", "no stored actions"), (".", "neither")]
)
def test_what_cannot_be_verified_is_named(cli, folder, cause):
    result = cli("verify", folder)
    assert result.status == 2 and cause in result.err
