"""The kernel cache, over a two-file plug-in that is imported afresh, as a new process would."""

import importlib
import pickle
import pkgutil
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from gymnasium import spaces

import pocket_arcade
from pocket_arcade.envs import waiting
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.jit.compiler import _Kernel
from pocket_arcade.envs.jit.fingerprint import fingerprint
from pocket_arcade.envs.jit.kernel import checking_types, uncompiled
from pocket_arcade.plugin import ArcadeEnv, Episodes, Game, kernel, new_episodes, pinned, render_metadata

HEAD = "from pocket_arcade.envs.jit.kernel import kernel\n"
HELPER = HEAD + "BONUS = {}\n@kernel\ndef bonus():\n    return BONUS\n"
CALLERS = {
    "by name": "from toy_helper import bonus\n@kernel\ndef score(x):\n    return x + bonus()\n",
    "by module": "import toy_helper\n@kernel\ndef score(x):\n    return x + toy_helper.bonus()\n",
    "a constant": "import toy_helper as h\n@kernel\ndef score(x):\n    return x + h.BONUS\n",
}
# Each defines `bonus` around a constant. With it: whether a kernel that calls it can be cached.
FORMS = {
    "a member of an enum": (
        "class Pay(enum.Enum):\n    RATE = {}\nRATE = Pay.RATE\n@kernel\ndef bonus(): return RATE.value",
        True,
    ),
    "the order of a named tuple's fields": (
        "Pay = collections.namedtuple('Pay', 'rate tax' if {} == 10 else 'tax rate')\n"
        "@kernel\ndef bonus(): return Pay(10, 20).rate",
        True,
    ),
    "an array": ("RATES = np.array([{}])\n@kernel\ndef bonus(): return RATES[0]", True),
    "a lazy module": (
        "pay = types.ModuleType('pay')\npay.__getattr__ = lambda name: {} if name == 'RATE' else [].missing\n"
        "@kernel\ndef bonus(): return pay.RATE",
        True,
    ),
    "helpers of one name": (
        "def make(rate): return kernel(lambda: rate)\nlow, high = make(10), make(20)\n"
        "chosen = low if {} == 10 else high\n@kernel\ndef bonus(): return 2 * low() - high() + chosen()",
        True,
    ),
    "a module under another name": (
        "pay = types.ModuleType('pay')\npay.RATE = {}\n"
        "@kernel\ndef bonus():\n    own = pay\n    return own.RATE",
        False,
    ),
    "njit": ("bonus = numba.njit(lambda: {})", False),
    "an overload": ("def bonus(): ...\nextending.overload(bonus)(lambda: lambda: {})", False),
    "an intrinsic": (
        "pay = types.SimpleNamespace(rate={})\nbonus = extending.intrinsic(lambda _: "
        "(numba.int64(), lambda target, *_: target.get_constant(numba.int64, pay.rate)))",
        False,
    ),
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


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_is_seen_in_every_form_of_helper(run_toy, tmp_path, form):
    imports = "import collections, enum, types, numba, numpy as np\nfrom numba import extending\n"
    source, is_cached = FORMS[form]
    for bonus in (10, 20):
        (tmp_path / "toy_helper.py").write_text(HEAD + imports + source.format(bonus))
        assert run_toy() == (1 + bonus, False)
    assert run_toy() == (21, is_cached)


def test_a_constant_changed_after_its_helper_was_compiled_reaches_later_kernels(run_toy, tmp_path):
    earlier = "import toy_helper\nkernel(lambda: toy_helper.bonus())()\ntoy_helper.BONUS = 20\n"
    (tmp_path / "toy_caller.py").write_text(HEAD + earlier + CALLERS["by name"])
    assert [run_toy(), run_toy()] == [(21, False), (21, True)]


def test_a_helper_does_not_take_fast_math_from_another_caller(run_toy, tmp_path):
    (tmp_path / "toy_helper.py").write_text(HEAD + "@kernel\ndef rounded(x): return (x + 1e30) - 1e30")
    caller = (
        "import numba\nfrom toy_helper import rounded\nnumba.njit(fastmath=True)(lambda x: rounded(x))(1)\n"
    )
    (tmp_path / "toy_caller.py").write_text(HEAD + caller + "@kernel\ndef score(x): return rounded(x)")
    assert run_toy() == (0, False)


def test_kernels_that_call_each_other_work_in_every_process(run_toy, tmp_path):
    ring = "@kernel\ndef {}(x):\n    if x > 5:\n        return x\n    return 2 * {}(x + 1)\n"
    (tmp_path / "toy_caller.py").write_text(
        HEAD + "import toy_helper\n" + ring.format("score", "other") + ring.format("other", "score")
    )
    assert [run_toy(), run_toy()] == [(192, False), (192, False)]


@pytest.mark.slow
def test_every_kernel_of_ours_can_be_cached():
    for folder in ("envs", "agents"):
        package = importlib.import_module(f"{pocket_arcade.__name__}.{folder}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            values = vars(importlib.import_module(module.name)).values()
            assert not [value for value in values if isinstance(value, _Kernel) and not fingerprint(value)]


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


@kernel
def shout(number):
    print("number", number)
    if number < 0:
        raise ValueError("negative")


@kernel
def factorial(number):
    shout(number)
    return 1 if number < 2 else number * factorial(number - 1)


def test_helpers_can_print_and_raise_and_a_kernel_can_call_itself(capsys):
    assert factorial(3) == 6
    assert capsys.readouterr().out.split()[1::2] == ["3", "2", "1"]
    with pytest.raises(ValueError, match="negative"):
        factorial(-1)
    assert pickle.loads(pickle.dumps(mix)) is mix


def test_a_slow_compilation_is_announced_and_loading_is_not(run_toy, monkeypatch, capsys):
    monkeypatch.delenv("POCKET_ARCADE_QUIET", raising=False)
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 0)
    run_toy()
    assert capsys.readouterr().err == "Compiling toy_caller, which happens only once.\n"
    run_toy()
    assert not capsys.readouterr().err


def test_a_user_loads_what_was_compiled_for_the_installation(run_toy, tmp_path, monkeypatch):
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path / "share" / "pocket-arcade"))
    run_toy()
    monkeypatch.delenv("POCKET_ARCADE_CACHE")
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path))
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name: str(tmp_path / "home"))
    assert run_toy() == (11, True)
    assert not (tmp_path / "home").exists()
    (tmp_path / "toy_helper.py").write_text(HELPER.format(20))
    assert [run_toy(), run_toy()] == [(21, False), (21, True)]
    assert len(list((tmp_path / "home").rglob("*.bin"))) == 1


class Shelf(NamedTuple):
    rows: np.ndarray
    spare: np.ndarray


class Store(NamedTuple):
    is_open: bool
    shelf: Shelf
    size: tuple
    flags: np.ndarray


@kernel
def restock(shelf, row, column, amount):
    shelf.rows[row, column] += amount
    shelf.spare[row][column] = shelf.rows[-1, 0]
    return shelf.rows[row, column]


@kernel
def side(size, axis):
    return size[axis]  # its entries differ in type, so the constant must be known


@kernel
def unwind(store, turns):
    return 0 if turns == 0 else rewind(store, turns - 1) + store.shelf.rows[0, turns]


@kernel
def rewind(store, turns):
    return 0 if turns == 0 else unwind(store, turns - 1) + store.flags[turns]


@kernel
def trade(store, places):
    shelf, total = store.shelf, side(store.size, 0) + side(store.size, 1)
    for row, column in places:
        total += restock(shelf, row, column, 3) if store.is_open else 0
        shelf = Shelf(shelf.spare, shelf.rows)
        store.flags[np.uint8(abs(row))] = max(row, column) > 0
    return total + restock(store.shelf, 1, -2, total)


def new_store(seed):
    rows = np.random.default_rng(seed).integers(9, size=(2, 4, 8)).astype(np.int32)
    return Store(True, Shelf(rows[0, :, ::2], rows[1, ::-1, 1::2]), (2, np.int8(4)), np.zeros(5, np.bool_))


def test_compiled_tuples_and_indices_do_what_python_does():
    for seed in range(20):
        compiled, plain = new_store(seed), new_store(seed)
        places = np.random.default_rng(seed).integers(-4, 4, size=(9, 2))
        with pytest.MonkeyPatch.context() as patch:
            for helper in (restock, side):
                patch.setitem(globals(), helper.__name__, uncompiled(helper))
            expected = uncompiled(trade)(plain, places)
        assert trade(compiled, places) == expected
        np.testing.assert_equal(compiled, plain)
    with pytest.raises(IndexError):
        trade(compiled, np.array([[0, -5]]))
    rows = compiled.shelf.rows
    assert unwind(compiled, 3) == rows[0, 3] + compiled.flags[2] + rows[0, 1]


def test_a_pinned_kernel_refuses_a_tuple_with_another_dtype():
    first = pinned(kernel(lambda shelf: shelf.rows[0]))
    assert first(Shelf(np.ones(2), np.ones(2))) == 1
    with pytest.raises(TypeError):
        first(Shelf(np.ones(2, np.int8), np.ones(2)))


@pytest.mark.slow
def test_other_numba_code_can_call_a_kernel_and_use_scipy():
    both = numba.njit(lambda shelf, row: restock(shelf, 0, 0, 1) + np.correlate(row, row)[0])
    assert both(Shelf(np.ones((1, 1)), np.ones((1, 1))), np.ones(3)) == 5


@pytest.mark.slow
def test_workers_on_an_empty_cache_compile_once_between_them(run_toy, tmp_path):
    code = "from toy_caller import score; score(1); print(len(score.stats.cache_misses))"
    workers = [subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdout=-1) for _ in range(3)]
    assert sorted(int(worker.communicate()[0]) for worker in workers) == [0, 0, 1]


# Runs a cell once for each constant on its command line, as a notebook would.
NOTEBOOK = """
import sys

for constant in sys.argv[2:]:
    exec(sys.argv[1].replace("CONSTANT", constant))
"""
CELLS = {
    "a helper too long to inline": (
        "@kernel\ndef bonus(count):\n    total = 0\n    for turn in range(count):\n"
        + "        total += (total * turn) % 7\n" * 60
        + "        total += CONSTANT\n    return total\nprint(kernel(lambda count: bonus(count))(1))"
    ),
    "a method taught to arrays": (
        "from numba import extending, types\nimport numpy as np\n"
        "extending.overload_method(types.Array, 'bonus')(lambda array: lambda array: CONSTANT)\n"
        "print(kernel(lambda array: array.bonus())(np.zeros(1)))"
    ),
    "classes of the script": (
        "import typing\nclass Pay(typing.NamedTuple):\n    rate: int\n    def bonus(self): return CONSTANT\n"
        "read, make = kernel(lambda pay: pay.rate), kernel(lambda rate: Pay(rate))\n"
        "assert read(Pay(3)) == read(Pay(3)) == 3 and read.stats.cache_hits.total() <= 1\n"
        "assert isinstance(make(3), Pay)\nprint(make(3).bonus())"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("cell", CELLS)
def test_an_edited_cell_is_right_after_a_restart(run_toy, cell):
    restarts = ["1", "2"] if cell == "a method taught to arrays" else ["1", "3", "1 2 3"]
    for constants in map(str.split, restarts):
        command = [sys.executable, "-c", NOTEBOOK, HEAD + CELLS[cell], *constants]
        assert subprocess.check_output(command, text=True).split() == constants
