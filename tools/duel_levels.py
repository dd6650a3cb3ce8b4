"""Writes the weights of Duel's levels, by playing the start of the champion's training again.

Run it whenever a new `self-play` ships: python tools/duel_levels.py
"""

import torch

from pocket_arcade.agents.duel.levels import FOLDER, Easy, Hard, Medium
from pocket_arcade.agents.networks.weights import write_tensors
from pocket_arcade.train.exploit import learn
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.self_play import SelfPlayLearner

if __name__ == "__main__":
    learner = SelfPlayLearner(make_plan(Request("Duel-v0", "self-play")), torch.device("cpu"), 0)
    rounds = learn(learner)
    for level in (Easy, Medium, Hard):
        while learner.steps < level.steps:
            next(rounds)
        halved = {name: weights.half() for name, weights in learner.playing_weights().items()}
        write_tensors(FOLDER / f"{level.__name__.lower()}.safetensors", halved, {"steps": learner.steps})
