"""The built wheel works in a new environment, from a folder that holds a user's own modules."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest
from PIL import Image
from support import ROOT

pytestmark = pytest.mark.wheel

SOURCES = {"app": "", "envs": "envs/", "agents": "agents/", "evaluation": "evaluation/", "train": "train/"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    for name in ("envs/__init__.py", "agents/__init__.py", "train.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("raise RuntimeError('the user\\'s own module was imported')")
    return folder


@pytest.fixture(scope="module")
def run(home):
    """Runs a command there with no display, and with that folder on Python's path."""
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "NUMBA_BOUNDSCHECK")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    variables |= {"POCKET_ARCADE_CACHE": str(home / "cache"), "PYTHONPATH": str(home)}

    def run(*command, status=0, **more):
        words = list(map(str, command))
        result = subprocess.run(words, cwd=home, env=variables | more, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def wheel(run, tmp_path_factory):
    """`build` makes it from the sdist, so this checks both."""
    folder = tmp_path_factory.mktemp("build")
    # A copy, since an editable install's old list of files would hide one that the packaging misses.
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    run(sys.executable, "-m", "build", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def command(run, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, with_pip=True)
    run(folder / "bin" / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
    return folder / "bin" / "pocket-arcade"


def test_it_holds_every_source_file_under_one_name(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {
        f"pocket_arcade/{prefix}{path.relative_to(ROOT / folder).as_posix()}"
        for folder, prefix in SOURCES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_solve_and_watch_need_no_torch_and_no_display(run, command, home):
    assert json.loads(run(command, "solve", "puzzle", "867254301", "--json").stdout)["length"] == 31
    said = run(command, "watch", "Puzzle8-v0", "--set", "scramble=4")
    (gif,) = home.glob("*.gif")
    assert gif.name in said.stdout + said.stderr
    with Image.open(gif) as animation:
        assert animation.n_frames > 4


def test_a_missing_extra_is_named(run, command):
    assert "pocket-arcade[train]" in run(command, "train", "Puzzle8-v0", status=2).stderr


def test_a_shipped_agent_needs_no_extra(run, command):
    result = run(command, "eval", "Puzzle8-v0", "--agent", "ppo", "--json")
    assert json.loads(result.stdout)["success_rate"] >= 0.99


def test_a_plug_in_installs_beside_it_and_its_own_folder_does_not_hide_it(run, command, home):
    shutil.copytree(ROOT / "tests" / "release" / "0.2.0" / "corridor", home / "corridor")
    run(command.with_name("pip"), "install", "--editable", home / "corridor")
    result = run(command.with_name("python"), "-m", "pocket_arcade", "eval", "Corridor-v0", "--json")
    assert json.loads(result.stdout)["success_rate"] == 1
