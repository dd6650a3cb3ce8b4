"""Slow waits are announced. A patience of 0 makes every wait slow, and a huge one none."""

import sys
import threading

import pytest
from support import run_python

from pocket_arcade.envs import waiting as module
from pocket_arcade.envs.waiting import progress_bar, waiting


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when the test sets it."""
    now = [0.0]
    monkeypatch.delenv("POCKET_ARCADE_QUIET", raising=False)
    monkeypatch.setattr(module, "_waits", {})
    monkeypatch.setattr(module, "QUIET_SECONDS", 1000)
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


def until_due():
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.interval <= 0:
            thread.join()


def test_short_waits_add_up_and_are_announced_once_until_a_pause(clock, capsys):
    heard = []
    for pause in (0, 1, 1, 1, 2000, 1, 1):
        clock[0] += pause
        with waiting("Counting."):
            until_due()
            clock[0] += 600
        heard.append(capsys.readouterr().err)
    assert heard == ["", "", "Counting.\n", "", "", "", "Counting.\n"]


@pytest.mark.parametrize(("quiet", "expected"), [("", "Playing.\n"), ("1", "")])
def test_a_log_gets_a_line_in_place_of_a_bar(clock, capsys, monkeypatch, quiet, expected):
    monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    monkeypatch.setenv("POCKET_ARCADE_QUIET", quiet)
    with progress_bar("Playing", 3, "games") as bar:
        until_due()
        bar.update(3)
    assert capsys.readouterr() == ("", expected)


WORKERS = """
import multiprocessing, threading
from pocket_arcade.envs import waiting

def work(barrier):
    waiting.QUIET_SECONDS = 0
    with waiting.waiting("Working."):
        [thread.join() for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
    barrier.wait()

context = multiprocessing.get_context("fork")
barrier = context.Barrier(3)
for _ in range(3):
    context.Process(target=work, args=[barrier]).start()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_one_worker_speaks_for_all(tmp_path):
    variables = {"POCKET_ARCADE_QUIET": "", "POCKET_ARCADE_CACHE": str(tmp_path / "new")}
    assert run_python("-c", WORKERS, env=variables).stderr == "Working.\n"
