"""The solvers, against searches written here that share nothing with them."""

import random
from collections import Counter
from itertools import count, groupby
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from puzzle.oracle import depths, goal_of, grid, neighbours, played, reference_boards, replay, shuffled
from support import reference_rows

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.puzzle import distance, distances, incumbent, progress, solve
from pocket_arcade.agents.puzzle.approximate import anytime
from pocket_arcade.agents.puzzle.approximate.peeling import Peeler
from pocket_arcade.agents.puzzle.exact import ida_star, tables
from pocket_arcade.agents.puzzle.exact.bounds import lower_bound
from pocket_arcade.agents.puzzle.exact.pruning import STATE_SHIFT, move_machine
from pocket_arcade.agents.puzzle.exact.tables import load_tables
from pocket_arcade.agents.puzzle.moves import children

HARD = [[11, 15, 9, 13], [3, 12, 10, 14], [4, 7, 6, 2], [8, 5, 1, 0]]  # 6 moves along an 80-move solution
SMALL_SHAPES = [(rows, columns) for rows in range(2, 9) for columns in range(2, 9) if rows * columns <= 16]
LARGE_SHAPES = [(2, 9), (10, 2), (3, 6), (5, 4), (5, 5), (4, 7), (10, 10)]


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), pytest.param((3, 3), marks=pytest.mark.slow)])
def test_the_search_finds_every_positions_true_distance(shape):
    expected = depths(*shape)
    search = ida_star.Deepening(
        load_tables(shape, "small", shape[0] * shape[1] - 1), np.array(list(expected))
    )
    while not search.advance():
        pass
    assert search.lengths.tolist() == list(expected.values())


@pytest.mark.slow
def test_those_distances_give_the_published_counts():
    published = {int(line.split()[0]): int(line.split()[1]) for line in reference_rows("puzzle8_depths.txt")}
    assert Counter(depths(3, 3).values()) == published


@pytest.mark.parametrize("longest", [8, 12])
def test_the_move_machine_prunes_duplicates_and_loses_no_board(longest):
    known, machine = depths(4, 4, False, 12, None), move_machine((4, 4), longest)
    boards, states = np.array([goal_of(16)]), np.array([15])
    for _ in range(12):
        boards, parents, directions = children(boards, (4, 4))
        moves = machine[states[parents], directions]
        boards, states = boards[moves != 0], moves[moves != 0] >> STATE_SHIFT
    level = {tiles for tiles, depth in known.items() if depth == 12}
    assert level <= set(map(tuple, boards.tolist()))
    assert (len(boards) == len(level)) == (longest == 12)


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(shape, marks=[pytest.mark.slow] * (shape[0] * shape[1] > 12 and shape != (4, 4)))
        for shape in SMALL_SHAPES
    ],
)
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


def test_a_long_search_goes_on_where_it_paused_and_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_SECONDS", 0)
    solution = solve(HARD)
    assert solution.nodes > ida_star.NODES_PER_CALL
    replay(HARD, solution)
    assert solution.length == solution.lower_bound == 74
    assert "moves are needed" in capsys.readouterr().err


def test_threads_prove_the_same_answer_however_many_they_are():
    board = shuffled(4, 4, 3)
    alone = solve(board)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ida_star.Deepening.advance, "__defaults__", (100,)
        )  # so that the first call cannot finish
        two, three = (solve(board, optimal=True, jobs=jobs) for jobs in (2, 3))
    replay(board, two)
    assert (two.moves, two.nodes) == (three.moves, three.nodes)
    assert (two.length, two.optimal) == (alone.length, True)


def test_with_no_time_a_hard_board_still_gets_an_answer_and_true_bounds():
    solution = solve(HARD, seconds=0)
    replay(HARD, solution)
    assert 58 <= solution.lower_bound < 74 <= solution.length
    assert not solution.optimal


def test_with_no_time_a_narrow_board_gets_an_answer_too(monkeypatch):
    monkeypatch.setattr(ida_star.Deepening.advance, "__defaults__", (10,))  # too few nodes for a proof
    board = [[0, 6, 4, 3, 8, 1], [11, 5, 10, 9, 2, 7]]
    replay(board, solution := solve(board, seconds=0))
    assert solution.lower_bound < 80 <= solution.length


def test_a_timed_search_ends_as_soon_as_it_has_a_proof(monkeypatch):
    monkeypatch.setattr(anytime, "shorten", lambda *_: pytest.fail("the proof goes first"))
    solution = solve(HARD, seconds=1000)
    replay(HARD, solution)
    assert (solution.length, solution.optimal) == (74, True)


def test_24_puzzles_come_close_to_optimal_and_the_same_each_time():
    boards = reference_boards("puzzle24.txt")[:6]
    solutions = [solve(board, goal="blank-first") for _, board in boards]
    for (length, board), solution in zip(boards, solutions, strict=True):
        assert played(board, solution.moves) == tuple(range(25))
        assert solution.lower_bound <= length <= solution.length
    assert sum(solution.length for solution in solutions) < 1.05 * sum(length for length, _ in boards)
    assert solve(boards[0][1], goal="blank-first").moves == solutions[0].moves


def test_more_time_gives_a_shorter_solution(monkeypatch):
    monkeypatch.setattr(
        incumbent, "time", SimpleNamespace(perf_counter=count().__next__)
    )  # a look takes a second
    monkeypatch.setattr(anytime, "MAX_WIDTH", 3000)
    board = shuffled(6, 6, 0)
    quick, patient = solve(board, seconds=0), solve(board, seconds=60)
    replay(board, patient)
    assert patient.lower_bound == quick.lower_bound <= patient.length < quick.length


@pytest.mark.slow
def test_a_24_puzzle_is_proved_by_small_tables(monkeypatch, tmp_path):
    """Groups of three tiles stand in for the real tables, which take too long to build for a test."""
    monkeypatch.setitem(tables.PARTITIONS["large"], (5, 5), ("aabbb acddd cceef ggeff ghhh",))
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path))
    monkeypatch.setattr(anytime, "DEFAULT_WIDTH", 4)
    board = grid(gym.make("Puzzle24-v0", scramble=70).reset(seed=0)[0], 5)
    solution = solve(board, optimal=True, tables="large", jobs=2)
    replay(board, solution)
    assert solution.optimal
    assert solution.nodes > ida_star.NODES_PER_CALL
    monkeypatch.setattr(anytime, "DEFAULT_WIDTH", 20_000)
    assert solution.length == solve(board).length


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize("width", [1, 200])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4), *LARGE_SHAPES])
def test_any_board_is_solved_even_where_the_beam_fails(shape, width, tap, monkeypatch):
    monkeypatch.setattr(anytime, "DEFAULT_WIDTH", width)
    board = shuffled(*shape, seed=width)
    solution = solve(board, tap=tap)
    replay(board, solution, tap)
    assert solution.lower_bound <= solution.length
    assert solution.optimal == (solution.length == solution.lower_bound)
    assert solution.optimal or board.size > (9 if tap else 16)
    assert solution.length == len(list(groupby(solution.moves)) if tap else solution.moves)


def test_a_beam_finishes_a_narrow_corner_that_is_too_hard(monkeypatch):
    monkeypatch.setattr(anytime, "_exact_path", lambda *_: None)
    replay(board := shuffled(2, 9, 0), solve(board))


@pytest.mark.parametrize("shape", [(2, 3), (4, 2)])
def test_taps_are_the_fewest_up_to_9_cells(shape):
    for tiles, taps in random.Random(0).sample(list(depths(*shape, True).items()), 100):
        solution = solve(grid(tiles, shape[1]), tap=True)
        assert played(grid(tiles, shape[1]), solution.moves) == goal_of(len(tiles))
        assert (solution.length, solution.optimal) == (taps, True)


@pytest.mark.parametrize(("shape", "count", "share"), [((4, 4), 10, 0.97), ((3, 5), 3, 1), ((6, 3), 3, 1)])
def test_taps_are_no_more_than_peeling_needs(shape, count, share):
    boards = [shuffled(*shape, seed) for seed in range(count)]
    peelers = [Peeler(board, True, 3000) for board in boards]
    for peeler in peelers:
        peeler.finish()
    peeled = sum(len(peeler.path) for peeler in peelers)
    assert sum(solve(board, tap=True).length for board in boards) <= share * peeled


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize(("shape", "limit"), [((2, 4), None), ((3, 3), 12), ((3, 5), 6)])
def test_the_bound_without_tables_never_overestimates(shape, limit, tap):
    goal = grid(goal_of(shape[0] * shape[1]), shape[1])
    sample = random.Random(0).choices(list(depths(*shape, tap, limit).items()), k=500)
    gaps = [depth - lower_bound(grid(tiles, shape[1]), goal, tap) for tiles, depth in sample]
    assert min(gaps) >= 0
    assert np.mean(gaps) < 0.6 * np.mean([depth for _, depth in sample])


def test_a_flat_board_takes_a_shape():
    observation = gym.make("Puzzle15-v0", rows=2, columns=5).reset(seed=0)[0]
    replay(grid(observation, 5), solution := solve(observation, shape=(2, 5)))
    assert distance(observation, shape=(2, 5)) == distances([observation], shape=(2, 5))[0] == solution.length


@pytest.mark.parametrize("shape", [(2, 2), (4, 4), (5, 5)])
def test_a_solved_board_needs_no_moves(shape):
    board = grid(goal_of(shape[0] * shape[1]), shape[1])
    assert solve(board).moves == solve(board, tap=True).moves == ""


@pytest.mark.parametrize(
    ("board", "options", "reason"),
    [
        ("1 2 0 3", {"tables": "huge"}, "tables must be one of small, large"),
        ("1 2 0 3", {"seconds": float("nan")}, "seconds must be a number"),
        ("1 2 0 3", {"seconds": -1}, "seconds must be a number"),
        ("1 2 0 3", {"shape": 4}, r"shape must be \(rows, columns\)"),
        ("1 2 3/4 5 0", {"shape": (3, 2)}, "must be 3x2"),
        (goal_of(36), {"optimal": True}, "only up to 16 cells and on 5x5"),
        (goal_of(16), {"optimal": True, "tap": True}, "in taps up to 9 cells"),
    ],
)
def test_refusals(board, options, reason):
    with pytest.raises(ValueError, match=reason):
        solve(board, **options)


def test_a_distance_is_given_only_where_it_is_exact():
    with pytest.raises(ValueError, match="only up to 16 cells"):
        distance(shuffled(5, 5, 0))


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
