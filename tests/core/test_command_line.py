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


INTERRUPT_IN_A_CALLBACK = """
import ctypes, signal
from pocket_arcade.cli import list_command, main
callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))
list_command.command.callback = lambda **_: callback()
signal.signal(signal.SIGINT, signal.default_int_handler)
main(["list"])
"""


def test_ctrl_c_stops_a_command_even_inside_a_callback_from_c():
    result = run_python("-c", INTERRUPT_IN_A_CALLBACK)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
