"""Each kind of observation: pixels beside `rgb_array`, and the others beside a NumPy copy and the step."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measure import batch_steps, single_steps
from page import Figures, number, span, table, times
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


def tabulate(figures: Figures) -> str:
    def measured(*wanted: str) -> list[Figures]:
        return [kinds[kind] for kinds in figures.values() for kind in wanted if kind in kinds]

    def row(*kinds: str) -> list[str]:
        ratios = ([rate["write"] / rate[rival] for rate in measured(*kinds)] for rival in ("copy", "step"))
        return [" or ".join(f"`{kind}`" for kind in kinds), *(span(column, times) for column in ratios)]

    heads, frames = ("Speed over all ids", "Beside a NumPy copy", "Beside the step"), measured("pixels")
    return (
        f"{table(heads, [row('flat'), row('planes', 'entities')])}\n\n"
        f"`pixels` make {span((rate['pixels'] for rate in frames), number)} frames per second: "
        f"{span((rate['pixels'] / rate['rgb_array'] for rate in frames), times)} "
        "one environment's `rgb_array`."
    )
