import csv
import errno
import json
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from support import tuned
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.agents.networks.weights import read_tensors
from pocket_arcade.evaluation.intervals import half_width_of_runs, plus_minus
from pocket_arcade.train.runs import loop as running
from pocket_arcade.train.runs.loop import Run, opened_run, train
from pocket_arcade.train.runs.request import Request, make_plan

QUICK = {
    "worlds": 32,
    "rollout_steps": 8,
    "layers": [32],
    "validations": 4,
    "validation_episodes": 4,
    "evaluation_episodes": 4,
    "checkpoint_seconds": 0,
}
TRAIN = ("train", "Puzzle8-v0", "--set", "rows=2", "--out", "run", *tuned(QUICK))


def quick_plan(steps, **settings):
    return make_plan(Request("Puzzle8-v0", "ppo", 0, steps, None, {"rows": 2}, None, QUICK | settings))


def log(folder):
    with (folder / "progress.csv").open() as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_folder_is_complete(cli, tmp_path):
    assert cli(*TRAIN, "--steps", "1,024", "--seed", 3).status == 0
    folder = tmp_path / "run"
    record = json.loads((folder / "run.json").read_text())
    assert (record["format_version"], record["seed"], record["settings"]["steps"]) == (1, 3, 1024)
    assert record["versions"].keys() >= {"pocket-arcade", "torch", "stable-baselines3"}
    assert [int(row["steps"]) for row in log(folder)] == [0, 256, 512, 768, 1024]
    scalars = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("validation/mean_return")
    returns = [float(row["mean_return"]) for row in log(folder)]
    assert [scalar.value for scalar in scalars] == returns
    assert read_tensors(folder / "best.safetensors")[1]["mean_return"] == max(returns)
    final = json.loads((folder / "evaluation.json").read_text())
    again = json.loads(cli("eval", "Puzzle8-v0", "--agent", "run", "--episodes", 4, "--json").out)
    assert again["mean_return"] == final["mean_return"]
    assert cli("eval", "Puzzle8-v0", "--agent", "run/latest.safetensors", "--episodes", 1).status == 0
    assert cli("watch", "Puzzle8-v0", "--agent", "run", "--seconds", 1, "--out", "run.gif").status == 0


def test_resuming_restores_counters_schedule_and_curriculum(tmp_path):
    plan = quick_plan(4096, **{"aids.pass_rate": 0, "aids.first_scramble": 1, "aids.patience": 1})
    with opened_run(plan, tmp_path) as run:
        assert 0.75 in run.learn()  # this stops at that checkpoint
    tensors, notes = read_tensors(tmp_path / "latest.safetensors")
    assert notes["standing"]["curriculum"]["scramble"] > plan.aids["first_scramble"]
    run = Run(plan, tmp_path, "cpu")
    assert run.learner.env.curriculum.levels == notes["standing"]["curriculum"]
    train(plan, tmp_path, resume=True)
    assert [int(row["steps"]) for row in log(tmp_path)] == [0, 1024, 2048, 3072, 4096]
    rate = float(log(tmp_path)[-1]["train/learning_rate"])
    assert rate == pytest.approx(plan.settings["learning_rate"] * math.sin(math.pi / 32) ** 2)
    assert (
        read_tensors(tmp_path / "latest.safetensors")[0]["optimizer.0.step"]
        == tensors["optimizer.0.step"] + 4
    )


@pytest.mark.slow
def test_a_killed_run_goes_on(cli, tmp_path):
    latest = tmp_path / "run" / "latest.safetensors"
    command = [sys.executable, "-m", "pocket_arcade", *TRAIN, "--steps", "1e9"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not (latest.exists() and read_tensors(latest)[1]["standing"]["steps"]):
            assert process.poll() is None
            time.sleep(0.05)
        assert "another process" in cli(*TRAIN, "--resume").err
        process.kill()
    done = read_tensors(latest)[1]["standing"]["steps"]
    result = cli("train", "Puzzle8-v0", "--out", "run", "--resume", "--steps", done + 256, "--json")
    assert json.loads(result.out)["steps"] == done + 256
    assert not list(latest.parent.glob(".*draft*"))


def test_nothing_is_overwritten(cli, tmp_path):
    cli(*TRAIN, "--steps", 256)
    before = contents(tmp_path)
    for extra, cause in [
        ((), "--resume"),
        (("--resume", "--seed", 1), "seed is 0"),
        (("--resume", "--algo", "dqn"), "algo is ppo"),
        (("--resume", "--tune", "gamma=0.5"), "keeps its settings"),
        (("--resume", "--set", "rows=3"), "keeps its settings"),
        (("--out", "."), "not empty"),
        (("--out", "new", "--device", "abacus"), "cannot use device"),
        (("--out", "new", "--tune", "worlds=65536", "--tune", "rollout_steps=1e5"), "over the limit"),
    ]:
        result = cli(*TRAIN, *extra)
        assert (result.status, result.err.count("\n")) == (2, 1)
        assert cause in result.err
    with FileLock(tmp_path / "run" / ".lock"):
        assert "another process" in cli(*TRAIN, "--resume").err
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_checkpoint_whole(cli, tmp_path, monkeypatch):
    cli(*TRAIN, "--steps", 256)
    before = {path: path.read_bytes() for path in (tmp_path / "run").glob("*.safetensors")}

    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        result = cli(*TRAIN, "--resume", "--steps", 512)
    assert result.status == 2
    assert "No space left" in result.err
    assert {path: path.read_bytes() for path in before} == before
    assert cli(*TRAIN, "--resume").status == 0


@pytest.mark.parametrize(("steps", "minutes", "validations"), [(None, 1, 5), (256 * 20, None, 21)])
def test_slow_validation_is_skipped_only_in_a_run_by_the_clock(
    tmp_path, monkeypatch, steps, minutes, validations
):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, process_time=lambda: clock.now)

    def lasting(seconds, function):
        def slowed(*arguments, **options):
            clock.now += seconds
            return function(*arguments, **options)

        return slowed

    monkeypatch.setattr(running, "time", clock)
    monkeypatch.setattr(running, "play_episodes", lasting(8, running.play_episodes))
    request = Request("Puzzle8-v0", "ppo", 0, steps, minutes, {"rows": 2}, None, QUICK | {"validations": 20})
    run = Run(make_plan(request), tmp_path, "cpu")
    run.learner.learn_round = lasting(1, run.learner.learn_round)
    list(run.learn())
    assert len(log(tmp_path)) == validations
    assert int(log(tmp_path)[-1]["steps"]) == run.learner.steps >= 256 * 20


def test_the_shaping_follows_the_runs_progress(cli, monkeypatch):
    told = []
    monkeypatch.setattr(Shaping, "update", lambda _, progress: told.append(progress))
    brief = {"worlds": 16, "rollout_steps": 8, "validation_episodes": 1, "evaluation_episodes": 1}
    cli("train", "Puzzle8-v0", "--set", "rows=2", "--set", "max_steps=5", "--steps", 512, *tuned(brief))
    assert told == [0, 0, 0.25, 0.5, 0.75]


def test_minutes_end_a_run(cli):
    assert json.loads(cli(*TRAIN, "--minutes", 0.005, "--json").out)["seconds"] >= 0.3


def test_report_groups_seeds_and_reads_a_resaved_log(cli, tmp_path):
    for name, extra in {"a": ("--seed", 0), "b": ("--seed", 1), "c": ("--tune", "gamma=0.5")}.items():
        cli(*TRAIN, "--steps", 512, "--out", f"runs/{name}", *extra)
    result = cli("report", "runs")
    returns = [json.loads(Path(f"runs/{name}/evaluation.json").read_text())["mean_return"] for name in "ab"]
    halves = [json.loads(Path(f"runs/{name}/evaluation.json").read_text())["ci95"] for name in "ab"]
    interval = plus_minus(sum(returns) / 2, half_width_of_runs(returns, halves))
    (row,) = [line for line in result.out.splitlines() if line.startswith("| ppo gamma=0.995 | 2 | 512 |")]
    assert interval in row
    assert all(start in result.out for start in ("| ppo gamma=0.5 | 1 |", "| random |", "| expert |"))
    assert Path("report/Puzzle8-v0.png").read_bytes().startswith(b"\x89PNG")

    shutil.copytree("runs", "saved")
    path = Path("saved/a/progress.csv")
    saved = path.read_text().upper().replace(",", ";").replace("_", " ")
    path.write_text(f"\ufeffMy run\r\n\r\n{saved};;\n")
    assert cli("report", "saved").out == result.out
    path.write_text("steps;seconds;mean_return\n0;0;-1,5\n")
    assert "line 2: mean_return is '-1,5'" in cli("report", "saved").err
    assert "holds no run" in cli("report", "report").err
