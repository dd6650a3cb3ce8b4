"""Helpers that several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "tests" / "release" / "0.1.0"
DATA = Path(os.environ.get("POCKET_ARCADE_DATA", ROOT.parent / "shared" / "data"))


def reference_rows(name):
    """The lines of a reference file, less its comments. The test skips where the file is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"no reference data: {name}")
    return [line for line in (DATA / name).read_text().splitlines() if line and not line.startswith("#")]


def run_python(*arguments, env=None, **options):
    """Runs a new interpreter, with `env` added to its variables."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), **options)


def tuned(settings):
    """Settings as `--tune` flags."""
    return [word for name, value in settings.items() for word in ("--tune", f"{name}={value}")]
