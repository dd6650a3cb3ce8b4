"""What happens to a run in real use: it is moved, copied, interrupted, opened in Excel and typed at."""

import errno
import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image
from support import ROOT, tuned

from pocket_arcade.agents.networks import weights
from pocket_arcade.agents.policies import kept_files
from pocket_arcade.train.runs.loop import Run

TINY = {"worlds": 16, "rollout_steps": 8, "layers": [8], "validations": 2, "checkpoint_seconds": 0}
BRIEF = (
    *tuned(TINY | {"validation_episodes": 2, "evaluation_episodes": 2}),
    "--set",
    "max_steps=20",
    "--json",
)
TRAIN = ("train", "Puzzle8-v0", "--set", "rows=2", "--out", "run", *BRIEF)
RESUME = ("train", "Puzzle8-v0", "--out", "run", "--resume", "--json")


@pytest.fixture
def planned(monkeypatch):
    plans = []
    monkeypatch.setattr("pocket_arcade.train.runs.loop.train", lambda plan, *_: plans.append(plan) or {})
    return plans


def test_steps_are_read_as_people_type_them(cli, planned):
    spellings = ["1500000", "1_500_000", "1,500,000", "1.500.000", "1 500 000", "1'500'000", "15,00,000"]
    spellings += ["1.5e6", "1500000.0", "1\N{NARROW NO-BREAK SPACE}500\N{NARROW NO-BREAK SPACE}000"]
    for typed in spellings:
        assert cli(*TRAIN, "--steps", typed).status == 0
    assert [plan.settings["steps"] for plan in planned] == [1_500_000] * len(spellings)


@pytest.mark.parametrize(
    "typed", ["100.000", "1,5", "1,5e6", "1,50", "1.500", "0,500", "1,000.000", "nan", "inf", "0"]
)
def test_steps_that_are_unclear_are_refused(cli, planned, typed):
    for flags in (("--steps", typed), ("--tune", f"steps={typed}")):
        result = cli(*TRAIN, *flags)
        assert (result.status, planned) == (2, []) and "steps" in result.err


def test_a_point_before_three_digits_is_refused_only_for_whole_numbers(cli, planned):
    Path("mine.toml").write_text("steps = 100.000")
    assert "could mark thousands" in cli(*TRAIN, "--recipe", "mine.toml").err
    Path("mine.toml").write_text("reward_scale = 2.000\noptions.manhattan_bonus = 1.500")
    assert cli(*TRAIN, "--recipe", "mine.toml", "--tune", "aids.patience=2.500").status == 0
    (plan,) = planned
    values = [plan.settings["reward_scale"], plan.options["manhattan_bonus"], plan.aids["patience"]]
    assert [(type(value), value) for value in values] == [(float, 2), (float, 1.5), (float, 2.5)]


def test_a_run_keeps_its_move_list(cli):
    Path("moves.toml").write_text('a = "236P"\nb = "214K"')
    train = ("train", "CommandInput-v0", "--set", "moves=moves.toml", *BRIEF)
    first = json.loads(cli(*train, "--steps", 128, "--out", "run").out)
    Path("run").rename("moved")
    Path("moves.toml").write_text('c = "623P"')  # the weights would not fit a list of one move
    played = cli("eval", "CommandInput-v0", "--agent", "moved", "--episodes", 2, "--json")
    assert json.loads(played.out)["mean_return"] == first["mean_return"]
    result = cli(*train, "--steps", 256, "--out", "moved", "--resume")
    assert json.loads(result.out)["steps"] == 256 and "moves.toml has changed" in result.err

    assert cli(*train, "--steps", 256, "--out", "other").status == 0
    assert cli("report", "moved", "other").out.count("## CommandInput") == 2
    Path("moves.toml").unlink()
    assert cli(*train, "--steps", 384, "--out", "moved", "--resume").status == 0
    (copy,) = Path("moved/files").glob("*/moves.toml")
    copy.write_text('a = "236K"\nb = "214K"')
    assert "has been changed" in cli(*train, "--out", "moved", "--resume").err


@pytest.mark.parametrize("named", ["pictures/red.png", "pictures"])
def test_a_run_keeps_its_pictures(cli, named):
    Path("pictures").mkdir()
    for colour in ("red", "blue"):
        Image.new("RGB", (60, 60), colour).save(f"pictures/{colour}.png")
    assert cli(*TRAIN, "--steps", 128, "--set", f"image={named}").status == 0
    shutil.rmtree("pictures")
    assert len(list(Path("run/files").rglob("*.png"))) == (2 if named == "pictures" else 1)
    assert cli(*RESUME, "--steps", 256).status == 0
    assert cli("eval", "Puzzle8-v0", "--agent", "run", "--episodes", 1).status == 0


@pytest.mark.parametrize(
    ("named", "played"),
    [("rival", "best"), ("rival/card.json", "best"), ("rival/latest.safetensors", "latest")],
)
def test_a_run_keeps_its_opponent(cli, named, played):
    duel = ("train", "Duel-v0", *BRIEF, "--steps")
    assert cli(*duel, 128, "--out", "rival").status == 0
    assert cli(*duel, 128, "--out", "run", "--set", f"opponent={named}").status == 0
    kept = {path.name: path.read_bytes() for path in Path("run/files").rglob("*.*")}
    assert kept == {name: Path("rival", name).read_bytes() for name in ("card.json", f"{played}.safetensors")}
    shutil.rmtree("rival")
    Path("run").rename("moved")
    assert cli(*duel, 256, "--out", "moved", "--resume").status == 0
    assert cli("eval", "Duel-v0", "--agent", "moved", "--episodes", 1).status == 0


def test_files_that_are_too_large_to_keep_are_refused(cli, monkeypatch):
    Image.new("RGB", (60, 60)).save("black.png")
    monkeypatch.setattr(kept_files, "MAX_MEGABYTES", 0)
    assert "a run keeps a copy of black.png" in cli(*TRAIN, "--set", "image=black.png").err
    assert not Path("run").exists()


def test_a_stored_reference_cannot_leave_the_folder(cli):
    cli(*TRAIN, "--steps", 128)
    path = Path("run/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"files": {"a": "files/0123456789ab/.."}}))
    assert "must name a copy within this folder" in cli(*RESUME).err


def test_a_checkpoint_resumes_whatever_its_size(cli, monkeypatch):
    cli(*TRAIN, "--steps", 128)
    best, latest = (Path(f"run/{name}.safetensors").stat().st_size for name in ("best", "latest"))
    assert latest > 2 * best
    monkeypatch.setattr(weights, "MAX_WEIGHTS_MEGABYTES", 1.5 * best / 1e6)
    assert json.loads(cli(*RESUME, "--steps", 256).out)["steps"] == 256
    assert cli("eval", "Puzzle8-v0", "--agent", "run", "--episodes", 1).status == 0


@pytest.mark.parametrize("damage", [bytes(16), b"\x01"], ids=["zeroed end", "one byte"])
def test_damaged_weights_neither_play_nor_resume(cli, damage):
    cli(*TRAIN, "--steps", 128)
    play = ("eval", "Puzzle8-v0", "--agent", "run", "--episodes", 1)
    for name, command in (("best", play), ("latest", (*RESUME, "--steps", 256))):
        path = Path(f"run/{name}.safetensors")
        whole = path.read_bytes()
        path.write_bytes(whole[: -len(damage)] + damage)
        result = cli(*command)
        assert result.status == 2 and f"{path}: the file is damaged" in result.err
        path.write_bytes(whole)
        assert cli(*command).status == 0


def test_weights_from_before_checksums_are_refused_with_a_zeroed_end(tmp_path):
    released = ROOT / "tests/release/0.1.0/sweep/1-learning_rate=0.001/seed-0/best.safetensors"
    assert weights.read_arrays(released)[0]
    (tmp_path / "cut").write_bytes(released.read_bytes()[:-16] + bytes(16))
    with pytest.raises(ValueError, match="end in zeros"):
        weights.read_arrays(tmp_path / "cut")


def test_resuming_with_no_checkpoint_says_so_and_loses_nothing(cli):
    assert "holds no run yet" in cli(*TRAIN, "--steps", 128, "--resume").err
    Path("run/latest.safetensors").unlink()
    before = {path: path.read_bytes() for path in Path("run").glob("*.*")}
    result = cli(*RESUME, "--steps", 256)
    assert result.status == 2 and "no checkpoint" in result.err
    assert {path: path.read_bytes() for path in before} == before
    for name in ("progress.csv", "evaluation.json"):  # as a kill before the first checkpoint leaves it
        Path("run", name).unlink()
    result = cli(*RESUME)
    assert result.status == 0 and "no checkpoint yet" in result.err


@pytest.mark.parametrize("inside_a_lock", [False, True])
def test_the_hint_after_ctrl_c_resumes_that_run(cli, monkeypatch, inside_a_lock):
    def interrupt(*_):
        try:
            raise KeyboardInterrupt
        finally:
            if inside_a_lock:
                raise RuntimeError("release unlocked lock")

    def interrupted(method):
        with monkeypatch.context() as patch:
            patch.setattr(Run, method, interrupt)
            patch.setattr("os._exit", sys.exit)
            result = cli(*TRAIN, "--steps", 256, "--seed", 4, "--out", "my run")
        assert result.status == 130
        return [line for line in result.err.splitlines() if "--resume" in line]

    assert not interrupted("__init__")  # nothing is stored yet, so --resume would start another run
    (hint,) = interrupted("_progress")
    result = cli(*shlex.split(hint)[1:], "--json")
    assert json.loads(result.out)["steps"] == 256
    assert json.loads(Path("my run/run.json").read_text())["seed"] == 4


def test_a_log_that_is_open_in_excel_does_not_end_the_run(cli, monkeypatch):
    replace = Path.replace

    def as_windows(draft, target):
        if target.name == "progress.csv" and target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_windows)
        patch.setattr("time.sleep", lambda seconds: None)
        result = cli(*TRAIN, "--steps", 256)
    assert json.loads(result.out)["steps"] == 256
    assert result.err.count("progress.csv lacks its last rows") == 1
    assert cli(*RESUME).status == 0
    assert len(Path("run/progress.csv").read_text().splitlines()) == 4


def test_a_report_counts_copies_of_one_seed_once(cli):
    cli(*TRAIN, "--steps", 128)
    alone = cli("report", "run").out
    for name in ("unfinished", "copy"):
        shutil.copytree("run", name)
    Path("unfinished/evaluation.json").unlink()
    result = cli("report", "unfinished", "run", "copy")
    assert result.out == alone and "| ppo | 1 |" in alone
    assert all(f"{name} is left out" in result.err for name in ("unfinished", "copy"))
