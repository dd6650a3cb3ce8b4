"""Checks that an id works with other libraries, and in other processes."""

import multiprocessing
from concurrent.futures import Executor, ProcessPoolExecutor
from importlib.util import find_spec
from typing import Any

from gymnasium.utils.env_checker import check_env

from pocket_arcade.contract.checks import (
    Check,
    NotApplicableError,
    Setup,
    heard_warnings,
    require,
    require_same,
)
from pocket_arcade.contract.trials import rollout


def gymnasium_checker(setup: Setup) -> None:
    """Gymnasium's check_env passes without a warning."""
    with heard_warnings() as heard:
        check_env(setup.make().unwrapped, skip_render_check=not setup.has("view"))
    require(not heard, " ".join(str(warning.message) for warning in heard))


def sb3_checker(setup: Setup) -> None:
    """The check_env of Stable-Baselines3 passes without a warning."""
    if find_spec("stable_baselines3") is None:
        raise NotApplicableError("it needs the train extra")
    from stable_baselines3.common import env_checker

    with heard_warnings() as heard:
        # Its warnings advise against any observation but a vector or a picture, which a user may choose.
        env_checker.check_env(setup.make(), warn="observation" not in setup.options)
    require(not heard, " ".join(str(warning.message) for warning in heard))


def _seeded_rollout(setup: Setup) -> list[Any]:
    return rollout(setup.started(), 20)


def require_alike_in(worker: Executor, setup: Setup) -> None:
    fault = "another process plays differently"
    require_same(worker.submit(_seeded_rollout, setup).result(), _seeded_rollout(setup), fault)
    env = setup.started(steps=5, max_steps=12)
    require_same(worker.submit(rollout, env, 20).result(), rollout(env, 20), fault)


def spawned_worker(setup: Setup) -> None:
    """A new process plays the same game, and goes on with a copy."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        require_alike_in(worker, setup)


CHECKS = (
    Check("Processes", spawned_worker),
    Check("Checkers", gymnasium_checker),
    Check("Checkers", sb3_checker),
)
