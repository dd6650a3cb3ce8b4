"""Compares methods of self-play, for docs/self-play.md: python benchmarks/duel_methods.py

The first game is rock-paper-scissors in which rock wins double. Its one equilibrium is 1/4, 1/2 and 1/4.
The second is Duel, in short runs with a small network.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from page import keep, table

import pocket_arcade as pa
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.plugin import register
from pocket_arcade.train.exploit import learn
from pocket_arcade.train.runs.loop import opened_run
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.self_play import SelfPlayLearner

PAYOFFS = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
ID, STEPS, SEEDS = "WeightedHands-v0", 200_000, 3
DUEL_STEPS, EXPLOITER_STEPS, DUEL_SEED = 6_000_000, 2_000_000, 100
PLAIN = {
    "entropy": 0.1,
    "final_entropy": 0.1,
    "past_share": 0.0,
    "exploiters": 0,
    "rarity_bonus": 0.0,
    "settling": 0.0,
    "settles_after": 0,
    "weight_decay": 0.0,
}
METHODS = {
    "entropy 0.03": PLAIN | {"entropy": 0.03, "final_entropy": 0.03},
    "entropy 0.1": PLAIN,
    "entropy 0.2": PLAIN | {"entropy": 0.2, "final_entropy": 0.2},
    "0.1 and settling throughout": PLAIN | {"settling": 1.0, "magnet": 0.4, "magnet_memory": 0.1},
    "0.1 and the pool": PLAIN | {"past_share": 0.4},
    "0.1 and an exploiter": PLAIN | {"past_share": 0.6, "exploiters": 1, "settling": 1.0, "magnet": 0.0},
    "0.1 and the rarity bonus": PLAIN | {"rarity_bonus": 0.008},
}


class WeightedHands(TwoPlayerGame):
    """One throw of rock-paper-scissors."""

    observation_space, action_space = spaces.Box(0, 1, (1,), np.float32), spaces.Discrete(3)

    def reset(self, state, which, start=None):
        state.observation[which], state.episodes.steps[which], state.episodes.terminated[which] = 1, 0, False

    def step_both(self, state, actions, others, active):
        state.episodes.reward[:], state.episodes.terminated[:] = PAYOFFS[actions, others], True

    def swap(self, state, out):
        out.observation[:] = state.observation


register(ID, WeightedHands)


def exploitability(method: dict, seed: int = 0) -> float:
    """What the best reply to the learned policy wins per throw, exactly."""
    tuned = {"layers": [16], "worlds": 256, "rollout_steps": 2, "batch_size": 512, "learning_rate": 0.001}
    plan = make_plan(Request(ID, "self-play", seed, STEPS, tuned=tuned | method))
    learner = SelfPlayLearner(plan, torch.device("cpu"), 0)
    list(learn(learner))
    chances = learner.network(torch.ones(1, 1))[0, :3].softmax(dim=0).detach().numpy()
    return float((PAYOFFS @ chances).max())


def on_duel(method: dict) -> tuple[float, float]:
    """An exploiter's share of wins against the agent, and the agent's against that of release 0.2.0."""
    small = {
        "layers": [128, 64],
        "worlds": 512,
        "batch_size": 2048,
        "past_opponents": 3,
        "validations": 1,
        "validation_episodes": 1,
        "aids.scattered_starts": 0.0,
        "aids.variety_share": 0.5,
    }
    with tempfile.TemporaryDirectory() as folder:
        plan = make_plan(Request("Duel-v0", "self-play", DUEL_SEED, DUEL_STEPS, tuned=small | method))
        with opened_run(plan, Path(folder)) as run:
            list(run.learn())
        exploit = pa.exploit(folder, EXPLOITER_STEPS, seeds=1, seed=DUEL_SEED, rounds=200)
        match = pa.tournament({"new": folder, "old": "self-play-0.2.0"}, rounds=200)
    return exploit.exploiter_wins, next(row for row in match.rows if row["agent"] == "new")["win_rates"][
        "old"
    ]


def compare(name: str) -> list[str]:
    method = METHODS[name]
    exact = (
        ""
        if method["exploiters"]
        else f"{np.mean([exploitability(method, seed) for seed in range(SEEDS)]):.3f}"
    )
    return [name, exact, *(f"{share:.0%}" for share in on_duel(method))]


if __name__ == "__main__":
    header = (
        "Method",
        "Small game: the best reply earns",
        "Duel: an exploiter wins",
        "Duel: wins against 0.2.0",
    )
    keep("self-play", "methods", table(header, map(compare, METHODS)))
