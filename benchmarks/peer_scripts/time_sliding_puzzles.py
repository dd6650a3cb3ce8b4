"""Steps and frames a second of sliding-puzzles' 4x4 environment, bare and with its cheapest reward."""

import json

import numpy as np
from sliding_puzzles.env import SlidingEnv
from timing import Workload, rates

EPISODE_STEPS = 500


def random_play(steps: int, render_mode: str) -> Workload:
    env = SlidingEnv(w=4, sparse_rewards=True, max_steps=EPISODE_STEPS, render_mode=render_mode)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def replay() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if render_mode == "rgb_array":
                env.render()
            if terminated or truncated:
                env.reset()
        return steps

    return replay


if __name__ == "__main__":
    print(json.dumps(rates({"steps": random_play(20_000, "state"), "frames": random_play(5, "rgb_array")})))
