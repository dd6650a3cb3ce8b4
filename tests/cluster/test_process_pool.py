"""Sweeps on this machine, with real worker processes."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from cluster.tiny import (
    COMMAND,
    PATIENCE,
    ROUND,
    ROUNDS,
    WATCHED_SWEEP,
    assert_went_on_from,
    contents,
    log,
    wait_until,
)
from filelock import FileLock

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="finds workers in /proc")]


def workers_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [int(child) for child in children if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()]


@pytest.fixture
def start(cli):
    processes = []

    def start_sweep(*flags):
        words = [*COMMAND, *WATCHED_SWEEP, "--jobs", "1", *map(str, flags)]
        processes.append(subprocess.Popen(words, stdout=PIPE, stderr=PIPE, text=True, process_group=0))
        return processes[-1]

    yield start_sweep
    for process in processes:
        process.kill()
        process.communicate()


def test_the_hint_after_ctrl_c_resumes_the_sweep(start, cli):
    short, long = Path(f"out/1-steps={2 * ROUND}"), Path(f"out/2-steps={ROUNDS * ROUND}")
    sweep = start("--search", f"steps={2 * ROUND},{ROUNDS * ROUND}", "--seeds", 2)
    wait_until(lambda: len(log(long / "seed-0")) > 2, sweep)
    os.killpg(sweep.pid, signal.SIGINT)  # a terminal sends it to the workers too
    out, err = sweep.communicate(timeout=PATIENCE)
    assert (sweep.returncode, out) == (130, "") and "Traceback" not in err, err
    (hint,) = [line for line in err.splitlines() if line.startswith("pocket-arcade sweep")]

    # The second trial ran in the first one's worker, and is still the run that its own command makes.
    _, *words = shlex.split(json.loads((short / "seed-1/run.json").read_text())["command"])
    assert cli(*words, "--out", "alone").status == 0
    for name in ("run.json", "card.json", "best.safetensors"):
        assert Path("alone", name).read_bytes() == (short / "seed-1" / name).read_bytes()

    finished, rows = contents(short), log(long / "seed-0")
    shutil.copytree(long / "seed-0", long / "seed-1")
    (long / "seed-1/latest.safetensors").write_text("damaged")
    result = cli(*shlex.split(hint)[1:], "--json")
    assert result.status == 1 and "1 of 4 trials failed" in result.err
    trials = [json.loads(line) for line in result.out.splitlines()]
    assert [trial["steps"] for trial in trials] == [2 * ROUND, 2 * ROUND, ROUNDS * ROUND, None]
    assert trials[3]["error"].startswith(f"{long.name}/seed-1/latest.safetensors: the file is damaged")
    assert contents(short) == finished
    assert_went_on_from(rows, long / "seed-0")


def test_a_killed_worker_is_replaced_and_a_killed_sweep_leaves_none(start):
    run = Path("out/seed-0")
    sweep = start("--steps", ROUNDS * ROUND, "--seeds", 2)
    wait_until(lambda: len(log(run)) > 2, sweep)
    os.kill(*workers_of(sweep), signal.SIGKILL)
    rows = log(run)
    wait_until(lambda: log("out/seed-1"), sweep)
    assert_went_on_from(rows, run)
    sweep.kill()
    _, err = sweep.communicate(timeout=PATIENCE)  # the worker shares these pipes, so this waits for its end
    assert "seed-0 goes on from its checkpoint" in err and "its worker was lost" in err
    with FileLock("out/seed-1/.lock", timeout=10):
        assert len(log("out/seed-1")) <= ROUNDS
