"""Ten million random steps of each id, which must keep its invariants and its memory flat. Needs Linux.

python benchmarks/soak.py [--steps N] [ID ...]
"""

import argparse
import json
import mmap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.command import rules as fight
from pocket_arcade.envs.registry import known_id, listings

STEPS = 10_000_000
WORLDS = 500
SINGLE_SHARE = 100  # a single environment plays a hundredth as much again, where a leak in each call shows
GAME_CHECK_INTERVAL = 10  # steps; a game's own invariants are dear to check, and a broken one stays broken
MAX_GROWTH_MEGABYTES = 2

Invariants = Iterator[tuple[str, Any]]  # what must be so, and whether it is in each world


def shared_invariants(envs: Any, result: tuple[Any, ...]) -> Invariants:
    observations, rewards, terminated, truncated, infos = result
    space, steps = envs.single_observation_space, envs.batch.state.episodes.steps
    low, high = (space.low, space.high) if isinstance(space, gym.spaces.Box) else (0, space.nvec - 1)
    yield "observations lie in the space", (low <= observations) & (observations <= high)
    yield "rewards are finite", np.isfinite(rewards)
    yield "the step limit truncates", truncated == ((steps >= envs.game.max_steps) & ~terminated)
    yield "a running game has a legal action", infos["action_mask"].any(axis=1) | terminated
    if "is_success" in infos:
        yield "a win ends the episode", terminated | truncated | ~infos["is_success"]


def puzzle_invariants(game: Any, state: Any, returns: Any) -> Invariants:
    cells = np.arange(game.rows * game.columns)
    homes = (state.tiles - 1) % len(cells)
    away = abs(homes // game.columns - cells // game.columns) + abs(
        homes % game.columns - cells % game.columns
    )
    inversions = np.triu(homes[:, :, None] > homes[:, None, :]).sum(axis=(1, 2))
    yield "each tile is there once", np.sort(state.tiles) == cells
    yield "boards stay solvable", (inversions + away[state.tiles == 0]) % 2 == 0
    yield "the running distance is right", (away * (state.tiles != 0)).sum(axis=1) == state.manhattan
    yield "the goal alone terminates", (homes == cells).all(axis=1) == state.episodes.terminated
    yield "each step costs one", returns == -state.episodes.steps


def match3_invariants(game: Any, state: Any, returns: Any) -> Invariants:
    grid = state.observation[:, : game.cells].reshape(-1, game.rows, game.columns)
    has_run = np.zeros(len(grid), bool)
    for lines in (grid, grid.swapaxes(1, 2)):
        alike = (lines[:, 1:] == lines[:, :-1]) & (lines[:, 1:] != game.colors)
        has_run |= (alike[:, 1:] & alike[:, :-1]).any(axis=(1, 2))
    between_turns = game.swap | (state.observation[:, game.cells] == game.cells)
    yield "a turn leaves no run", ~(has_run & between_turns & (state.observation[:, -1] < game.turns))
    yield "a combo has three tiles or more", state.tiles >= 3 * state.combos
    yield "rewards add up to the total", returns == getattr(state, game.reward)


def command_invariants(game: Any, state: Any, returns: Any) -> Invariants:
    score, landed, countered = state.observation[:, [fight.SCORE, fight.LANDED, fight.COUNTERED]].T
    yield "an attack scores once at most", score <= landed + countered
    yield "the last attack alone terminates", (landed == fight.ATTACKS) == state.episodes.terminated
    yield "rewards add up to the score", returns == score


def balls_invariants(game: Any, state: Any, returns: Any) -> Invariants:
    box, launched = game.rules.box, np.arange(game.balls) < state.launched[:, None]
    places = np.concatenate([state.positions[launched], state.ship])
    energy = (state.velocities**2).sum(axis=(1, 2)) / game.rules.ball_speed**2
    yield (
        "all stays in the box",
        (places >= RADIUS) & (places <= np.subtract((box.width, box.height), RADIUS)),
    )
    yield "energy is conserved", np.isclose(energy, state.launched, rtol=1e-9)
    yield "each step survived earns one", returns == state.episodes.steps - state.episodes.terminated


GAME_INVARIANTS = {
    "puzzle": puzzle_invariants,
    "match3": match3_invariants,
    "command": command_invariants,
    "balls": balls_invariants,
}


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def single_growth(env_id: str, steps: int) -> float:
    """In megabytes, from a tenth of the way on."""
    env, settled = gym.make(env_id), 0.0
    env.reset(seed=0)
    for step, action in enumerate(np.random.default_rng(0).integers(env.action_space.n, size=steps)):
        if any(env.step(action)[2:4]):
            env.reset()
        if step == steps // 10:
            settled = resident_megabytes()
    return resident_megabytes() - settled


def soak(env_id: str, steps: int) -> dict[str, float]:
    envs: Any = gym.make_vec(env_id, WORLDS)
    agent, own_invariants = make_agent("random", envs, seed=0), GAME_INVARIANTS.get(envs.game.name)
    observations, infos = envs.reset(seed=0)
    returns, episodes, memory, started = np.zeros(WORLDS), 0, [], time.process_time()
    rounds = max(1, steps // WORLDS)
    for step in range(rounds):
        result = observations, rewards, terminated, truncated, infos = envs.step(
            agent.act(observations, infos)
        )
        returns += rewards
        invariants = list(shared_invariants(envs, result))
        if own_invariants and step % GAME_CHECK_INTERVAL == 0:
            invariants += own_invariants(envs.game, envs.batch.state, returns)
        for claim, holds in invariants:
            if not holds.all():
                raise AssertionError(f"{env_id}, step {step}: it is not so that {claim}")
        returns[terminated | truncated] = 0
        episodes += int(np.count_nonzero(terminated | truncated))
        if step in (rounds // 10, rounds - 1):
            memory.append(resident_megabytes())
    growth = max(memory[-1] - memory[0], single_growth(env_id, max(1, steps // SINGLE_SHARE)))
    if growth > MAX_GROWTH_MEGABYTES:
        raise AssertionError(f"{env_id}: memory grew by {growth:.0f} MB")
    seconds = round(time.process_time() - started, 1)
    return {"steps": rounds * WORLDS, "episodes": episodes, "growth_mb": round(growth, 2), "seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", type=known_id, default=list(listings()), metavar="ID")
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    for name in arguments.ids:
        print(json.dumps({"id": name} | soak(name, arguments.steps)), flush=True)
