"""Helpers that several test files share."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "tests" / "release" / "0.1.0"
DATA = Path(os.environ.get("POCKET_ARCADE_DATA", ROOT.parent / "shared" / "data"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def run_example(code, folder, monkeypatch):
    """Runs a program of a manual in an empty folder, and returns its variables."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder / "minari"))
    monkeypatch.setattr("pocket_arcade.envs.display.window.Window.show", lambda *_: None)  # no waiting
    (folder / "example.py").write_text(code, encoding="utf-8")
    return runpy.run_path(str(folder / "example.py"))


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
