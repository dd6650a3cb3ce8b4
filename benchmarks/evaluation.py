"""Times an evaluation and a data set on the 15-puzzle, in CPU seconds: python benchmarks/evaluation.py"""

import os
import tempfile

import numpy as np
from timing import one_core, rates

import pocket_arcade as pa

ID, EPISODES, DATASET_EPISODES = "Puzzle15-v0", 1000, 1920  # the latter have just over 100,000 steps
rng = np.random.default_rng(0)


def random_moves(obs: np.ndarray, info: dict[str, np.ndarray]) -> np.ndarray:
    masks = info["action_mask"]
    return (rng.random(masks.shape) + masks).argmax(axis=1)


if __name__ == "__main__":
    with one_core(), tempfile.TemporaryDirectory() as os.environ["MINARI_DATASETS_PATH"]:
        for name, policy in {"a batched NumPy policy": random_moves, "the shipped ppo": "ppo"}.items():
            rate = rates(
                {name: lambda policy=policy: pa.evaluate(policy, ID, EPISODES, batched=True).episodes}
            )
            print(f"{EPISODES:,} episodes of {name}: {EPISODES / rate[name]:.2f} s", flush=True)
        sizes = iter((20, DATASET_EPISODES))  # the warm-up only has to load the tables
        rate = rates({"steps": lambda: pa.dataset("expert", ID, next(sizes)).steps}, rounds=1)
        print(f"100,000 optimal steps as a data set: {100_000 / rate['steps']:.1f} s")
