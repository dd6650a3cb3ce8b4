"""The puzzle in words: what a language model reads, and what its replies do."""

import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from puzzle.oracle import played, shuffled

import pocket_arcade as pa
from pocket_arcade.agents.puzzle import solve

BOARD = [[1, 2, 3], [4, 0, 6], [7, 5, 8]]


def begun(board=BOARD, **options):
    env = pa.TextWrapper(gym.make("Puzzle8-v0", **options))
    return env, env.reset(options={"board": board})[0]


def tiles_in(prompt):
    rows = re.findall(r"^ *r\d+((?: +[\d_]+)+)$", prompt.split("The board:")[1], re.MULTILINE)
    return tuple(int(tile.replace("_", "0")) for row in rows for tile in row.split())


def test_the_prompt_has_the_rules_the_board_and_the_legal_moves():
    env, prompt = begun([[0, 2, 3], [1, 5, 6], [4, 7, 8]])
    assert prompt in env.observation_space
    assert "sliding puzzle" in prompt
    assert tiles_in(prompt) == (0, 2, 3, 1, 5, 6, 4, 7, 8)
    assert "Legal moves: right, down\n" in prompt


@pytest.mark.parametrize(
    "reply",
    [
        "down, right",
        "DR",
        "d r",
        "5 8",
        "Down then right.",
        "Going up is not wise. Left is bad too.\n\n**Answer:** down, right\n\nIt is up to you!",
        "My first answer: up. No, wait.\r\nFinal answer:\r\n1. down\r\n2. right\r\n",
        "Answer:\n- down\n- right",
        "<answer>down right</answer> Then 3 more moves are left.",
        '{"answer": ["down", "right"]}',
        "Answer: r3c2, r3c3",
        "Answer: down, right, left",
    ],
)
def test_a_route_is_read_as_models_write_it(reply):
    _, reward, terminated, _, info = begun()[0].step(reply)
    assert (reward, terminated, info["is_success"], info["reply_error"]) == (-2, True, True, "")


@pytest.mark.parametrize(
    "reply", ["r3c2 r3c3", "(3, 2), (3, 3)", "Answer: row 3, column 2; row 3, column 3", "5, 8"]
)
def test_taps_are_read(reply):
    assert begun(tap=True)[0].step(reply)[1:3] == (-2, True)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "names no move"),
        ("I resign ☹", "unclear"),
        ("down, down", "at move 2, .* off the board"),
        ("not up", "unclear"),
        ("left or right", "unclear"),
        ("slide 5 up", "mixes tiles and directions"),
        ("down twice", "repeat"),
        ("down x2", "repeat"),
        ("1", "no tile beside"),
        ("42", "no tile 42"),
        ("r9c9", "off the board"),
        pytest.param("up " * 400_000, "limit", id="too long"),
    ],
)
def test_a_reply_that_cannot_be_played_costs_a_step_and_the_prompt_says_why(reply, reason):
    env, first = begun()
    prompt, reward, terminated, truncated, info = env.step(reply)
    assert (tiles_in(prompt), reward, terminated, truncated) == (tiles_in(first), -1, False, False)
    assert re.search(reason, info["reply_error"])
    assert info["reply_error"] in prompt
    assert "Steps used: 1 of 200" in prompt


def test_unread_replies_and_long_routes_meet_the_step_limit():
    env, _ = begun(max_episode_steps=4)
    assert not env.step("?")[3]
    assert env.step("UDUDUD")[1:4] == (-3, False, True)


@given(st.text() | st.text("URDL rc0123456789,(\n"))
def test_any_reply_gives_a_prompt_in_the_space(reply):
    env, _ = begun()
    assert env.step(reply)[0] in env.observation_space


@pytest.mark.parametrize("seed", range(3))
def test_a_solvers_route_plays_as_the_oracle_does(seed):
    board = shuffled(3, 3, seed)
    moves, (env, _) = solve(board).moves, begun(board)
    assert tiles_in(env.step(moves[:5])[0]) == played(board, moves[:5])
    assert env.step(f"Answer: {moves[5:]}")[1:3] == (5 - len(moves), True)
    assert np.array_equal(env.unwrapped.batch.first_observation, [*range(1, 9), 0])
