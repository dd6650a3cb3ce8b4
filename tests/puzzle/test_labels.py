"""Distances and best moves for batches of boards, and boards drawn at a distance."""

import _thread
import random
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from puzzle.oracle import depths, goal_of, moved, neighbours
from support import reference_rows

from pocket_arcade.agents.puzzle import boards_at_distance, distances, optimal_actions, progress

ODD_GOAL = (7, 2, 9, 4, 11, 0, 1, 10, 3, 5, 8, 6)  # 3x4, with the blank inside


@pytest.mark.slow
@pytest.mark.parametrize(("tap", "column"), [(False, 1), (True, 2)])
def test_the_8_puzzle_has_the_published_number_of_boards_at_each_distance(tap, column):
    rows = [line.split() for line in reference_rows("puzzle8_depths.txt")]
    published = {int(row[0]): int(row[column]) for row in rows if row[column : column + 1] > ["0"]}
    assert Counter(distances(np.array(list(depths(3, 3))), tap=tap).tolist()) == published


@pytest.mark.parametrize(
    ("shape", "tap", "goal"),
    [((2, 3), False, None), ((2, 4), True, None), ((4, 4), False, None), ((3, 4), False, ODD_GOAL)],
)
def test_distances_and_best_actions_match_a_breadth_first_search(shape, tap, goal):
    known = depths(*shape, tap, 12, goal)
    boards = [next(iter(known)), *random.Random(0).choices(list(known), k=300)]
    options = {"shape": shape, "tap": tap, "goal": goal or "blank-last", "jobs": 2}
    assert distances(np.array(boards), **options).tolist() == [known[tiles] for tiles in boards]
    for tiles, best in zip(boards, optimal_actions(np.array(boards), **options), strict=True):
        nearer = [after for after in neighbours(tiles, shape[1], tap) if known.get(after) == known[tiles] - 1]
        expected = [action for action, name in enumerate("URDL") if moved(tiles, shape[1], name) in nearer]
        assert np.flatnonzero(best).tolist() == (sorted(a.index(0) for a in nearer) if tap else expected)


def test_following_any_best_action_wins_in_the_fewest_steps():
    env, rng = gym.make("Puzzle15-v0", scramble=60), np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    for left in reversed(range(distances([observation])[0])):
        action = rng.choice(np.flatnonzero(optimal_actions([observation])[0]))
        observation, _, terminated, *_ = env.step(action)
        assert terminated == (left == 0)


def test_a_long_batch_of_easy_boards_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_SECONDS", 0)
    distances(["1 2 3 4 5/6 7 8 _ 9"] * 300)
    assert "measured 256 of 300 boards" in capsys.readouterr().err


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_a_batch(jobs, monkeypatch):
    """`interrupt_main` wakes no waiting thread, just as Ctrl-C does not on Windows."""
    reports = []

    def interrupt_once(self, state):
        reports.append(state)
        if reports[0] is state:
            _thread.interrupt_main()

    monkeypatch.setattr(progress.Progress, "report", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        distances(["0 15 9 13/11 12 10 14/3 7 6 2/4 8 5 1"] * 20, jobs=jobs)
    assert not any(state.startswith("measured 19 ") for state in reports)


def test_a_batch_may_be_text_lists_floats_or_empty():
    assert distances(["1 2 3/_ 4 5", [[1, 2, 3], [4, 0, 5]]]).tolist() == [2, 1]
    assert distances(np.array([[1.0, 2, 4, 3], [1, 2, 3, 0]])).tolist() == [1, 0]
    assert distances([]).shape == (0,)
    assert optimal_actions(np.zeros((0, 2, 3), int), tap=True).shape == (0, 6)


@pytest.mark.parametrize(
    ("boards", "reason"),
    [
        (np.array([[1, 2, 3, 0], [1, 1, 3, 0]]), r"boards\[1\].*repeated"),
        (np.array([[1, 2, 3, 0], [1, 2, 3, 65536]]), r"boards\[1\]"),
        (np.array([[1, 2, 3, 0], [1, 2, 3, 0.5]]), r"boards\[1\]"),
        (np.array([[1, 2, 3, 0], [2, 1, 3, 0]]), r"boards\[1\].*unsolvable"),
        (["1 2 3 0", "1 2 3/4 5 0"], r"boards\[1\].*must be 2x2"),
        (np.array(goal_of(16)), r"use \[board\]"),
        ("1 2 3 0", r"use \[board\]"),
        ([goal_of(25)], "only up to 16 cells"),
    ],
)
def test_a_bad_batch_is_refused(boards, reason):
    with pytest.raises(ValueError, match=reason):
        distances(boards)


def test_small_boards_are_drawn_uniformly_at_their_distance():
    goal = (3, 0, 5, 1, 4, 2)
    level = {tiles for tiles, depth in depths(2, 3, goal=goal).items() if depth == 6}
    boards = boards_at_distance(6, 400 * len(level), shape=(2, 3), goal=goal, seed=0)
    drawn = Counter(tuple(board.ravel().tolist()) for board in boards)
    assert set(drawn) == level
    assert 320 < min(drawn.values()) <= max(drawn.values()) < 480


def test_larger_boards_are_drawn_at_their_distance():
    known = depths(4, 4, False, 12, None)
    assert {known[tuple(board.ravel().tolist())] for board in boards_at_distance(12, 200, seed=0)} == {12}
    far = boards_at_distance(41, 20, seed=1)
    assert distances(far).tolist() == [41] * 20
    assert len(np.unique(far, axis=0)) == 20
    assert (far == boards_at_distance(41, 20, seed=1)).all()
    with pytest.raises(ValueError, match="from 0 to 31"):
        boards_at_distance(32, shape=(3, 3))
    with pytest.raises(ValueError, match="from 0 to 64"):
        boards_at_distance(80)


@pytest.mark.parametrize(("env_id", "known"), [("Puzzle8-v0", True), ("Puzzle24-v0", False)])
def test_the_game_names_its_optimum(env_id, known):
    game = gym.make(env_id).unwrapped.batch.game
    optimum = game.spec.load("optimum")(game)
    assert (optimum is not None) == known
    if known:
        assert optimum.distances(np.array([[8, 6, 7, 2, 5, 4, 3, 0, 1], goal_of(9)])).tolist() == [31, 0]
