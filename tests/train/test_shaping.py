"""Each shaped reward against a count of its own, and each curriculum."""

from itertools import groupby

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.core.state import leaves
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv
from pocket_arcade.wrappers import ShapedReward


def random_steps(env, count):
    """Yields each observation, the one after it, and that step's info."""
    before, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(count):
        after, _, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        yield before, after, info
        before, info = env.reset() if terminated or truncated else (after, info)


@pytest.mark.parametrize("env_id", ["Puzzle15-v0", "Puzzle15Tap-v0"])
def test_the_puzzle_pays_for_the_fall_in_manhattan_distance(env_id):
    def manhattan(tiles):
        homes = [(divmod(cell, 4), divmod(tile - 1, 4)) for cell, tile in enumerate(tiles.tolist()) if tile]
        return sum(abs(a - c) + abs(b - d) for (a, b), (c, d) in homes)

    for before, after, info in random_steps(ShapedReward(gym.make(env_id, max_steps=9), manhattan_bonus=0.5), 50):
        assert info["bonus"] == 0.5 * (manhattan(before) - manhattan(after))


def test_a_drag_is_paid_for_what_it_lines_up_and_pays_it_back_on_release():
    def lined_up(board):
        marked = np.zeros(board.shape, bool)
        for lines, marks in ((board, marked), (board.T, marked.T)):
            for line, mark in zip(lines, marks, strict=True):
                runs = [len(list(run)) for _, run in groupby(line)]
                mark |= np.repeat(runs, runs) >= 3
        return marked.sum()

    env = ShapedReward(gym.make("Match3-v0", rows=5, columns=6, colors=3, moves=6), lined_up_bonus=2)
    paid, most, releases = 0, 0, 0
    for _, after, info in random_steps(env, 200):
        paid += info["bonus"]
        most, releases = max(most, paid), releases + info["ends_return"]
        assert paid == (0 if info["ends_return"] else 2 * lined_up(after[:30].reshape(5, 6)))
    assert most >= 12 and releases >= 200 // 8


@pytest.mark.parametrize(("env_id", "settings"), [("Match3Swap-v0", {}), ("Match3-v0", {"drags_apart": False})])
def test_swaps_get_no_bonus_and_drags_can_be_kept_together(env_id, settings):
    infos = [info for *_, info in random_steps(ShapedReward(gym.make(env_id), **settings), 60)]
    assert not any(info["ends_return"] for info in infos)
    assert any(info["bonus"] for info in infos) == (env_id == "Match3-v0")


def test_a_counter_is_paid_once_for_each_direction_and_a_miss_costs():
    env = ShapedReward(gym.make("CommandInput-v0", moves={"fireball": "236P"}), step_bonus=1, miss_penalty=5)
    names = env.unwrapped.get_action_meanings()
    print(names)
    env.reset(seed=0)
    assert False


def test_the_dodge_game_penalises_walls_and_near_misses():
    print(gym.make("BallDodge-v0").unwrapped.get_action_meanings(), gym.make("BallDodge-v0").unwrapped.batch.state._fields)
    assert False
