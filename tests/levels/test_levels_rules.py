from collections import Counter
from itertools import combinations_with_replacement

import gymnasium as gym
import numpy as np
import pytest
from levels.levels_boards import ID, LETTERS, MARKS, drawn, place, random_board, started, swap
from levels.levels_oracle import FRAME, Oracle, cells_of

from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.levels import rules
from pocket_arcade.envs.levels.board import extent
from pocket_arcade.envs.levels.clearing import NO_SWAP, clear_wave
from pocket_arcade.envs.levels.gravity import settle
from pocket_arcade.envs.levels.level_files import has_room


def shown(board):
    """As `drawn` reads it, with a full stop for every plain tile that is neither red nor blue."""
    rows = []
    for row in board.reshape(3, 12, 12).transpose(1, 2, 0).tolist():
        words = [
            (LETTERS[color] + MARKS[piece].strip(".") if 0 < color < 3 else MARKS[piece]) + "~" * ice
            for piece, color, ice in row
        ]
        rows.append(" ".join(words).rstrip("# "))
    return "/".join(rows).rstrip("/")


def first_wave(text, action):
    state = started(text).batch.state
    assert action == NO_SWAP or state.mask[0, action]
    clear_wave(state.board[0], state.counters[0], int(action))
    return state


WAVES = {
    "three clear": ("R R . R", swap(0, 2, "right"), "_ _ _ ."),
    "four in a row": ("R R . R/. . R .", swap(0, 2, "down"), "_ _ R- _/. . . ."),
    "four in a column": ("R ./. R/R ./R .", swap(1, 0, "right"), "_ ./R| ./_ ./_ ."),
    "five": ("R R . R R/. . R . .", swap(0, 2, "down"), "_ _ @ _ _/. . . . ."),
    "an L": ("R . ./R . ./. R R/R . .", swap(2, 0, "down"), "_ . ./_ . ./R* _ _/. . ."),
    "a T": (". R ./R . R/. R ./. R .", swap(0, 1, "down"), ". . ./_ R* _/. _ ./. _ ."),
    "five beats a crossing": ("R R R R R/R . . . ./R . . . .", NO_SWAP, "@ _ _ _ _/_ . . . ./_ . . . ."),
    "a crossing beats four": ("R R R R/. . R ./. . R .", NO_SWAP, "_ _ R* _/. . _ ./. . _ ."),
    "a cascade's four takes its second cell": ("R R R R", NO_SWAP, "_ R- _ _"),
    "runs side by side stay apart": ("R R R/R R R", NO_SWAP, "_ _ _/_ _ _"),
    "each swapped tile leaves its own": ("R R B R/B B R B", swap(0, 2, "down"), "_ _ R- _/_ _ B- _"),
    "a special tile goes off before its cell is taken": (
        "R R . R/. . R| ./. . . .",
        swap(0, 2, "down"),
        "_ _ R- _/. . _ ./. . _ .",
    ),
    "blasts chain, past holes": ("R R R- # B|/. . . . .", NO_SWAP, "_ _ _ # _/. . . . _"),
    "a bomb": ("R R R* . ./. . . . ./. . . . .", NO_SWAP, "_ _ _ _ ./. _ _ _ ./. . . . ."),
    "a hit colour bomb takes the commonest colour": (
        "R R R- @/B B . B/B . B .",
        NO_SWAP,
        "_ _ _ _/_ _ . _/_ . _ .",
    ),
    "of colours as common, the first": ("R R R- @/B B . B", NO_SWAP, "_ _ _ _/B B . B"),
    "a colour bomb and a plain tile": ("@ R B/B . R", swap(0, 0, "right"), "_ _ B/B . _"),
    "two line clearers": (". . ./R- B- ./. . .", swap(1, 0, "right"), ". _ ./_ _ _/. _ ."),
    "a line clearer and a bomb": (
        "R| B* . ./. . . ./. . . .",
        swap(0, 0, "right"),
        "_ _ _ _/_ _ _ _/_ _ _ .",
    ),
    "two bombs": (
        "R* B* . . ./. . . . ./. . . . ./. . . . .",
        swap(0, 0, "right"),
        "_ _ _ _ ./" * 3 + ". . . . .",
    ),
    "a colour bomb and a line clearer": (
        "R- @ . ./. . . ./. . . R/R . . .",
        swap(0, 0, "right"),
        "_ _ _ _/_ . . _/_ . . _/_ . . _",
    ),
    "a colour bomb and a bomb": (
        "@ R* . . ./. . . . ./. . . . R",
        swap(0, 0, "right"),
        "_ _ . . ./_ _ . _ _/. . . _ _",
    ),
    "two colour bombs": ("@ @ 2/.~~ B .", swap(0, 0, "right"), "_ _ 1/_~ _ _"),
    "a run breaks the crates beside it, once": (
        "R R R 2/R 3 . 1/R . . .",
        NO_SWAP,
        "R* _ _ 1/_ 2 . 1/_ . . .",
    ),
    "a blast breaks the crates that it covers": ("R R R- . 2/. . . 1 .", NO_SWAP, "_ _ _ _ 1/. . . 1 ."),
    "ice loses one layer, and none under a crate": ("R~ R~~~ R- 1~", NO_SWAP, "_ _~~ _ _~"),
}


@pytest.mark.parametrize("case", WAVES)
def test_each_written_case_of_a_wave(case):
    before, action, after = WAVES[case]
    assert shown(first_wave(before, action).board[0]) == after


def test_goals_count_tiles_and_layers():
    state = first_wave("R~ R~~~ R- B 2~", NO_SWAP)
    assert (99 - state.counters[0, :8]).tolist() == [3, 1, 0, 0, 0, 0, 2, 1]


FALLS = {
    "past holes": ("R ./# ./_ .", ". ./# ./R ."),
    "from the left first": ("R 1 B/1 _ 1", ". 1 B/1 R 1"),
    "from the right": ("1 1 B/1 _ 1", "1 1 ./1 B 1"),
    "a fall before a slide": ("R 1/_ _", ". 1/R ."),
    "from above the longest gap": ("R 1/" + "# 1/" * 10 + "1 _", ". 1/" + "# 1/" * 10 + "1 R"),
    "not through a wall": ("R B R/1 1 1/_ _ _", "R B R/1 1 1/_ _ _"),
}


@pytest.mark.parametrize("case", FALLS)
def test_each_written_case_of_falling(case):
    before, after = FALLS[case]
    board = drawn(before)
    settle(board, 0, np.zeros(1, np.uint64), 0)
    assert shown(board) == after


def play_beside_the_oracle(boards, moves):
    """Each swap is of the pair of kinds that has been seen least."""
    chance, env, seen = np.random.default_rng(boards), gym.make(ID).unwrapped, Counter()
    for _ in range(boards):
        state = place(env, *random_board(chance), goals=int(chance.choice([3, 99]))).batch.state
        for _ in range(moves):
            oracle = Oracle(state.observation[0], state.episodes.rng[0])
            assert not oracle.runs() and state.mask[0].any() and state.mask[0].tolist() == oracle.mask()
            legal, left = chance.permutation(np.flatnonzero(state.mask[0])).tolist(), sum(oracle.goals)
            action = min(
                legal, key=lambda action: seen["pair", *sorted(map(oracle.piece.get, cells_of(action)))]
            )
            observation, reward, ended, _, info = env.step(action)
            compared = np.ones(len(observation), np.bool_)
            if oracle.play(action):
                seen["deal"] += 1
                compared[144:288] = False
            assert observation[compared].tolist() == np.array(oracle.observation())[compared].tolist()
            assert reward == (left - sum(oracle.goals)) / oracle.total
            assert ended == info["is_success"] == (sum(oracle.goals) == 0)
            seen += oracle.seen
            if ended:
                break
    return seen


@pytest.mark.parametrize("boards", [120, pytest.param(1500, marks=pytest.mark.slow)])
def test_random_boards_play_as_the_oracle_does(boards):
    seen = play_beside_the_oracle(boards, 4)
    pairs = [("pair", *kinds) for kinds in combinations_with_replacement(range(1, 6), 2)]
    specials = [(event, kind) for event in ("made", "blast") for kind in range(2, 6)]
    assert {*pairs, *specials, ("slide", False), ("slide", True), "deal"} <= set(seen)


def test_a_cascade_without_end_is_cut_and_dealt_again(tmp_path):
    level = tmp_path / "wild.toml"
    level.write_text(f"moves = 9\ncolors = 3\nboard = {['.' * 12] * 12}\n[goals]\nred = 999")
    envs = gym.make_vec(ID, 200, level=level)
    _, infos = envs.reset(seed=0)
    state, actions = copy_state(envs.batch.state), infos["action_mask"].argmax(axis=1)
    waves = np.array(
        [
            rules.cascade(state.board[at], state.counters[at], actions[at], 3, state.episodes.rng, at)
            for at in range(200)
        ]
    )
    assert waves.max() == rules.MAX_WAVES
    for observation in envs.step(actions)[0][waves == rules.MAX_WAVES][:5]:
        assert not Oracle(observation).runs() and any(Oracle(observation).mask())


def test_the_smallest_boards_always_have_a_move(tmp_path):
    level = tmp_path / "tiny.toml"
    level.write_text('moves = 500\ncolors = 6\nboard = "...."\n[goals]\nred = 999')
    envs = gym.make_vec(ID, 200, level=level)
    _, infos = envs.reset(seed=0)
    color_bombs = 0
    for _ in range(50):
        assert infos["action_mask"].any(axis=1).all()
        observations, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
        color_bombs += (observations[:, :144] == 5).sum()
    assert color_bombs  # the last resort of a deal


def test_room_for_a_move_counts_only_cells_that_new_tiles_reach():
    assert has_room(drawn("# . #/. . .")[0]) and has_room(drawn("1 . 1 1/. . . 1/. . . .")[0])
    for text in (". . .", ". ./. .", "1 1 1 1/. . . ./. . . .", ". . # . ."):
        assert not has_room(drawn(text)[0])


def test_generated_levels_are_varied_and_fair():
    observations, _ = gym.make_vec(ID, 400).reset(seed=0)
    for observation in observations:
        level = Oracle(observation)
        assert has_room(observation[:144]) and not level.runs() and 10 <= level.moves <= 50
        crates = sum(max(level.piece[cell] - 6, 0) for cell in FRAME)
        assert level.goals[6:] == [sum(level.ice.values()), crates]
        assert sum(level.goals) == level.total > 0 and not any(level.goals[level.colors : 6])
    assert set(observations[:, -2]) == {4, 5, 6}
    assert len({row[:144].tobytes() + row[288:].tobytes() for row in observations}) > 390


def test_generated_levels_have_four_colours_on_up_to_64_cells():
    envs = gym.make_vec(ID, 400)
    in_four_colors = envs.reset(seed=0)[0][:, -2] == 4
    assert max(np.prod(extent(board)) for board in envs.batch.state.board[in_four_colors]) == 64


def test_an_episode_ends_on_its_last_move_and_an_illegal_swap_is_no_move():
    env = gym.make(ID, level=36, moves=2)
    _, info = env.reset(seed=0)
    _, reward, terminated, _, info = env.step(int(info["action_mask"].argmin()))
    assert (reward, terminated, info["moves_left"]) == (0, False, 2)
    for left in (1, 0):
        *_, terminated, truncated, info = env.step(int(info["action_mask"].argmax()))
        assert (terminated, truncated, info["moves_left"], info["is_success"]) == (
            not left,
            False,
            left,
            False,
        )


def test_a_win_returns_one():
    env, rewards = gym.make(ID, level=1, moves=100), []
    _, info = env.reset(seed=0)
    while not info.get("is_success"):
        _, reward, terminated, _, info = env.step(int(info["action_mask"].argmax()))
        rewards.append(reward)
    assert terminated and sum(rewards) == pytest.approx(1)


def test_a_list_of_levels_is_drawn_from_and_reset_takes_another():
    envs = gym.make_vec(ID, 40, level=[1, 2])
    assert set(envs.reset(seed=0)[0][:, -1]) == {20, 50}
    assert set(envs.reset(seed=0, options={"level": 3})[0][:, -1]) == {15}
    assert envs.single_observation_space == gym.make(ID).observation_space
