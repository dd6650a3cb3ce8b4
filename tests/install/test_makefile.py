"""`make` sets up its virtual environment, and a failed try spoils no later one."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the Makefile needs a POSIX shell")

OLD_PYTHON = f"""exec "{sys.executable}" -c "import sys; sys.version_info = (3, 9, 6); $2\""""
WITHOUT_PIP = f'[ "$1" = -c ] || set -- "$@" --without-pip; "{sys.executable}" "$@"'  # which is quick


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def make(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)

    def run(python):
        command = ["make", ".venv/made", f"PYTHON={script(tmp_path / 'python', python)}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_an_old_python_is_refused_before_anything_is_made(make, tmp_path):
    result = make(OLD_PYTHON)
    assert result.returncode != 0
    assert "needs Python 3.11 or newer" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_a_half_made_environment_is_removed(make, tmp_path):
    """Debian's Python leaves one when python3-venv is not installed."""
    assert make(f'{WITHOUT_PIP}; [ "$1" = -c ]').returncode != 0
    assert not (tmp_path / ".venv").exists()


def test_the_environment_of_an_old_python_is_replaced_and_a_sound_one_kept(make, tmp_path):
    python = script(tmp_path / ".venv" / "bin" / "python", OLD_PYTHON)
    assert make(WITHOUT_PIP).returncode == 0
    assert python.is_symlink()
    (tmp_path / ".venv" / "made").rename(mine := tmp_path / ".venv" / "mine")
    assert make(OLD_PYTHON).returncode == 0
    assert mine.exists()
