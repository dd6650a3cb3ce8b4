import shutil
import sys
from importlib import invalidate_caches

import gymnasium as gym
import pytest
from support import ROOT

from pocket_arcade.envs import registry


class Site:
    """A folder on Python's path, in which plug-ins lie as pip leaves them."""

    def __init__(self, folder):
        self.folder = folder

    def declare(self, name, target):
        (record := self.folder / f"{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[pocket_arcade.games]\n{name} = {target}\n")
        invalidate_caches()

    def add_corridor(self, *edits):
        """The package of release 0.2.0. Each edit is a file's stem, some text in it, and its replacement."""
        source = ROOT / "tests" / "release" / "0.2.0" / "corridor" / "corridor"
        shutil.copytree(source, self.folder / "corridor", ignore=shutil.ignore_patterns("__pycache__"))
        for stem, old, new in edits:
            text = (path := self.folder / "corridor" / f"{stem}.py").read_text()
            assert old in text
            path.write_text(text.replace(old, new))
        self.declare("corridor", "corridor:CORRIDOR")

    @property
    def variables(self):
        return {"PYTHONPATH": str(self.folder)}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """What a test registers or imports from it is forgotten afterwards."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    for name in ("_games", "_listings", "_half_imported"):
        monkeypatch.setattr(registry, name, getattr(registry, name).copy())
    monkeypatch.setenv(registry.FILES_VARIABLE, "")
    monkeypatch.delitem(sys.modules, "broken", raising=False)  # other tests load users' files of that name
    ids = set(gym.registry)
    yield Site(folder)
    for env_id in set(gym.registry) - ids:
        del gym.registry[env_id]
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
