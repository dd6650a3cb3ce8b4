"""All of a sweep that needs no other process: the search, its checks, the folder and resuming."""

import json
import math
import random
import shlex
import socket
import sys
from collections import Counter
from pathlib import Path
from statistics import median

import pytest
import torch
from cluster import loopback
from cluster.tiny import GAME, SETTINGS, SWEEP, contents
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from support import tuned
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from pocket_arcade.train.jobs import cluster, transfer
from pocket_arcade.train.jobs.pool import worker_devices
from pocket_arcade.train.jobs.worker import Report
from pocket_arcade.train.runs import request
from pocket_arcade.train.sweep import running
from pocket_arcade.train.sweep.ranking import describe_sweep
from pocket_arcade.train.sweep.search import Range, choose_variants

RESUME = ("sweep", "Puzzle8-v0", "--out", "out", "--resume")


@pytest.fixture
def handed(monkeypatch):
    """Stands in for the workers, and holds the trials that they were last given. Short ones really train."""
    last, run_trials = [], running._run_trials

    class InThisProcess:
        capacity = 1

        def __init__(self, folder, trials):
            self.folder, self.trials = folder, trials

        def start(self, name, job):
            self.name, self.job = name, job

        def reports(self):
            if self.trials[self.name].plan.settings["steps"] <= 512:
                return self.job(self.name, self.folder / self.name, "cpu")
            return [Report(self.name, "finished")]

    def run_here(folder, trials, workers, device):
        last[:] = trials.values()
        return run_trials(folder, trials, InThisProcess(folder, trials), device)

    monkeypatch.setattr(running, "_run_trials", run_here)
    return last


def test_a_grid_has_every_combination_with_every_seed(cli, handed):
    search = ("--search", "critic_layers=[8],[8, 16]", "--search", "aids.last_scramble=10,2e1")
    assert cli(*SWEEP, *search, "--seeds", 2, "--seed", 7).status == 0
    plans = [trial.plan for trial in handed]
    assert [(plan.settings["critic_layers"], plan.aids["last_scramble"], plan.seed) for plan in plans] == [
        (layers, scramble, seed) for layers in ([8], [8, 16]) for scramble in (10, 20) for seed in (7, 8)
    ]
    assert handed[-1].name == "4-critic_layers=8_16_aids.last_scramble=20/seed-8"


@pytest.mark.parametrize(
    "typed",
    [
        "learning_rate=0.001,0.02",
        " Learning-Rate = 1e-3, .02,",
        "learning rate=1E-3;0.020",
        "learning_rate=.001 .02",
    ],
)
def test_values_are_read_as_people_type_them(cli, handed, typed):
    cli(*SWEEP, "--seeds", 1, "--search", typed)
    assert [trial.variant for trial in handed] == [{"learning_rate": 0.001}, {"learning_rate": 0.02}]


def test_a_random_search_follows_its_seed_and_each_settings_type(cli, handed):
    search = ("--search", "entropy=0..1", "--search", "epochs=1.0..3", "--search", "gamma=log:.9...99")
    assert "the range of gamma" in cli(*SWEEP, *search, "--samples", 3).err
    search = (*search[:-1], "gamma=log: .9 .. 0.99", "--samples", 3, "--seeds", 1)
    draws = []
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert cli(*SWEEP, *search, "--out", out, "--seed", seed).status == 0
        draws.append([trial.variant for trial in handed])
    assert draws[0] == draws[1] != draws[2]
    for variant in draws[0] + draws[2]:
        assert (
            0 < variant["entropy"] < 1 and variant["epochs"] in (1, 2, 3) and 0.9 <= variant["gamma"] <= 0.99
        )


def test_draws_are_even_on_their_scale():
    chance = random.Random(0)
    counts = Counter(Range(1, 4, log=False, whole=True).draw(chance) for _ in range(4000))
    assert counts.keys() == {1, 2, 3, 4} and all(900 < count < 1100 for count in counts.values())
    assert 0.8e-3 < median(Range(1e-5, 1e-1, log=True).draw(chance) for _ in range(4000)) < 1.25e-3
    assert len({Range(0.999, 0.9999, log=False).draw(chance) for _ in range(1000)}) > 100


@given(st.floats(1e-9, 1e9), st.floats(1.001, 1e6), st.booleans(), st.integers(0, 1000))
def test_draws_differ_and_stay_in_their_range(low, ratio, log, seed):
    values = [variant["x"] for variant in choose_variants({"x": Range(low, low * ratio, log)}, 5, seed)]
    assert len(set(values)) == 5 and all(low <= value <= low * ratio for value in values)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--search learning_rat=1,2", "unknown setting of ppo 'learning_rat'"),
        ("--search learning_rate=0.1,7", "with learning_rate=7: learning_rate must be a number from 0 to 1"),
        ("--search learning_rate=0,001", "not '001'"),
        ("--search learning_rate=0.001,1e-3", "gives learning_rate=0.001 twice"),
        ("--algo recurrent-ppo --search batch_size=128,255", "with batch_size=255: batch_size leaves a last"),
        ("--search options.columns=3,99", "with options.columns=99"),
        ("--search gamma=0.9 --search GAMMA=0.99", "gamma is given twice"),
        ("--search gamma", "not name=values"),
        ("--search aids=1", "one of the aids at a time"),
        ("--search worlds=8,16", "worlds is searched, so it cannot also"),
        ("--search options.rows=2,3", "options.rows is searched"),
        ("--search steps=1000,2000 --steps 3000", "steps is searched"),
        ("--search gamma=0.9..0.99", "with --samples"),
        ("--search gamma=0.99..0.9 --samples 2", "the lower first"),
        ("--search gamma=log:0..1 --samples 2", "both above 0"),
        ("--search gamma=0..1e999 --samples 2", "two numbers"),
        ("--search epochs=1..3 --samples 4", "only 3 different variants"),
        ("--samples 2", "needs a --search"),
        ("--search epochs=1,2 --seeds 501", "at most 1,000 trials"),
        ("--search gamma=0..1 --samples 1000000000000", "at most 1,000 trials"),
        ("--algo sac", "sac cannot train Puzzle8-v0"),
        ("--device cuda:1", "hands out the GPUs"),
        ("--search steps=100.000", "could mark thousands"),
        ("--address 127.0.0.1", "HOST:PORT"),
        ("--address 127.0.0.1:99999", "HOST:PORT"),
        ("--address ray://127.0.0.1:10001", "HOST:PORT"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(cli, handed, tmp_path, flags, cause):
    result = cli(*SWEEP, *flags.split())
    assert result.status == 2 and cause in result.err and result.err.count("\n") == 1
    assert not handed and not any(tmp_path.iterdir())


def test_an_address_where_nothing_listens_is_refused(cli, handed):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "no Ray cluster answers" in cli(*SWEEP, "--address", f"127.0.0.1:{deaf.getsockname()[1]}").err


def test_rays_word_for_a_new_instance_starts_none(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    for word in ("local", "auto"):
        with pytest.raises(ValueError, match="HOST:PORT, not 'local'"):
            cluster.checked_address(word)


def test_only_an_address_needs_ray(cli, handed, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    result = cli(*SWEEP, "--address", "auto")
    assert result.status == 2 and 'pip install "pocket-arcade[cluster]"' in result.err
    assert not any(tmp_path.iterdir())
    assert cli(*SWEEP).status == 0


def test_the_tests_refuse_ray_where_there_is_a_network(monkeypatch):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="through eth0"):
        loopback.bring_up()


def test_a_folder_in_use_is_never_written_over(cli, handed, tmp_path):
    cli(*SWEEP)
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("mine")
    before = contents(tmp_path)
    assert "already holds a sweep" in cli(*SWEEP).err
    assert "not empty" in cli(*SWEEP, "--out", "notes", "--resume").err
    with FileLock("out/.lock"):
        assert "another process" in cli(*RESUME, "--seeds", 4).err
    assert contents(tmp_path) == before


def test_a_resumed_sweep_keeps_its_trials(cli, handed):
    Path("mine.toml").write_text("entropy = 0.05")
    flags = ("--recipe", "mine.toml", "--search", "gamma=0.5..1", "--search", "play=Greedy", "--samples", 2)
    cli(*SWEEP, *flags, "--minutes", 5)
    first = list(handed)
    assert cli(*SWEEP, *flags, "--minutes", 5, "--resume").status == 0 and handed == first
    Path("mine.toml").write_text("entropy = 0.5")
    assert cli(*RESUME).status == 0 and handed == first
    for change, cause in {
        "--recipe mine.toml": "its entropy is 0.05",
        "--search gamma=0.5,1": "keeps its search",
        "--samples 3": "keeps its variants",
        "--tune gamma=0.98": "gamma is searched",
        "--seeds 2": "this one has 3",
        "--seeds 501": "at most 1,000 trials",
        "--seed 1": "seed is 0",
        "--algo dqn": "algo is ppo",
    }.items():
        assert cause in cli(*RESUME, *change.split()).err


def test_resuming_runs_only_what_is_missing(cli, handed):
    result = cli(*SWEEP, "--steps", 256, "--seeds", 1, "--search", "gamma=0.5", "--json")
    record, finished = json.loads(result.out), contents(Path("out/1-gamma=0.5/seed-0"))
    assert (record["folder"], record["variant"]) == ("out/1-gamma=0.5/seed-0", {"gamma": 0.5})
    handed.clear()
    assert cli(*RESUME, "--json").out == result.out and not handed
    cli(*RESUME, "--seeds", 2)
    assert [trial.plan.seed for trial in handed] == [1] and contents(Path(record["folder"])) == finished
    assert "| ppo | 2 | 256 |" in cli("report", "out").out
    longer = cli(*RESUME, "--steps", 512, "--json")
    assert [json.loads(line)["steps"] for line in longer.out.splitlines()] == [512, 512]


def test_a_trials_command_makes_the_same_plan(cli, handed, monkeypatch):
    cli("sweep", *GAME, *tuned(SETTINGS), "--search", "critic_layers=[8,8]", "--search", "options.columns=4")
    plans = []
    monkeypatch.setattr("pocket_arcade.train.runs.loop.train", lambda plan, *_: plans.append(plan) or {})
    cli(*shlex.split(handed[-1].plan.command)[1:], "--json")
    assert plans == [handed[-1].plan] and plans[0].seed == 2


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"format_version": 2}, "format_version is 2"),
        ({"seeds": 0}, "seeds must be"),
        ({"variants": [{"epochs": 1}]}, "every name in the search"),
        ({"variants": [{"gamma": "../../up"}]}, "gamma must be a number"),
        ({"settings": {}}, "steps must be"),
    ],
)
def test_a_damaged_record_is_named(cli, handed, edit, cause):
    cli(*SWEEP, "--search", "gamma=0.5")
    path = Path("out/sweep.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    result = cli(*RESUME)
    assert result.status == 2 and cause in result.err


def test_a_run_lands_in_an_order_that_survives_a_kill(tmp_path, monkeypatch):
    names = ["evaluation.json", "progress.csv", "latest.safetensors", "card.json", "run.json"]
    transfer.unpack(sent := {name: name.encode() for name in names}, tmp_path)
    packer = transfer.Packer(tmp_path)
    assert (packer.changes(), packer.changes()) == (sent, {})
    landed, replacing = [], transfer.replacing
    monkeypatch.setattr(transfer, "replacing", lambda path: landed.append(path) or replacing(path))
    transfer.unpack(sent, tmp_path)
    assert landed == [tmp_path / name for name in reversed(names)]
    packer.changes()
    transfer.unpack({"latest.safetensors": b"further"}, tmp_path)
    assert packer.changes() == {"latest.safetensors": b"further"}
    assert not (tmp_path / "evaluation.json").exists()


def test_tensorboard_follows_a_trial_whose_files_arrive_in_pieces(tmp_path):
    packer, steps = transfer.Packer(tmp_path / "node"), []
    board = EventAccumulator(str(tmp_path / "caller" / "tensorboard"))
    with SummaryWriter(tmp_path / "node" / "tensorboard") as writer:
        for step in range(3):
            writer.add_scalar("return", 1.0, step)
            writer.flush()
            transfer.unpack(packer.changes(), tmp_path / "caller")
            steps.append([scalar.step for scalar in board.Reload().Scalars("return")])
    assert steps == [[0], [0, 1], [0, 1, 2]]


def test_a_sweep_keeps_the_files_that_it_searches(cli, handed):
    for name, move in {"a": "236P", "b": "214K"}.items():
        Path(f"{name}.toml").write_text(f'move = "{move}"')
    flags = (*tuned(SETTINGS), "--set", "max_steps=20", "--search", "options.moves=a.toml,b.toml")
    assert cli("sweep", "CommandInput-v0", "--out", "out", "--seeds", 1, *flags).status == 0
    Path("a.toml").unlink()
    Path("b.toml").write_text('other = "623P"')
    Path("out").rename("moved")
    result = cli("sweep", "CommandInput-v0", "--out", "moved", "--resume", "--seeds", 2, "--steps", 256)
    assert result.status == 0 and "b.toml has changed" in result.err
    kept = [path.read_text() for path in sorted(Path("moved").glob("*/seed-1/files/*/*"))]
    assert kept == ['move = "236P"', 'move = "214K"']


@pytest.mark.parametrize(
    ("flags", "threads"), [((), 1), (("--tune", "threads=2"), 2), (("--recipe", "mine.toml"), 2)]
)
def test_trials_take_one_thread_unless_more_are_asked_for(cli, handed, monkeypatch, flags, threads):
    monkeypatch.setattr(request, "own_recipe", lambda *_: {"threads": 2})
    monkeypatch.setattr(request, "usable_cores", lambda: 2)
    Path("mine.toml").write_text("threads = 2")
    cli(*SWEEP, *flags)
    assert handed[0].plan.settings["threads"] == threads
    assert ("--tune threads=1" in handed[0].plan.command) == (threads == 1)


@given(st.integers(1, 1000), st.integers(1, 16))
def test_the_jobs_fit_on_the_gpus(jobs, gpus):
    share = cluster.gpu_share(jobs, gpus)
    assert gpus * math.floor(1 / share + 1e-9) >= jobs and (share == 1) == (jobs <= gpus)


def test_device_auto_takes_only_gpus_that_torch_can_use(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert worker_devices("auto", 3, 1) == ["cpu"] * 3
    monkeypatch.setattr("pocket_arcade.train.runs.loop.find_device", lambda name: torch.device("cuda"))
    assert worker_devices("auto", None, 1) == ["cuda:0", "cuda:1"]
    assert worker_devices("cuda", 3, 1) == ["cuda:0", "cuda:1", "cuda:0"]


def test_the_table_ranks_variants_by_their_mean_over_seeds():
    returns = {"a0": 9.0, "a1": 1.0, "b0": 6.0, "b1": None, "c0": None}
    trials = [
        {"folder": name, "variant": {"x": name[0]}, "mean_return": value, "ci95": 0.5, "success_rate": None}
        for name, value in returns.items()
    ]
    assert [" ".join(line.split()) for line in describe_sweep(trials).splitlines()[1:]] == [
        "x=a 2 5.00 ± 127.20 - a0",  # the root of (4 * 12.706 * 2.5)² + (4 * 1.5)² + 0.5²
        "x=b 1 of 2 6.00 ± 0.50 - b0",
        "x=c 0 of 1 failed",
    ]
