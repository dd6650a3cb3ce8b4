"""The textbook's searches and heuristics."""

import random
import runpy

import numpy as np
import pytest
from puzzle.oracle import depths, goal_of, grid, played, replay
from support import ROOT

from pocket_arcade.agents.puzzle import solve
from pocket_arcade.agents.puzzle.exact import textbook
from pocket_arcade.agents.puzzle.exact.textbook_solver import HEURISTICS

GOAL = (4, 1, 0, 6, 3, 7, 2, 5)  # 2x4
BOARD = [[4, 3, 1], [7, 0, 5], [8, 6, 2]]
METHODS = [("bfs", "none"), *((search, name) for search in ("a-star", "ida-star") for name in HEURISTICS)]


@pytest.mark.parametrize(("algorithm", "heuristic"), METHODS)
def test_every_method_finds_a_shortest_solution(algorithm, heuristic):
    known = list(depths(2, 4, False, 16, GOAL).items())
    for tiles, depth in [known[0], *random.Random(0).sample(known, 8)]:
        solution = solve(tiles, shape=(2, 4), goal=GOAL, algorithm=algorithm, heuristic=heuristic)
        assert played(grid(tiles, 4), solution.moves) == GOAL
        assert (solution.length, solution.lower_bound, solution.optimal) == (depth, depth, True)


def test_each_heuristic_is_admissible_and_at_least_the_one_before():
    problem = textbook.Problem(GOAL, GOAL, 4, print)
    for tiles, depth in list(depths(2, 4, False, None, GOAL).items())[::5]:
        assert problem.misplaced(tiles) <= problem.manhattan(tiles) <= problem.linear_conflict(tiles) <= depth


def test_the_heuristics_of_a_board_worked_out_by_hand():
    problem, board = textbook.Problem((), goal_of(9), 3, print), (3, 2, 1, 4, 0, 5, 7, 8, 6)
    assert (problem.misplaced(board), problem.manhattan(board), problem.linear_conflict(board)) == (4, 6, 10)


@pytest.mark.parametrize("algorithm", ["a-star", "ida-star"])
def test_stronger_heuristics_generate_fewer_nodes(algorithm):
    nodes = [solve(BOARD, algorithm=algorithm, heuristic=name).nodes for name in HEURISTICS]
    assert nodes == sorted(nodes, reverse=True)
    assert nodes[0] > 20 * nodes[-1]


def test_nodes_are_the_children_generated():
    assert solve("1 2 3/_ 4 5", algorithm="bfs").nodes == 2 + 1 + 2


def test_a_function_sees_the_board_as_given_and_may_overestimate():
    def inflated(board):
        assert board.shape == (3, 3)
        return 5.0 * problem.manhattan(tuple(board.ravel()))

    problem, hardest = textbook.Problem((), goal_of(9), 3, print), [[8, 6, 7], [2, 5, 4], [3, 0, 1]]
    solution = solve(hardest, algorithm="a-star", heuristic=inflated)
    replay(hardest, solution)
    assert solution.length > solution.lower_bound == 31
    assert not solution.optimal
    assert solve(BOARD, heuristic=lambda board: np.sum(board != grid(goal_of(9), 3)) // 2).optimal


@pytest.mark.parametrize("algorithm", ["a-star", "bfs"])
def test_a_search_stops_at_its_cap_on_memory(algorithm, monkeypatch):
    monkeypatch.setattr(textbook, "MAX_STORED", 100)
    with pytest.raises(ValueError, match="cap on memory, 100 stored boards"):
        solve(BOARD, algorithm=algorithm, heuristic="none")


@pytest.mark.parametrize(
    ("board", "heuristic", "reason"),
    [
        (BOARD, lambda board: None, "must give a finite number"),
        (BOARD, lambda board: float("nan"), "must give a finite number"),
        (BOARD, "euclid", "one of none, misplaced"),
        (goal_of(36), "patterns", "only for up to 16 cells"),
    ],
)
def test_a_bad_heuristic_is_refused(board, heuristic, reason):
    with pytest.raises(ValueError, match=reason):
        solve(board, heuristic=heuristic)


def test_the_example_checks_a_heuristic_and_draws_the_nodes():
    example = runpy.run_path(str(ROOT / "examples" / "heuristics.py"))
    boards, check, mine = example["all_positions"](), example["check"], example["my_heuristic"]
    assert len(boards) == 181_440
    assert check(mine, boards[::50]).startswith("Admissible")
    verdict = check(lambda board: 32 if board.tolist() == BOARD else 0, boards)
    assert "overestimates 1 of 181,440" in verdict
    assert str(np.array(BOARD)) in verdict
    lines = example["draw"](mine, range(6, 13, 6), 3).axes[0].lines
    nodes = [line.get_ydata()[-1] for line in lines]
    assert len(nodes) == 6
    assert nodes == sorted(nodes, reverse=True)
