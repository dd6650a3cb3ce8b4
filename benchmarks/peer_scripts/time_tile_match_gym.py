"""Steps a second of tile-match-gym under Match3Swap-v0's settings, with legal swaps.

It reads true or false, for whether to play with all of its special tiles or with none.
"""

import json
import random
import sys

from tile_match_gym.tile_match_env import TileMatchEnv
from timing import rates

EPISODES = 10


def random_play(has_specials: bool) -> int:
    specials = (["cookie"], ["vertical_laser", "horizontal_laser", "bomb"]) if has_specials else ([], [])
    env, chooser = TileMatchEnv(8, 8, 6, 30, *specials), random.Random(0)
    for _ in range(EPISODES):
        (_, info), ended = env.reset(), False
        while not ended:
            _, _, ended, _, info = env.step(chooser.choice(info["effective_actions"]))
    return EPISODES * env.num_moves


if __name__ == "__main__":
    has_specials = json.load(sys.stdin)
    print(json.dumps(rates({"steps": lambda: random_play(has_specials)}, rounds=3)))
