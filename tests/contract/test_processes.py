"""Every id works in other processes, and starts there without compiling."""

import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import fresh_process
import gymnasium as gym
import pytest
from support import ROOT, run_python
from trials import IDS, assert_same, every_game, rollout

from pocket_arcade.contract.checks import Setup
from pocket_arcade.contract.libraries import require_alike_in

PATIENCE = 300  # seconds; a hang must not stall the suite


def test_a_second_process_compiles_nothing_and_loads_only_what_it_needs():
    fresh_process.use_every_id()
    result = run_python(fresh_process.__file__, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {"on import": [], "on play": ["numba"], "late": [], "compiled": []}


def test_a_spawned_worker_makes_every_id_and_goes_on_with_a_copy():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        for env_id in IDS:
            require_alike_in(worker, Setup(env_id))


@every_game
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_worker_goes_on_with_a_batch_whose_threads_have_run(env_id):
    envs, context = gym.make_vec(env_id, 4, threads=2), multiprocessing.get_context("fork")
    envs.reset(seed=0)
    rollout(envs, 3)
    results = context.Queue()
    context.Process(target=lambda: results.put(rollout(envs, 10)), daemon=True).start()
    assert_same(results.get(timeout=PATIENCE), rollout(envs, 10))


@every_game
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_gymnasiums_forked_workers_play_as_the_batch(env_id):
    native = gym.make_vec(env_id, 2, max_steps=5)
    expected = [native.reset(seed=0), *rollout(native, 12)]
    workers = gym.make_vec(env_id, 2, "async", {"context": "fork"}, max_steps=5)
    assert_same([workers.reset(seed=0), *rollout(workers, 12)], expected)
    workers.close()


def test_a_game_runs_with_nowhere_to_write_and_leaves_the_install_alone(tmp_path):
    blocked = tmp_path / "a file"  # no folder can be made under it, even by root
    blocked.touch()
    variables = dict.fromkeys(("POCKET_ARCADE_CACHE", "HOME", "XDG_CACHE_HOME"), str(blocked / "cache"))
    script = (
        "import gymnasium as gym; env = gym.make('pocket_arcade:Puzzle8-v0'); print(env.reset(seed=0)[0])"
    )
    result = run_python("-c", script, env=variables, timeout=PATIENCE)
    assert (result.stdout.strip(), result.stderr) == (str(gym.make("Puzzle8-v0").reset(seed=0)[0]), "")
    assert not [path for folder in ("envs", "agents") for path in (ROOT / folder).rglob("*.nb[ic]")]
