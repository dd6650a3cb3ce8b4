"""Runs small enough that a test can have several, and ways to watch them."""

import csv
import json
import sys
import time
from pathlib import Path

from support import tuned

SETTINGS = {
    "worlds": 32,
    "rollout_steps": 8,
    "layers": [32],
    "validations": 2,
    "validation_episodes": 4,
    "evaluation_episodes": 4,
}
GAME = ("Puzzle8-v0", "--set", "rows=2", "--set", "max_steps=20")
SWEEP = ("sweep", *GAME, "--out", "out", *tuned(SETTINGS))
PATIENCE = 900  # seconds, so that only a hang fails
ROUND, ROUNDS = 256, 40
# A checkpoint and a row of the log in every round.
WATCHED_SWEEP = ("sweep", *GAME, "--out", "out", "--json", *tuned(SETTINGS | {"validations": ROUNDS}))
COMMAND = (sys.executable, "-m", "pocket_arcade")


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


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
