"""The kernel cache, over a two-file game that is imported afresh, as a new process would."""

import importlib
import sys

import numba
import pytest

import pocket_arcade
from pocket_arcade.envs.core.kernel import _sources_hash

HEAD = "from pocket_arcade.envs.core.kernel import kernel\n"
HELPER = HEAD + "@kernel\ndef bonus():\n    return {}\n"
CALLER = HEAD + "from pocket_arcade.toy_helper import bonus\n@kernel\ndef score(x):\n    return x + bonus()\n"


@pytest.fixture
def run_toy(tmp_path, monkeypatch):
    """Returns `score(1)`, and whether the kernel came from the cache."""
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pocket_arcade, "__path__", [*pocket_arcade.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "toy_helper.py").write_text(HELPER.format(10))
    (tmp_path / "toy_caller.py").write_text(CALLER)

    def run():
        _sources_hash.cache_clear()
        importlib.invalidate_caches()
        score = importlib.import_module("pocket_arcade.toy_caller").score
        result = score(1), bool(score.stats.cache_hits)
        for name in ("toy_helper", "toy_caller"):
            del sys.modules[f"pocket_arcade.{name}"], vars(pocket_arcade)[name]
        return result

    return run


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(run_toy, tmp_path):
    assert [run_toy(), run_toy()] == [(11, False), (11, True)]
    (tmp_path / "toy_helper.py").write_text(HELPER.format(20))
    assert [run_toy(), run_toy()] == [(21, False), (21, True)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_costs_one_compilation(run_toy, tmp_path, suffix):
    run_toy()
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(path.read_bytes()[:40])
    assert [run_toy(), run_toy()] == [(11, False), (11, True)]


def test_with_nowhere_to_write_kernels_compile_each_time(run_toy, tmp_path):
    (tmp_path / "cache").touch()
    assert [run_toy(), run_toy()] == [(11, False), (11, False)]
    assert not list(tmp_path.rglob("*.nbi"))


def test_the_users_own_cache_setting_is_left_alone(run_toy, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "theirs")
    run_toy()
    assert numba.config.CACHE_DIR == "theirs"
