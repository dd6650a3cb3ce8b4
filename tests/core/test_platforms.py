"""What Windows, a shell's pipes and an impatient user do to the command."""

import errno
import os
import subprocess
import sys
from itertools import repeat

import pygame
import pytest
from support import ROOT, run_python

from pocket_arcade.envs.display.drawing import new_surface
from pocket_arcade.envs.display.video import write_video
from pocket_arcade.envs.display.window import Window

CTRL_C_WHILE_GYMNASIUM_LOADS = """
import signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "gymnasium":
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
"""
PIPES_OF_WINDOWS = """
import errno, io, os, sys

class Pipe(io.FileIO):
    def write(self, data):
        try:
            return super().write(data)
        except BrokenPipeError:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL)) from None

sys.stdout = io.TextIOWrapper(io.BufferedWriter(Pipe(1, "w", closefd=False)))
"""


def at_start_up(folder, code):
    """Variables that make a new Python run `code` first."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize("program", [["pocket-arcade"], ["-m", "pocket_arcade"], [ROOT / "train" / "ppo.py"]])
def test_ctrl_c_during_start_up_prints_one_line(tmp_path, program):
    (tmp_path / "pocket-arcade").write_text("from pocket_arcade.cli import main\nmain()")
    variables = at_start_up(tmp_path, CTRL_C_WHILE_GYMNASIUM_LOADS)
    result = run_python(*program, "--help", env=variables, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")


def test_another_program_keeps_its_own_ctrl_c(tmp_path):
    (tmp_path / "mine.py").write_text("import pocket_arcade")
    variables = at_start_up(tmp_path, CTRL_C_WHILE_GYMNASIUM_LOADS)
    result = run_python("mine.py", "pocket-arcade", env=variables, cwd=tmp_path)
    assert result.stderr.endswith("KeyboardInterrupt\n")


@pytest.mark.parametrize("pipes", ["", PIPES_OF_WINDOWS], ids=["EPIPE", "EINVAL"])
@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["buffered", "flushed"])
def test_a_reader_that_leaves_ends_the_command_quietly(tmp_path, pipes, flags):
    reading, writing = os.pipe()
    os.close(reading)
    command, variables = [sys.executable, "-m", "pocket_arcade", "list", *flags], at_start_up(tmp_path, pipes)
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=os.environ | variables)
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"")


def test_any_other_invalid_argument_is_reported(cli, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EINVAL, "Invalid argument", "what?.gif")

    monkeypatch.setattr("pocket_arcade.cli.list_command.command.callback", refuse)
    result = cli("list")
    assert (result.status, result.err) == (2, "pocket-arcade: error: what?.gif: Invalid argument\n")


def test_ffmpegs_own_complaint_is_told_where_a_broken_pipe_is_einval(tmp_path, monkeypatch):
    class OnWindows(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__([sys.executable, "-c", "raise SystemExit('no such codec')"], **options)
            self.stdin.write = self.refuse

        def refuse(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("imageio_ffmpeg.get_ffmpeg_exe", lambda: "ffmpeg")
    monkeypatch.setattr(subprocess, "Popen", OnWindows)
    with pytest.raises(OSError, match=r"no such codec$"):
        write_video(tmp_path / "a.mp4", repeat(new_surface((8, 8)), 3), 50)


def test_text_that_the_output_cannot_encode_is_escaped():
    script = (
        "from pocket_arcade.cli import list_command, main\n"
        "list_command.command.callback = lambda **_: print('\\u2192 1')\n"
        "main(['list'])"
    )
    result = run_python("-c", script, env={"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stdout) == (0, "\\u2192 1\n")


def test_a_window_takes_the_keys_from_any_input_method(monkeypatch):
    calls = []  # pygame cannot be asked whether text input is on
    monkeypatch.setattr(pygame.key, "stop_text_input", lambda: calls.append(pygame.display.get_init()))
    window = Window("keys", (40, 30))
    window.events()
    pygame.display.quit()  # SDL turns text input on again with the display
    window.events()
    window.close()
    assert calls == [True, True]


def test_numba_without_its_compiler_is_refused_in_one_line():
    result = run_python("-m", "pocket_arcade", "eval", "Puzzle8-v0", env={"NUMBA_DISABLE_JIT": "1"})
    assert result.returncode == 2
    assert result.stderr.endswith("unset NUMBA_DISABLE_JIT\n")
    assert result.stderr.count("\n") == 1
