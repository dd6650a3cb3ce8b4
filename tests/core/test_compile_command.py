"""After `compile`, a user with another processor compiles nothing."""

import pytest
from support import ROOT, run_python

from pocket_arcade.envs.jit.processors import processors

GAME = ROOT / "examples" / "corridor.py"
USE = f"""
import gymnasium as gym
import pocket_arcade as pa
from pocket_arcade.envs.registry import load_id

env_id = load_id({str(GAME)!r})
pa.evaluate("expert", env_id, 3)
gym.make_vec(env_id, 7, observation="flat").reset(seed=1)
"""


@pytest.mark.slow
def test_nothing_compiles_afterwards_on_another_processor(tmp_path):
    shared = {"POCKET_ARCADE_CACHE": str(tmp_path), "NUMBA_BOUNDSCHECK": "0"}
    result = run_python("-m", "pocket_arcade", "compile", GAME, env=shared)
    assert result.returncode == 0, result.stderr
    assert result.stderr.endswith(f"Compiled into {tmp_path}\n")
    compiled = set(tmp_path.rglob("*.bin"))
    assert compiled
    other = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": processors()[0][2]}
    assert run_python("-c", USE, env=shared | other).returncode == 0
    assert set(tmp_path.rglob("*.bin")) == compiled


def test_an_unknown_id_and_a_folder_that_cannot_be_written_are_refused(cli, tmp_path, monkeypatch):
    assert "Puzzle9-v0" in cli("compile", "Puzzle9-v0").err
    (tmp_path / "file").touch()
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path / "file"))
    result = cli("compile")
    assert result.status == 2
    assert "cannot write" in result.err
