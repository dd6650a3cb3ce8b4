"""The kernel cache, over a two-file plug-in that is imported afresh, as a new process would."""

import importlib
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from gymnasium import spaces

from pocket_arcade.envs.core.kernel import checking_types
from pocket_arcade.plugin import ArcadeEnv, Episodes, Game, kernel, new_episodes, pinned, render_metadata

HEAD = "from pocket_arcade.envs.core.kernel import kernel\n"
HELPER = HEAD + "BONUS = {}\n@kernel\ndef bonus():\n    return BONUS\n"
CALLERS = {
    "by name": "from toy_helper import bonus\n@kernel\ndef score(x):\n    return x + bonus()\n",
    "by module": "import toy_helper\n@kernel\ndef score(x):\n    return x + toy_helper.bonus()\n",
    "a constant": "import toy_helper as h\n@kernel\ndef score(x):\n    return x + h.BONUS\n",
}


@pytest.fixture
def run_toy(tmp_path, monkeypatch):
    """Returns `score(1)`, and whether the kernel came from the cache."""
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "toy_helper.py").write_text(HELPER.format(10))
    (tmp_path / "toy_caller.py").write_text(HEAD + CALLERS["by name"])

    def run():
        importlib.invalidate_caches()
        score = importlib.import_module("toy_caller").score
        result = score(1), bool(score.stats.cache_hits)
        del sys.modules["toy_helper"], sys.modules["toy_caller"]
        return result

    return run


@pytest.mark.parametrize("caller", CALLERS)
def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(run_toy, tmp_path, caller):
    (tmp_path / "toy_caller.py").write_text(HEAD + CALLERS[caller])
    assert [run_toy(), run_toy()] == [(11, False), (11, True)]
    (tmp_path / "toy_helper.py").write_text(HELPER.format(20))
    assert [run_toy(), run_toy()] == [(21, False), (21, True)]


def test_an_edit_that_no_kernel_uses_keeps_the_cache(run_toy, tmp_path):
    run_toy()
    (tmp_path / "toy_helper.py").write_text("# A remark.\nUNUSED = 3\n" + HELPER.format(10))
    assert run_toy() == (11, True)


def test_a_damaged_cache_costs_one_compilation(run_toy, tmp_path):
    run_toy()
    entries = list(tmp_path.rglob("*.bin"))
    assert entries
    for path in entries:
        path.write_bytes(path.read_bytes()[:40])
    assert [run_toy(), run_toy()] == [(11, False), (11, True)]


def test_with_nowhere_to_write_kernels_compile_each_time(run_toy, tmp_path):
    (tmp_path / "cache").touch()
    assert [run_toy(), run_toy()] == [(11, False), (11, False)]


def test_the_users_own_cache_setting_is_left_alone(run_toy, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "theirs")
    run_toy()
    assert numba.config.CACHE_DIR == "theirs"


class Paid(NamedTuple):
    episodes: Episodes
    observation: np.ndarray
    mask: np.ndarray


@pinned
@kernel
def pay(rules, rewards):
    rewards[0] = rules[0]


class Wages(Game):
    name = "wages"

    def __init__(self, wage=1):
        self.rules, self.max_steps = (wage,), 9
        self.observation_space, self.action_space = spaces.MultiDiscrete([1]), spaces.Discrete(1)

    def new_state(self, worlds):
        return Paid(new_episodes(worlds), np.zeros((worlds, 1), np.int64), np.ones((worlds, 1), np.int8))

    def step(self, state, actions, active):
        pay(self.rules, state.episodes.reward)

    reset = describe = lambda *_: None


class WagesEnv(ArcadeEnv):
    game_class, metadata = Wages, render_metadata(1)


def test_a_pinned_kernel_stays_right_when_another_environment_gives_it_other_types():
    envs = [WagesEnv(wage=2), WagesEnv(wage=2.5)]
    for env in envs:
        env.reset()
    assert [env.step(0)[1] for env in envs * 3] == [2, 2.5] * 3
    with checking_types() as varied:
        envs[0].step(0)
    assert varied == {"pay"}
