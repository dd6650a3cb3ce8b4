"""What earlier releases stored still opens. The files are as those releases wrote them."""

import csv
import json
import shutil
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from support import RELEASED

from pocket_arcade.agents.networks.weights import read_tensors
from pocket_arcade.envs.command import Recognizer
from pocket_arcade.train.runs.folder import read_plan
from pocket_arcade.train.runs.loop import Run

FILES = RELEASED.with_name("0.2.0") / "files"
RUNS = sorted(RELEASED.parent.glob("*/runs/*"))
TRIAL_KEYS = "folder seed variant steps seconds mean_return ci95 mean_length success_rate score error"
every_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parts[-3]}-{run.name}")


def recorded(folder):
    return json.loads((folder / "evaluation.json").read_text())


def curve(folder):
    with (folder / "progress.csv").open(newline="") as file:
        return [(int(row["steps"]), float(row["mean_return"])) for row in csv.DictReader(file)]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_trainer_has_a_run():
    trainers = {recorded(run)["agent"] for run in RUNS}
    assert trainers == {"ppo", "dqn", "recurrent-ppo", "sac", "imitation", "value", "self-play"}


@pytest.mark.slow
@every_run
def test_a_run_plays_with_its_recorded_return_and_is_left_as_it_was(cli, run):
    folder = shutil.copytree(run, Path(run.name))
    before = recorded(folder)
    result = cli("eval", before["id"], "--agent", folder, "--episodes", before["episodes"], "--json")
    assert result.status == 0, result.err
    after = json.loads(result.out)
    for key in ("mean_return", "mean_length", "success_rate"):
        assert after[key] == pytest.approx(before[key]), key
    assert contents(folder) == contents(run)


@pytest.mark.slow
@every_run
def test_a_run_resumes_from_its_checkpoint(cli, run):
    folder = shutil.copytree(run, Path(run.name))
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
    result = cli("report", *RUNS, RELEASED / "sweep")
    assert result.status == 0, result.err
    report = Path("report/report.md").read_text(encoding="utf-8")
    for run in RUNS:
        record = recorded(run)
        assert list(Path("report").glob(f"{record['id']}*.png"))
        assert f"{record['mean_return']:.2f}" in report, run
    assert "| Score | Earlier score |" in report
    assert "0.001" in report
    assert "0.003" in report


@pytest.mark.slow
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


def test_a_checkpoint_of_sb3s_continuous_ppo_keeps_its_critic_and_its_moments():
    folder = FILES.with_name("runs") / "dodge-continuous"
    stored, learner = (
        read_tensors(folder / "latest.safetensors")[0],
        Run(read_plan(folder), folder, "cpu").learner,
    )
    assert list(learner.policy.critic.parameters())[-2].equal(stored["policy.value_net.weight"])
    assert learner.policy.log_std.equal(stored["policy.log_std"])
    moments = learner.parts()["optimizer"].state
    assert all(moments[weights]["exp_avg"].shape == weights.shape for weights in learner.policy.parameters())
    total = sum(tensor.sum() for name, tensor in stored.items() if name.endswith("exp_avg_sq"))
    encoder = sum(
        moments[weights]["exp_avg_sq"].sum() for weights in learner.network.get_submodule("0").parameters()
    )
    torch.testing.assert_close(sum(state["exp_avg_sq"].sum() for state in moments.values()), total + encoder)


def test_a_released_move_list_level_and_frame_data_are_read():
    recognizer = Recognizer(FILES / "moves.toml", rules="arcade")
    assert [recognizer.feed(frame, pad) for frame, pad in enumerate("21")] == [None, None]
    assert "hurricane kick" in [recognizer.feed(frame, "4LK") for frame in range(2, 8)]
    level = gym.make("Match3Levels-v0", level=FILES / "pond.toml", render_mode="ansi")
    level.reset(seed=0)
    assert all(word in level.render() for word in ("15", "red", "20"))
    theirs, ours = (
        gym.make("Duel-v0", frame_data=data).unwrapped for data in (FILES / "frame_data.toml", None)
    )
    assert theirs.batch.has_rules_of(ours.batch)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(FILES.glob("*-games.json")), ids=lambda path: path.stem)
def test_recorded_games_replay_to_their_returns(cli, path):
    result = cli("replay", path, "--json")
    assert result.status == 0, result.err
    replayed = [json.loads(line)["return"] for line in result.out.splitlines()]
    assert replayed == [game["return"] for game in json.loads(path.read_text())["games"]]
