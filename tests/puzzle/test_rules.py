"""The puzzle's rules, against a plain model of the game and a search of its positions."""

from collections import Counter
from itertools import permutations

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.puzzle.rules import is_solvable

SIDES = st.integers(2, 10)


def make(rows, columns, **options):
    return gym.make("Puzzle15-v0", rows=rows, columns=columns, **options).unwrapped


def starts(worlds, rows, columns, **options):
    envs = gym.make_vec("Puzzle15-v0", worlds, rows=rows, columns=columns, **options)
    return [tuple(board) for board in envs.reset(seed=0)[0].tolist()]


def goal(cells):
    return (*range(1, cells), 0)


def moved(board, columns, action, tap=False):
    """The blank leaves its line and comes back in at the target, so the tiles between close up."""
    grid = np.reshape(board, (-1, columns))
    row, column = divmod(board.index(0), columns)
    around = [(row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)]
    to_row, to_column = divmod(action, columns) if tap else around[action]
    if to_row == row and 0 <= to_column < columns:
        grid[row] = np.insert(np.delete(grid[row], column), to_column, 0)
    elif to_column == column and 0 <= to_row < len(grid):
        grid[:, column] = np.insert(np.delete(grid[:, column], row), to_row, 0)
    return tuple(grid.ravel().tolist())


def manhattan(board, columns):
    return sum(
        abs(cell // columns - (tile - 1) // columns) + abs(cell % columns - (tile - 1) % columns)
        for cell, tile in enumerate(board)
        if tile
    )


def distances(rows, columns, tap=False, farthest=99):
    """Breadth-first from the goal."""
    found = {goal(rows * columns): 0}
    queue = list(found)
    for board in queue:
        for action in range(len(board) if tap else 4):
            if found[board] < farthest and (after := moved(board, columns, action, tap)) not in found:
                found[after] = found[board] + 1
                queue.append(after)
    return found


def solvable_by_inversions(board, columns):
    """The textbook test: inversions, plus the blank's rows from the bottom where the width is even."""
    tiles = np.array([tile for tile in board if tile])
    rows_to_go = (len(board) - 1) // columns - board.index(0) // columns
    return (np.triu(tiles[:, None] > tiles).sum() + rows_to_go * (columns % 2 == 0)) % 2 == 0


def assert_even(counts, outcomes):
    """Chi-squared within five standard deviations of its mean."""
    assert len(counts) == outcomes
    expected, freedom = counts.total() / outcomes, outcomes - 1
    assert (
        sum((count - expected) ** 2 / expected for count in counts.values())
        < freedom + 5 * (2 * freedom) ** 0.5
    )


@given(SIDES, SIDES, st.booleans(), st.sampled_from([None, 1, 2]), st.sampled_from([0, 0.25]), st.randoms())
def test_steps_follow_the_model(rows, columns, tap, scramble, bonus, chance):
    env = make(rows, columns, tap=tap, scramble=scramble, manhattan_bonus=bonus)
    observation, info = env.reset(seed=chance.getrandbits(32))
    board, actions = tuple(observation.tolist()), range(env.action_space.n)
    for _ in range(12):
        outcomes = [moved(board, columns, action, tap) for action in actions]
        assert info["action_mask"].tolist() == [outcome != board for outcome in outcomes]
        action = chance.choice([*np.flatnonzero(info["action_mask"]), chance.choice(actions)])
        observation, reward, terminated, _, info = env.step(action)
        assert tuple(observation) == outcomes[action]
        assert reward == -1 + bonus * (manhattan(board, columns) - manhattan(outcomes[action], columns))
        board = outcomes[action]
        assert terminated == info["is_success"] == (board == goal(rows * columns))
        if terminated:
            break


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 3), (3, 2)])
def test_solvable_means_reachable_and_starts_are_uniform_over_the_unsolved(rows, columns):
    reachable = set(distances(rows, columns))
    for board in permutations(range(rows * columns)):
        assert is_solvable(np.array(board, np.int16), columns) == (board in reachable)
        assert solvable_by_inversions(board, columns) == (board in reachable)
    counts = Counter(starts(40_000, rows, columns))
    assert set(counts) == reachable - {goal(rows * columns)}
    assert_even(counts, len(reachable) - 1)


def test_starts_of_every_shape_are_solvable():
    for rows in range(2, 11):
        for columns in range(2, 11):
            for board in starts(8, rows, columns):
                assert sorted(board) == list(range(rows * columns))
                assert solvable_by_inversions(board, columns)


def test_each_cell_of_a_15_puzzle_starts_with_each_tile_equally_often():
    for tiles in zip(*starts(20_000, 4, 4), strict=True):
        assert_even(Counter(tiles), 16)


@pytest.mark.parametrize(("tap", "moves"), [(False, 1), (False, 5), (True, 1), (True, 3)])
def test_a_short_scramble_reaches_exactly_the_boards_that_far_from_the_goal(tap, moves):
    that_far = {board for board, away in distances(4, 4, tap, moves).items() if away == moves}
    assert set(starts(3000, 4, 4, tap=tap, scramble=moves)) == that_far


@pytest.mark.parametrize(("rows", "columns"), [(2, 5), (5, 2)])
def test_a_scramble_of_taps_turns_at_each_tap_on_an_oblong_board(rows, columns):
    two_away = {board for board, away in distances(rows, columns, True, 2).items() if away == 2}
    assert set(starts(300, rows, columns, tap=True, scramble=2)) == two_away


@pytest.mark.parametrize(("rows", "columns", "far_end"), [(2, 10, 10), (10, 2, 1)])
def test_a_tap_slides_the_whole_of_the_longest_line(rows, columns, far_end):
    env = make(rows, columns, tap=True)
    env.reset(options={"board": moved(goal(20), columns, far_end, tap=True)})
    observation, _, terminated, *_ = env.step(19)
    assert tuple(observation) == goal(20) and terminated


def test_a_scramble_that_comes_home_goes_on():
    assert {distances(2, 2)[board] for board in starts(20, 2, 2, scramble=12)} == {1}  # a ring of 12 boards


def test_scramble_changes_between_episodes():
    env, envs = gym.make("Puzzle15-v0"), gym.make_vec("Puzzle15-v0", 3)
    for moves in (1, 3):
        env.set_wrapper_attr("scramble", moves)
        envs.set_attr("scramble", moves)
        assert [manhattan(board, 4) for board in (env.reset()[0], *envs.reset()[0])] == [moves] * 4
    with pytest.raises(ValueError, match="scramble must be"):
        envs.set_attr("scramble", 0)
    with pytest.raises(ValueError, match="share one value"):
        envs.set_attr("scramble", [1, 2, 3])
    assert envs.get_attr("scramble") == (3, 3, 3)


def test_step_limits():
    ids = ("Puzzle8-v0", "Puzzle15-v0", "Puzzle24-v0")
    assert [gym.make(env_id).unwrapped.game.max_steps for env_id in ids] == [200, 500, 1000]


def test_a_solve_on_the_last_step_terminates_and_does_not_truncate():
    env = make(2, 2, max_steps=1)
    env.reset(options={"board": [[1, 2], [0, 3]]})
    assert env.step(1)[1:4] == (-1.0, True, False)


def test_a_given_board_starts_the_marked_worlds_of_a_batch():
    envs = gym.make_vec("Puzzle15-v0", 2, rows=2, columns=2)
    before, _ = envs.reset(seed=0)
    after, infos = envs.reset(options={"board": [1, 2, 0, 3], "reset_mask": np.array([False, True])})
    assert after.tolist() == [before[0].tolist(), [1, 2, 0, 3]]
    assert infos["action_mask"][1].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(("board", "reason"), [([2, 1, 3, 0], "solvable"), ([1, 2, 3, 0], "already solved")])
def test_a_board_that_cannot_be_played_is_refused(board, reason):
    with pytest.raises(ValueError, match=reason):
        make(2, 2).reset(options={"board": board})


def test_text_shows_the_board():
    env = make(2, 3, render_mode="ansi")
    env.reset(options={"board": [1, 2, 3, 4, 0, 5]})
    assert env.render() == " 1  2  3\n 4  _  5\n"
