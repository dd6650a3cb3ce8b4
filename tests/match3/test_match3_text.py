"""Match-3 in words: what a language model reads, and what its replies do."""

import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from match3 import match3_oracle as oracle

import pocket_arcade as pa

BOARD = "RBGL/GRRB/LGBD/DLDH"
SMALL = {"rows": 4, "columns": 4, "colors": 6, "refill": False}


def begun(env_id="Match3Combo-v0", board=BOARD, **options):
    env = pa.TextWrapper(gym.make(env_id, **SMALL | options))
    return env, env.reset(seed=0, options={"board": board})[0]


def board_in(prompt):
    rows = re.findall(r"^ *r\d+((?: +\S)+)$", prompt.split("The board:")[1], re.MULTILINE)
    return "/".join(row.replace(" ", "") for row in rows)


def test_the_prompt_has_the_rules_the_board_and_the_legal_moves():
    env, prompt = begun(moves=7)
    assert prompt in env.observation_space
    assert "up to 7 moves (up, right, down, left)" in prompt
    assert board_in(prompt) == BOARD
    assert "Turns left: 5" in prompt


@pytest.mark.parametrize(
    "reply",
    [
        "r1c1, down, down, right",
        "r1c1 DDR",
        "R1C1 -> R2C1 -> R3C1 -> R3C2",
        "(1, 1), (2, 1), (3, 1), (3, 2)",
        "Pick up the red tile at row 1, column 1, then drag it down, down and right, and let go.",
        "Going left is not possible.\r\n\r\n**Answer:** r1c1 (R), down, down, right\r\n\r\nGood luck!",
        "Answer:\n1. r1c1\n2. down to r2c1\n3. down to r3c1\n4. right to r3c2\n5. release",
        '{"answer": ["r1c1", "down", "down", "right"]}',
    ],
)
def test_a_drag_is_read_as_models_write_it(reply):
    prompt, *_, info = begun()[0].step(reply)
    assert (info["reply_error"], board_in(prompt)) == ("", "GBGL/LRRB/GRBD/DLDH")
    assert "Turns left: 4" in prompt


@pytest.mark.parametrize(
    "reply",
    ["r1c1-r2c1", "r2c1 <-> r1c1", "Swap r1c1 with r2c1.", "r1c1 down", "r2c1, up", "(1,1) and (2,1)"],
)
def test_a_swap_is_read_as_models_write_it(reply):
    prompt, reward, *_ = begun("Match3Swap-v0")[0].step(reply)
    assert (reward, board_in(prompt)) == (3, "...L/GBGB/LGBD/DLDH")


@pytest.mark.parametrize(
    ("env_id", "reply", "reason"),
    [
        ("Match3Combo-v0", "", "names no cell"),
        ("Match3Combo-v0", "down, right", "start with a cell"),
        ("Match3Combo-v0", "r1c1", "no move"),
        ("Match3Combo-v0", "r1c1, right, up", "at move 2, from r1c2, up leads off the board"),
        ("Match3Combo-v0", "r1c1, r3c1", "r3c1 is no neighbour"),
        ("Match3Combo-v0", "r0c1, down", "off the board"),
        ("Match3Combo-v0", "r1c1, down-right", "diagonal"),
        ("Match3Combo-v0", "r1c1, down 2", "number 2"),
        ("Match3Combo-v0", "r1c1, down twice", "repeat"),
        ("Match3Combo-v0", "r1c1, south", "south"),
        ("Match3Combo-v0", "r1c1, down, r1c2", "different routes"),
        ("Match3Combo-v0", "r1c1, down, release, r2c2, up", "one turn at a time"),
        ("Match3Combo-v0", "r1c1 " + "RL" * 26, "52 moves, and the limit is 50"),
        ("Match3-v0", "r1c1, down right, left", "one move or two"),
        ("Match3-v0", "r1c1 DR", "one move or two"),
        ("Match3Swap-v0", "r1c1-r1c2", "makes no run"),
        ("Match3Swap-v0", "r1c1-r2c1 or r2c1-r2c2", "unclear"),
        ("Match3Swap-v0", "r1c1-r2c1, r2c2-r2c3", "one swap"),
        ("Match3Swap-v0", "r1c1-r2c1, r4c1-r4c2", "no neighbour"),
    ],
)
def test_a_reply_that_cannot_be_played_costs_a_step_and_the_prompt_says_why(env_id, reply, reason):
    prompt, reward, terminated, truncated, info = begun(env_id)[0].step(reply)
    assert (board_in(prompt), reward, terminated, truncated) == (BOARD, 0, False, False)
    assert reason in info["reply_error"]
    assert info["reply_error"] in prompt
    assert "Steps used: 1 of" in prompt


def test_a_route_cannot_enter_an_empty_cell():
    assert "r1c2 is empty" in begun(board="R.GL/GRRB/LGBD/DLDH")[0].step("r1c1, right")[4]["reply_error"]


@pytest.mark.parametrize("seed", range(8))
def test_any_route_plays_as_the_oracle_does(seed):
    names = {(-1, 0): "up", (1, 0): "down", (0, -1): "left", (0, 1): "right"}
    names |= {(down, right): f"{names[down, 0]}-{names[0, right]}" for down in (-1, 1) for right in (-1, 1)}
    rng = np.random.default_rng(seed)
    grid, path, words = rng.integers(0, 3, (4, 4)).tolist(), [(1, 2)], []
    while len(words) < seed + 1:  # the longest uses up the drag, and so needs no release
        down, right = list(names)[rng.integers(8)]
        if 0 <= path[-1][0] + down < 4 and 0 <= path[-1][1] + right < 4:
            path.append((path[-1][0] + down, path[-1][1] + right))
            words.append(names[down, right])
    for reply in (", ".join(["r2c3", *words]), " ".join(f"r{row + 1}c{column + 1}" for row, column in path)):
        prompt, reward, terminated, _, info = begun("Match3-v0", grid, moves=8, turns=1)[0].step(reply)
        assert (info["reply_error"], terminated) == ("", True)
        assert reward == oracle.settle(oracle.dragged(grid, path))[1]
        assert board_in(prompt).count(".") == reward


def test_every_swap_that_the_prompt_lists_is_legal_and_none_is_missing():
    env = pa.TextWrapper(gym.make("Match3Swap-v0", diagonals=True))
    prompt, info = env.reset(seed=4)
    swaps = prompt.split("Legal moves: ")[1].splitlines()[0].split(", ")
    assert len(set(swaps)) == info["action_mask"].sum()
    for swap in swaps:
        env.reset(seed=4)
        assert env.step(swap)[1] >= 3


@pytest.mark.parametrize("reply", ["down", "r1c1, down", "r2c1"])
def test_a_drag_that_was_begun_by_actions_goes_on(reply):
    env, _ = begun(reward="tiles")
    env.unwrapped.step(0)
    assert env.step(reply)[1] == 3


@pytest.mark.parametrize("env_id", ["Match3-v0", "Match3Swap-v0"])
@given(
    st.text() | st.lists(st.sampled_from(["r1c1", "r2c1", "up", "down", "-", "R", " ", ", "])).map("".join)
)
def test_any_reply_gives_a_prompt_in_the_space(env_id, reply):
    env, _ = begun(env_id)
    assert env.step(reply)[0] in env.observation_space
