"""What all the commands share."""

import pytest
from support import run_python

from pocket_arcade.cli.shared import read_settings


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("3", 3), (" +3 ", 3), ("1_000", 1000), ("-2", -2), ("0", 0)],
        *[("0.5", 0.5), (".5", 0.5), ("5.", 5.0), ("3e-4", 0.0003)],
        *[("True", True), ("FALSE", False), ("None", None), ("null", None), ("[64, 64]", [64, 64])],
        *[("a=b.png", "a=b.png"), ("236P", "236P"), ('"3"', "3"), ("0,5", "0,5"), ("000", "000"), ("", "")],
    ],
)
def test_a_setting_reads_as_it_is_typed(text, value):
    settings = read_settings(None, None, (f"Max-Steps ={text}",))
    assert settings == {"max_steps": value}
    assert type(settings["max_steps"]) is type(value)


INTERRUPTED_COMMAND = """
import ctypes, signal, sys, threading
from pocket_arcade.cli import list_command, main

def in_a_callback_from_c(**_):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()

def between_a_release_and_the_next_acquire(**_):
    with (lock := threading.RLock()):
        lock.release()
        signal.raise_signal(signal.SIGINT)

def in_an_import(**_):
    try:
        signal.raise_signal(signal.SIGINT)
    except BaseException as error:
        raise ImportError("initialisation failed") from error

list_command.command.callback = globals()[sys.argv[1]]
main(["list"])
"""


@pytest.mark.parametrize(
    "place", ["in_a_callback_from_c", "between_a_release_and_the_next_acquire", "in_an_import"]
)
def test_ctrl_c_stops_a_command_wherever_it_lands(place):
    result = run_python("-c", INTERRUPTED_COMMAND, place)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
