"""`Simulator.expand` beside a loop of `set_state`, `step` and `get_state`, and a breadth-first search."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from page import Figures, number, seconds, span, times
from timing import Workload, one_core, rates

import pocket_arcade as pa
from pocket_arcade.envs.registry import listings

STATES, REPEATS = 1024, 10
LOOPED_CHILDREN = 2000


def expansions(env_id: str, count: int) -> Workload:
    simulator = pa.Simulator(env_id)
    states = simulator.reset(count, seed=0)
    return lambda: sum(len(simulator.expand(states)[0]) for _ in range(REPEATS))


def looped_expansions(env_id: str) -> Workload:
    env, pairs = gym.make(env_id).unwrapped, []
    for seed in range(LOOPED_CHILDREN):
        legal = np.flatnonzero(env.reset(seed=seed)[1]["action_mask"]).tolist()
        pairs += [(env.get_state(), action) for action in legal]
        if len(pairs) >= LOOPED_CHILDREN:
            break

    def work() -> int:
        for state, action in pairs:
            env.set_state(state)
            env.step(action)
            env.get_state()
        return len(pairs)

    return work


def breadth_first_search() -> int:
    simulator = pa.Simulator("Puzzle8-v0")
    frontier = simulator.reset(1, seed=0)
    seen = frontier.key
    while len(frontier):
        children = simulator.expand(frontier)[0]
        keys, first = np.unique(children.key, return_index=True)
        frontier = children[first[~np.isin(keys, seen, assume_unique=True)]]
        seen = np.concatenate([seen, frontier.key])
    return len(seen)


def run(data: Path | None = None) -> dict[str, Any]:
    with one_core():
        ids = {
            env_id: rates({"expand": expansions(env_id, STATES), "loop": looped_expansions(env_id)})
            for env_id in listings()
        }
        positions = breadth_first_search()
        rate = rates({"search": breadth_first_search}, rounds=3)["search"]
    return {"ids": ids, "positions": positions, "search_seconds": positions / rate}


def tabulate(figures: Figures) -> str:
    pairs = figures["ids"].values()
    return (
        f"Over all ids, `expand` makes {span((pair['expand'] for pair in pairs), number)} states per second: "
        f"{span((pair['expand'] / pair['loop'] for pair in pairs), times)} the loop's speed. "
        f"A breadth-first search by `key` finds all {figures['positions']:,} positions of the 8-puzzle in "
        f"{seconds(figures['search_seconds'])}."
    )
