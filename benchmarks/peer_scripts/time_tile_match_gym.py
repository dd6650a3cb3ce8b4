"""Steps a second of tile-match-gym under Match3Swap-v0's settings: legal swaps, and no special tiles."""

import json
import random

from tile_match_gym.tile_match_env import TileMatchEnv
from timing import rates

EPISODES = 10


def random_play() -> int:
    env, chooser = TileMatchEnv(8, 8, 6, 30, colourless_specials=[], colour_specials=[]), random.Random(0)
    for _ in range(EPISODES):
        (_, info), ended = env.reset(), False
        while not ended:
            _, _, ended, _, info = env.step(chooser.choice(info["effective_actions"]))
    return EPISODES * env.num_moves


if __name__ == "__main__":
    print(json.dumps(rates({"steps": random_play}, rounds=3)))
