"""Each kind of observation: pixels beside `rgb_array`, and the others beside a NumPy copy and the step."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measure import batch_steps, single_steps
from page import Figures, number, table, times
from timing import Workload, one_core, rates

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.observation import observation_kinds
from pocket_arcade.envs.registry import listings

PIXEL_WORLDS, WORLDS = 64, 1024
REPEATS = 20


def repeated(call: Callable[[], Any]) -> Workload:
    return lambda: sum(len(call()) for _ in range(REPEATS))


def arrays(env_id: str, kind: str) -> dict[str, float]:
    envs = gym.make_vec(env_id, WORLDS, observation=kind)
    agent, (obs, info) = make_agent("random", envs, seed=0), envs.reset(seed=0)
    for _ in range(30):  # at the start there is less to write
        obs, *_, info = envs.step(agent.act(obs, info))
    workloads = {"write": repeated(envs.unwrapped.batch.observe), "copy": repeated(lambda: np.copy(obs))}
    return rates(workloads | {"step": batch_steps(env_id, WORLDS, REPEATS)}, rounds=3)


def pixels(env_id: str) -> dict[str, float]:
    frames = batch_steps(env_id, PIXEL_WORLDS, 50, observation="pixels")
    return rates({"pixels": frames, "rgb_array": single_steps(env_id, 100, render=True)}, rounds=2)


@one_core()
def run(data: Path | None = None) -> dict[str, Any]:
    kinds = {env_id: observation_kinds(make_game(env_id, {})) for env_id in listings()}
    return {
        env_id: {kind: pixels(env_id) if kind == "pixels" else arrays(env_id, kind) for kind in offered}
        for env_id, offered in kinds.items()
    }


def _row(env_id: str, kinds: Figures) -> list[str]:
    written = [kinds.get("flat"), kinds.get("planes") or kinds.get("entities")]
    shares = [
        f"{times(rate['write'] / rate['copy'])}/{times(rate['write'] / rate['step'])}" if rate else ""
        for rate in written
    ]
    frames = kinds.get("pixels")
    drawn = [number(frames["pixels"]), times(frames["pixels"] / frames["rgb_array"])] if frames else ["", ""]
    return [f"`{env_id}`", *shares, *drawn]


def tabulate(figures: Figures) -> str:
    heads = (
        "Id",
        "`flat`",
        "`planes` or `entities`",
        "`pixels` per second",
        "To `rgb_array`",
    )
    return table(heads, [_row(env_id, kinds) for env_id, kinds in figures.items()])
