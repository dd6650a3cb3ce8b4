"""Every id beside Gymnasium's CartPole: single steps, batches and frames. Then the gain from two threads."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import batch_steps, single_steps
from timing import Workload, one_core, rates

from pocket_arcade.envs.registry import listings

CARTPOLE = "CartPole-v1"
THREADED_ID = "BallDodge-v0"
WORLDS = 4096


def beside_cartpole(cartpole: Workload, ours: Callable[[str], Workload], rounds: int) -> dict[str, Any]:
    """CartPole takes turns with each id anew, so a machine that changes pace changes no ratio."""
    figures = {}
    for env_id in listings():
        pair = rates({CARTPOLE: cartpole, env_id: ours(env_id)}, rounds)
        figures[env_id] = {
            "per_second": pair[env_id],
            "cartpole_per_second": pair[CARTPOLE],
            "times_cartpole": pair[env_id] / pair[CARTPOLE],
        }
    return figures


def threads() -> dict[str, float]:
    batches = {f"threads={count}": batch_steps(THREADED_ID, WORLDS, threads=count) for count in (1, 2)}
    figures = rates(batches, rounds=3, clock=time.perf_counter)
    return figures | {"gain": figures["threads=2"] / figures["threads=1"]}


def run(data: Path | None = None) -> dict[str, Any]:
    with one_core():
        figures = {
            "single": beside_cartpole(single_steps(CARTPOLE, 6000), lambda id: single_steps(id, 6000), 5),
            "batch": beside_cartpole(
                batch_steps(CARTPOLE, WORLDS, 300), lambda id: batch_steps(id, WORLDS), 3
            ),
            "rgb_array": beside_cartpole(
                single_steps(CARTPOLE, 50, render=True), lambda id: single_steps(id, 300, render=True), 2
            ),
        }
    return figures | {"threads": threads()}
