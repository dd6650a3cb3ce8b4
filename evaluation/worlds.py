"""Batches of worlds, and their seeds. Each purpose draws from a stream of its own."""

from enum import IntEnum
from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.envs.core.options import seed_number
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.envs.registry import known_id


class Stream(IntEnum):
    TRAINING = 0
    VALIDATION = 1  # chooses the best checkpoint
    EVALUATION = 2
    AGENT = 3  # an agent's own draws
    LEARNER = 4  # a trainer's own draws
    STAND_IN = 5  # the future of the environment that a policy holds


def derive_seeds(seed: int, stream: Stream, count: int, part: int = 0) -> list[int]:
    """A longer list begins with the shorter one, so more episodes only add to an evaluation."""
    sequence = np.random.SeedSequence(seed_number(seed), spawn_key=(stream, part))
    seeds: list[int] = sequence.generate_state(count, np.uint64).tolist()
    return seeds


def make_worlds(env_id: str, count: int, options: dict[str, Any]) -> ArcadeVectorEnv[Any]:
    env = gym.make_vec(known_id(env_id), count, **options)
    assert isinstance(env, ArcadeVectorEnv)
    return env
