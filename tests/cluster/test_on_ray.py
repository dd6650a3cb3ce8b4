"""Sweeps on real Ray nodes. `make test-cluster` runs these, in a network namespace of their own."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

import pytest
from cluster import loopback
from cluster.tiny import (
    COMMAND,
    GAME,
    PATIENCE,
    ROUND,
    ROUNDS,
    WATCHED_SWEEP,
    assert_went_on_from,
    log,
    wait_until,
)
from support import ROOT

pytestmark = pytest.mark.cluster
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


def hiding(*folders):
    """The words before a command that is to see these folders empty, as another machine would."""
    mounts = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))} && " for folder in folders)
    return "sh", "-c", f'{mounts}exec "$@"', "sh"


def test_a_killed_nodes_trial_goes_on_from_its_checkpoint_on_the_other(start, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    head = start("unshare", "--mount", *hiding(tmp_path), *NODE, env=QUICK_TO_NOTICE, cwd="/")
    address = head.stdout.readline().strip()
    assert address, "the head did not start; Ray allows it 30 seconds, which a busy machine can miss"
    machine = ("unshare", "--pid", "--mount-proc", "--kill-child")  # all its processes die with the first
    second = start(*machine, *hiding(tmp_path, os.environ["RAY_TMPDIR"]), *NODE, address, cwd="/")
    caller = {"TMPDIR": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    flags = ("--steps", ROUNDS * ROUND, "--seeds", 2, "--address", address, "--device", "auto")
    sweep = start(*COMMAND, *WATCHED_SWEEP, *flags, env=caller, stderr=PIPE)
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
    assert json.loads((hit / "run.json").read_text())["device"] == "cpu"
    assert len(list(hit.glob("tensorboard/*"))) == 2  # one from each node
    for run, line in zip(runs, out.splitlines(), strict=True):
        played = cli("eval", *GAME, "--agent", run, "--episodes", 4, "--json")
        assert json.loads(played.out)["mean_return"] == json.loads(line)["mean_return"]
    assert f"| ppo | 2 | {ROUNDS * ROUND:,} |" in cli("report", "out").out


def test_a_node_with_no_shared_files_runs_a_study(start, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    head = start("unshare", "--mount", *hiding(tmp_path), *NODE, cwd="/")
    address = head.stdout.readline().strip()
    assert address, "the head did not start; Ray allows it 30 seconds, which a busy machine can miss"
    print(file=head.stdin, flush=True)
    Path("moves.toml").write_text('move = "236P"')
    Path("mine.py").write_text(
        "import os\n"
        "def learn(task):\n"
        f"    (task.folder / 'saw').write_text(str(os.path.exists({str(tmp_path / 'mine.py')!r})))\n"
        "    return ['expert'][task.seed]\n"
    )
    task = "CommandInput-v0 max_steps=100 moves=moves.toml"
    flags = (
        "--learner",
        "mine.py:learn",
        "--seeds",
        2,
        "--episodes",
        2,
        "--address",
        address,
        "--out",
        "out",
    )
    caller = {"TMPDIR": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    study = start(*COMMAND, "study", task, *flags, "--json", env=caller, stderr=PIPE)
    out, err = study.communicate(timeout=PATIENCE)

    assert study.returncode == 1 and out, err
    row = json.loads(out.splitlines()[0])
    assert (row["run_scores"], row["failed_runs"]) == ([1, 0], 1) and "IndexError" in row["traceback"]
    assert [path.read_text() for path in Path("out").rglob("saw")] == ["False", "False"]
    assert cli("verify", "out").status == 0
