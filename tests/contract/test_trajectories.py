"""An id fixes its rules: it must replay its recorded trajectory. Changed rules need a new version.

To record a new id:  python tests/contract/test_trajectories.py ID [STEPS]
"""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.registry import listings

FOLDER = Path(__file__).with_name("trajectories")
SEED = 2024
RESET = -1  # in the column of actions
COLUMNS = "action reward terminated truncated success observation mask"


def fingerprint(values):
    """A weighted sum: it moves when any value does, and rounding errors stay small in it."""
    return float(np.sin(np.arange(1, len(values) + 1)) @ values)


def take(env, action):
    """Steps or resets. Returns the trajectory's row, and what an agent needs for the next action."""
    if action == RESET:
        (observation, info), outcome = env.reset(), (0, False, False)
    else:
        observation, *outcome, info = env.step(action)
    prints = fingerprint(observation), fingerprint(info["action_mask"])
    return [action, *outcome, info.get("is_success", False), *prints], (observation, info)


def started(env_id):
    env = gym.make(env_id)
    env.reset(seed=SEED)
    return env


def record(env_id, steps=300):
    """Mostly the expert's play, which earns rewards and ends episodes, with a few arbitrary actions."""
    env, chance = started(env_id), np.random.default_rng(SEED)
    expert, action, rows = make_agent("expert", env), RESET, []
    while len(rows) <= int(steps):
        row, seen = take(env, action)
        rows.append(row)
        if row[2] or row[3]:
            action = RESET
        else:
            action = int(chance.integers(env.action_space.n)) if chance.random() < 0.05 else expert.act(*seen)
    with (FOLDER / f"{env_id}.txt").open("x") as file:  # a recording is never replaced
        np.savetxt(file, rows, fmt=["%d", "%g", "%d", "%d", "%d", "%.7f", "%.7f"], header=COLUMNS)


@pytest.mark.parametrize("env_id", sorted({*listings(), *(path.stem for path in FOLDER.glob("*.txt"))}))
def test_the_id_replays_its_recording(env_id):
    env, recorded = started(env_id), np.loadtxt(FOLDER / f"{env_id}.txt")
    replayed = [take(env, int(action))[0] for action in recorded[:, 0]]
    np.testing.assert_allclose(replayed, recorded, rtol=0, atol=1e-6, err_msg=COLUMNS)


if __name__ == "__main__":
    record(*sys.argv[1:])
