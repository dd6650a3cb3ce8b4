import io
import os
import signal
import sys
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import settings
from support import ROOT

# Set before Numba, pygame or torch load. Every kernel is tested with its bounds checked.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("POCKET_ARCADE_CACHE", str(ROOT / ".arcade_cache"))
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["POCKET_ARCADE_QUIET"] = "1"  # a slow machine must not change what a test reads
os.environ["OMP_NUM_THREADS"] = "1"

# A background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A plug-in that is installed here, such as the guide's, is not under test.
with mock.patch("importlib.metadata.distributions", tuple):
    from pocket_arcade.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs `pocket-arcade` in this process, in an empty folder. Returns `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # `main` sets its own

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit_info.value.code or 0, out=out, err=err)

    return run
