"""A level played in words."""

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa


@pytest.mark.parametrize("level", [None, 1, 18, 36])
def test_replies_play_as_actions_do(level):
    env, twin = (
        pa.TextWrapper(gym.make("Match3Levels-v0", level=level)),
        gym.make("Match3Levels-v0", level=level, render_mode="ansi"),
    )
    (prompt, _), (_, info), rng, ended = (
        env.reset(seed=0),
        twin.reset(seed=0),
        np.random.default_rng(0),
        False,
    )
    while not ended:
        shown = [
            line.split()[1:] for line in prompt.split("The board:\n")[1].split("\nTo")[0].splitlines()[1:]
        ]
        *rows, status = twin.render().splitlines()
        assert shown == [row.split() for row in rows] and status.split("to clear: ")[1] in prompt
        swaps = {}
        for action in np.flatnonzero(info["action_mask"]).tolist():
            down, (row, column) = action // 144, divmod(action % 144, 12)
            swaps[f"r{row + 1}c{column + 1}-r{row + 1 + down}c{column + 2 - down}"] = action
        assert set(prompt.split("Legal moves: ")[1].split("\n")[0].split(", ")) == set(swaps)
        swap = rng.choice(list(swaps))
        first, second = swap.split("-")
        prompt, *result, _ = env.step(f"Answer: swap the yellow tile at {second} with {first} (K)")
        _, reward, ended, truncated, info = twin.step(swaps[swap])
        assert result == [reward, ended, truncated] and prompt in env.observation_space
    assert prompt.endswith("The game is over.")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("r1c1 up", "off the board"), ("r1c1, right, right", "exactly one swap"), ("r1c1-r2c2", "no neighbour")],
)
def test_a_bad_reply_costs_no_move(reply, cause):
    env = pa.TextWrapper(gym.make("Match3Levels-v0", level=1))
    _, before = env.reset(seed=0)
    _, reward, _, _, info = env.step(reply)
    assert (reward, info["moves_left"]) == (0, before["moves_left"]) and cause in info["reply_error"]


def test_a_swap_that_makes_no_run_is_refused():
    env = pa.TextWrapper(gym.make("Match3Levels-v0", level=1))
    column = int(env.reset(seed=0)[1]["action_mask"].argmin()) + 1
    assert "not one of the legal moves" in env.step(f"r1c{column} right")[4]["reply_error"]
