"""Sweeps on real Ray nodes. `make test-cluster` runs these, in a network namespace of their own."""

import csv
import json
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

import pytest
from cluster import loopback
from cluster.tiny import GAME, SETTINGS, contents
from support import ROOT, tuned

pytestmark = pytest.mark.cluster
PATIENCE = 900  # seconds, so that only a hang fails
ROUND, ROUNDS = 256, 40
# A checkpoint and a row of the log in every round.
SWEEP = ("sweep", *GAME, "--out", "out", "--json", *tuned(SETTINGS | {"validations": ROUNDS}))
COMMAND = (sys.executable, "-m", "pocket_arcade")
NODE = (sys.executable, "-m", "cluster.ray_node")
# A node that dies is given up after two seconds, not twenty.
QUICK_TO_NOTICE = {"RAY_health_check_initial_delay_ms": "0", "RAY_health_check_period_ms": "400"}


@pytest.fixture
def start(monkeypatch, tmp_path):
    """Starts processes where only loopback exists, and fails the test if any of them looked for more."""
    loopback.bring_up()
    monkeypatch.chdir(tmp_path)
    attempts, processes = loopback.attempts_to_leave(), []

    def start_process(*words, env=None, **options):
        variables = os.environ | {"PYTHONPATH": str(ROOT / "tests")} | (env or {})
        options |= {"stdin": PIPE, "stdout": PIPE, "text": True, "env": variables}
        processes.append(subprocess.Popen(list(map(str, words)), **options))
        return processes[-1]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # a socket's path has 107 bytes
        monkeypatch.setenv("RAY_TMPDIR", short)
        yield start_process
        for process in processes:
            process.kill()
            process.wait()
        wait_until(lambda: not loopback.listening_addresses())
    assert loopback.attempts_to_leave() == attempts


def wait_until(condition, running=None):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert running is None or running.poll() is None, running.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def log(run):
    path = Path(run, "progress.csv")
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else []
    return [(int(row["steps"]), row["seconds"], row["mean_return"]) for row in rows]


def assert_went_on_from(rows, run):
    """The rows hold the time that they took, so a run that began again would not repeat them."""
    assert len(rows) <= ROUNDS, "the run ended before it was stopped"
    assert log(run)[: len(rows)] == rows
    assert [steps for steps, _, _ in log(run)] == list(range(0, ROUND * ROUNDS + 1, ROUND))
    assert json.loads(Path(run, "evaluation.json").read_text())["steps"] == ROUND * ROUNDS


def test_a_local_sweep_stays_on_loopback_and_resumes_after_ctrl_c(start, cli):
    short, long = Path(f"out/1-steps={2 * ROUND}"), Path(f"out/2-steps={ROUNDS * ROUND}")
    search = ("--search", f"steps={2 * ROUND},{ROUNDS * ROUND}", "--seeds", 2, "--jobs", 1)
    sweep = start(*COMMAND, *SWEEP, *search, stderr=PIPE)
    wait_until(lambda: len(log(long / "seed-0")) > 2, sweep)
    addresses = loopback.listening_addresses()
    sweep.send_signal(signal.SIGINT)
    out, err = sweep.communicate(timeout=PATIENCE)
    assert (sweep.returncode, out) == (130, ""), err
    assert "--resume" in err and "Traceback" not in err
    assert addresses and all(address.is_loopback for address in addresses)
    wait_until(lambda: not loopback.listening_addresses())  # Ray ends with the command

    # The second trial ran in the first one's worker, and is still the run that its own command makes.
    _, *words = shlex.split(json.loads((short / "seed-1/run.json").read_text())["command"])
    assert cli(*words, "--out", "alone").status == 0
    for name in ("run.json", "card.json", "best.safetensors"):
        assert Path("alone", name).read_bytes() == (short / "seed-1" / name).read_bytes()

    finished, rows = contents(short), log(long / "seed-0")
    shutil.copytree(long / "seed-0", long / "seed-1")
    (long / "seed-1/latest.safetensors").write_text("damaged")
    sweep = start(*COMMAND, "sweep", "Puzzle8-v0", "--out", "out", "--json", "--resume", stderr=PIPE)
    out, err = sweep.communicate(timeout=PATIENCE)
    assert sweep.returncode == 1 and "1 of 4 trials failed" in err and "Traceback" not in err, err
    trials = [json.loads(line) for line in out.splitlines()]
    assert [trial["steps"] for trial in trials] == [2 * ROUND, 2 * ROUND, ROUNDS * ROUND, None]
    assert trials[3]["error"].startswith(f"{long.name}/seed-1/latest.safetensors: the file is damaged")
    assert contents(short) == finished
    assert_went_on_from(rows, long / "seed-0")


def hiding(*folders):
    """The words before a command that is to see these folders empty, as another machine would."""
    mounts = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))} && " for folder in folders)
    return "sh", "-c", f'{mounts}exec "$@"', "sh"


def test_a_killed_nodes_trial_goes_on_from_its_checkpoint_on_the_other(start, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    head = start("unshare", "--mount", *hiding(tmp_path), *NODE, env=QUICK_TO_NOTICE, cwd="/")
    address = head.stdout.readline().strip()
    machine = ("unshare", "--pid", "--mount-proc", "--kill-child")  # all its processes die with the first
    second = start(*machine, *hiding(tmp_path, os.environ["RAY_TMPDIR"]), *NODE, address, cwd="/")
    caller = {"TMPDIR": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    flags = ("--steps", ROUNDS * ROUND, "--seeds", 2, "--address", address)
    sweep = start(*COMMAND, *SWEEP, *flags, env=caller, stderr=PIPE)
    runs = [Path("out/seed-0"), Path("out/seed-1")]
    wait_until(lambda: any(len(log(run)) > 2 for run in runs), sweep)  # only the second node has a free CPU
    second.kill()
    second.wait()
    hit = max(runs, key=log)
    rows = log(hit)
    print(file=head.stdin, flush=True)
    out, err = sweep.communicate(timeout=PATIENCE)

    assert sweep.returncode == 0 and "Traceback" not in err, err
    assert f"{hit.name} goes on from its checkpoint" in err and "its worker was lost" in err
    assert_went_on_from(rows, hit)
    assert len(list(hit.glob("tensorboard/*"))) == 2  # one from each node
    for run, line in zip(runs, out.splitlines(), strict=True):
        played = cli("eval", *GAME, "--agent", run, "--episodes", 4, "--json")
        assert json.loads(played.out)["mean_return"] == json.loads(line)["mean_return"]
    assert f"| ppo | 2 | {ROUNDS * ROUND:,} |" in cli("report", "out").out
