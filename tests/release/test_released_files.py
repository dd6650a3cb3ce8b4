"""What release 0.1.0 stored still opens. The runs and the sweep are as that release wrote them."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from support import RELEASED

from pocket_arcade.envs.command import Recognizer

RUNS = sorted(path.name for path in (RELEASED / "runs").iterdir())
TRIAL_KEYS = "folder seed variant steps seconds mean_return ci95 mean_length success_rate score error"
every_run = pytest.mark.parametrize("run", RUNS)


def recorded(folder):
    return json.loads((folder / "evaluation.json").read_text())


def curve(folder):
    with (folder / "progress.csv").open(newline="") as file:
        return [(int(row["steps"]), float(row["mean_return"])) for row in csv.DictReader(file)]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_trainer_has_a_run():
    trainers = {recorded(RELEASED / "runs" / run)["agent"] for run in RUNS}
    assert trainers == {"ppo", "dqn", "recurrent-ppo", "sac", "imitation", "value"}


@pytest.mark.slow
@every_run
def test_a_run_plays_with_its_recorded_return_and_is_left_as_it_was(cli, run):
    folder = shutil.copytree(RELEASED / "runs" / run, Path(run))
    before = recorded(folder)
    result = cli("eval", before["id"], "--agent", folder, "--episodes", before["episodes"], "--json")
    assert result.status == 0, result.err
    after = json.loads(result.out)
    for key in ("mean_return", "mean_length", "success_rate", "ci95"):
        assert after[key] == pytest.approx(before[key]), key
    assert contents(folder) == contents(RELEASED / "runs" / run)


@pytest.mark.slow
@every_run
def test_a_run_resumes_from_its_checkpoint(cli, run):
    folder = shutil.copytree(RELEASED / "runs" / run, Path(run))
    before, earlier = recorded(folder), curve(folder)
    steps = before["steps"] + 500
    flags = "--algo", before["agent"], "--out", folder, "--resume", "--steps", steps, "--json"
    result = cli("train", before["id"], *flags)
    assert result.status == 0, result.err
    assert json.loads(result.out)["steps"] == recorded(folder)["steps"] >= steps
    later = curve(folder)
    assert later[: len(earlier)] == earlier
    assert later[len(earlier)][0] > before["steps"]


@pytest.mark.slow
def test_the_runs_and_the_sweep_are_reported(cli):
    result = cli("report", RELEASED / "runs", RELEASED / "sweep")
    assert result.status == 0, result.err
    report = Path("report/report.md").read_text(encoding="utf-8")
    for run in RUNS:
        record = recorded(RELEASED / "runs" / run)
        assert Path("report", f"{record['id']}.png").exists()
        assert f"{record['mean_return']:.2f}" in report, run
    assert "0.001" in report
    assert "0.003" in report


@pytest.mark.slow
@pytest.mark.skipif(
    (RELEASED.parents[2] / "train/sweep/tuning.py").exists(), reason="a sweep still needs Ray"
)
def test_the_sweep_resumes(cli):
    folder = shutil.copytree(RELEASED / "sweep", Path("sweep"))
    earlier = {run.parent.resolve(): curve(run.parent) for run in folder.rglob("run.json")}
    result = cli("sweep", "Puzzle8-v0", "--out", folder, "--resume", "--steps", 4500, "--jobs", 1, "--json")
    assert result.status == 0, result.err
    trials = [json.loads(line) for line in result.out.splitlines()]
    assert [(trial["variant"], trial["seed"]) for trial in trials] == [
        ({"learning_rate": rate}, seed) for rate in (0.001, 0.003) for seed in (0, 1)
    ]
    for trial in trials:
        assert set(TRIAL_KEYS.split()) <= trial.keys()
        assert trial["error"] is None
        assert trial["steps"] >= 4500
    for run, points in earlier.items():
        assert curve(run)[: len(points)] == points != curve(run)


def test_the_released_manuals_move_list_is_read():
    recognizer = Recognizer(RELEASED / "moves.toml", rules="arcade")
    assert [recognizer.feed(15 * step, pad) for step, pad in enumerate("21")] == [None, None]
    assert recognizer.feed(30, "4K") == "hurricane kick"
