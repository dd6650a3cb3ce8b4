"""The speed of sliding-puzzles' 4x4 environment with its cheapest reward: steps, frames and images."""

import json

import numpy as np
from PIL import Image
from sliding_puzzles.env import SlidingEnv
from sliding_puzzles.wrappers import BaseImageWrapper
from timing import Workload, rates

EPISODE_STEPS = 500


class OnePicture(BaseImageWrapper):
    """Its 84x84 image observation, with no file to read at a reset."""

    def load_random_image(self):
        return Image.radial_gradient("L").resize(self.image_size).convert("RGB")


def random_play(steps: int, render_mode: str, wrapper=lambda env: env) -> Workload:
    env = wrapper(SlidingEnv(w=4, sparse_rewards=True, max_steps=EPISODE_STEPS, render_mode=render_mode))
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
    plays = {
        "steps": random_play(20_000, "state"),
        "frames": random_play(5, "rgb_array"),
        "images": random_play(1000, "state", OnePicture),
    }
    print(json.dumps(rates(plays)))
