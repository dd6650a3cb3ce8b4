"""The solvers, against searches written here that share nothing with them."""

import random
from collections import Counter
from itertools import count, groupby

import gymnasium as gym
import numpy as np
import pytest
from puzzle.oracle import depths, goal_of, grid, neighbours, played, reference_boards, shuffled
from support import reference_rows

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.puzzle import distance, ida_star, peeling, solve, solver

SMALL_SHAPES = [(rows, columns) for rows in range(2, 9) for columns in range(2, 9) if rows * columns <= 16]
LARGE_SHAPES = [(2, 9), (10, 2), (3, 6), (5, 4), (5, 5), (4, 7), (10, 10)]


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (3, 2), (3, 3)])
def test_every_position_has_its_true_distance(shape):
    expected = depths(*shape)
    boards = np.array(list(expected), np.int16).reshape(-1, *shape)
    assert [len(solver.plan(board, tap=False)[0]) for board in boards] == list(expected.values())


def test_those_distances_give_the_published_counts():
    published = {int(line.split()[0]): int(line.split()[1]) for line in reference_rows("puzzle8_depths.txt")}
    assert Counter(depths(3, 3).values()) == published


@pytest.mark.parametrize("shape", SMALL_SHAPES)
def test_optimal_on_every_shape(shape):
    columns = shape[1]
    near = list(depths(*shape, limit=11).items())
    for tiles, depth in random.Random(0).choices(near, k=40):
        assert distance(grid(tiles, columns)) == depth
    for seed in range(
        4
    ):  # too far for the oracle, but a distance is one more than the least of its neighbours'
        board = shuffled(*shape, seed)
        solution = solve(board)
        assert solution.optimal
        assert played(board, solution.moves) == goal_of(board.size)
        around = [distance(grid(tiles, columns)) for tiles in neighbours(played(board, ""), columns)]
        assert solution.length == len(solution.moves) == min(around) + 1 >= max(around) - 1


def test_korf_100_are_optimal_and_replay_in_the_environment():
    env = gym.make("Puzzle15-v0")
    for length, board in reference_boards("korf100.txt"):
        solution = solve(board, goal="blank-first")
        assert solution.length == length
        assert played(board, solution.moves) == tuple(range(16))
        env.reset(options={"board": (16 - board[::-1, ::-1]) % 16})
        endings = [env.step("DLUR".index(letter))[2] for letter in solution.moves]
        assert endings == [False] * (length - 1) + [True]


def test_a_search_goes_on_where_it_paused():
    board = [[11, 15, 9, 13], [3, 12, 10, 14], [4, 7, 6, 2], [8, 5, 1, 0]]
    solution = solve(board)
    assert solution.nodes > ida_star.NODES_PER_CALL
    assert played(board, solution.moves) == goal_of(16)
    assert solution.length == 74  # it lies 6 moves along the way from a position known to need 80


def test_24_puzzles_come_close_to_optimal():
    boards = reference_boards("puzzle24.txt")[:12]
    solutions = [solve(board, goal="blank-first") for _, board in boards]
    for (length, board), solution in zip(boards, solutions, strict=True):
        assert played(board, solution.moves) == tuple(range(25))
        assert solution.length >= length
    assert sum(solution.length for solution in solutions) < 1.35 * sum(length for length, _ in boards)


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize("width", [1, 200])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4), *LARGE_SHAPES])
def test_any_board_is_solved_even_where_the_beam_fails(shape, width, tap, monkeypatch):
    monkeypatch.setattr(peeling, "BEAM_WIDTH", width)
    board = shuffled(*shape, seed=width)
    solution = solve(board, tap=tap)
    assert played(board, solution.moves) == goal_of(board.size)
    assert solution.optimal == (board.size <= 16 and not tap)
    assert solution.length == len(list(groupby(solution.moves)) if tap else solution.moves)
    assert (
        solution.length
        <= gym.make("Puzzle15-v0", rows=shape[0], columns=shape[1]).unwrapped.batch.game.max_steps
    )


def test_the_beam_finishes_a_corner_that_is_too_hard(monkeypatch):
    monkeypatch.setattr(solver, "MAX_CORNER_NODES", 0)
    board = grid(goal_of(25), 5)
    hard = grid([0, 12, 9, 13, 15, 11, 10, 14, 3, 7, 2, 5, 4, 8, 6, 1], 4)
    board[1:, 1:] = np.append(0, board[1:, 1:])[hard]
    solution = solve(board)
    assert played(board, solution.moves) == goal_of(25)
    assert solution.nodes < 15_000_000


def test_taps_are_close_to_the_fewest():
    sample = random.Random(0).sample(list(depths(2, 4, tap=True).items()), 60)
    assert [solve(grid(tiles, 4), tap=True).length for tiles, _ in sample] == [taps for _, taps in sample]
    assert np.mean([solve(shuffled(4, 4, seed), tap=True).length for seed in range(20)]) < 35


@pytest.mark.parametrize("shape", [(2, 2), (4, 4), (5, 5)])
def test_a_solved_board_needs_no_moves(shape):
    board = grid(goal_of(shape[0] * shape[1]), shape[1])
    assert solve(board).moves == solve(board, tap=True).moves == ""


def test_refusals():
    with pytest.raises(ValueError, match="only up to 16 cells"):
        distance(shuffled(5, 5, 0))
    with pytest.raises(ValueError, match="tables must be one of small, large"):
        solve("1 2 0 3", tables="huge")


@pytest.mark.parametrize("options", [{}, {"tap": True}, {"rows": 5, "columns": 5}, {"rows": 2, "columns": 5}])
def test_the_expert_finishes_after_others_have_played(options):
    env = gym.make_vec("Puzzle15-v0", 3, autoreset_mode="Disabled", **options)
    expert, meddler = make_agent("expert", env), make_agent("random", env, seed=0)
    observations, infos = env.reset(seed=1)
    for step in count():
        agent = meddler if step in (3, 4, 9) else expert
        observations, _, terminated, truncated, infos = env.step(agent.act(observations, infos))
        assert not truncated.any()
        if terminated.any():
            break
    assert tuple(observations[terminated.argmax()]) == goal_of(observations.shape[1])


def test_each_expert_move_brings_the_goal_one_closer():
    env = gym.make("Puzzle15-v0")
    expert, (observation, info) = make_agent("expert", env), env.reset(seed=3)
    for left in reversed(range(distance(observation))):
        observation, *_, info = env.step(expert.act(observation, info))
        assert distance(observation) == left
