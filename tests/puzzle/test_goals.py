"""Solving toward any goal."""

import random

import pytest
from puzzle.oracle import depths, grid, neighbours, played

from pocket_arcade.agents.puzzle import distance, solve
from pocket_arcade.agents.puzzle.goals import read_goal

SNAIL_4X4 = (1, 2, 3, 4, 12, 13, 14, 5, 11, 0, 15, 6, 10, 9, 8, 7)


def goal_with_blank_in(cell, cells):
    tiles = random.Random(cell).sample(range(1, cells), cells - 1)
    return (*tiles[:cell], 0, *tiles[cell:])


def walked(tiles, columns, steps):
    rng = random.Random(0)
    for _ in range(steps):
        tiles = rng.choice(list(neighbours(tiles, columns)))
    return grid(tiles, columns)


@pytest.mark.parametrize(
    ("shape", "tiles"),
    [((3, 3), (1, 2, 3, 8, 0, 4, 7, 6, 5)), ((4, 4), SNAIL_4X4), ((2, 3), (1, 2, 3, 0, 5, 4))],
)
def test_the_snail_winds_clockwise(shape, tiles):
    assert tuple(read_goal("snail", shape).tiles.ravel()) == tiles


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize(
    ("shape", "blank"),
    [*(((2, 3), cell) for cell in range(6)), *(((3, 3), cell) for cell in (2, 3, 4)), ((2, 4), 1)],
)
def test_small_boards_are_solved_optimally_for_every_place_of_the_blank(shape, blank, tap):
    goal = goal_with_blank_in(blank, shape[0] * shape[1])
    for tiles, depth in random.Random(0).choices(
        list(depths(*shape, tap, 9 if tap else 14, goal).items()), k=20
    ):
        solution = solve(grid(tiles, shape[1]), goal=goal, tap=tap)
        assert played(grid(tiles, shape[1]), solution.moves) == goal
        assert (solution.length, solution.optimal) == (depth, True)


@pytest.mark.parametrize(
    ("columns", "goal"),
    [
        (4, goal_with_blank_in(5, 12)),
        (3, goal_with_blank_in(3, 12)),
        pytest.param(4, SNAIL_4X4, marks=pytest.mark.slow),
    ],
)
def test_a_distance_is_the_same_in_both_directions(columns, goal):
    """The way back aims at a goal with its blank in a corner, and so uses other tables."""
    board = walked(goal, columns, 400)
    while board[-1, -1] != 0:
        board = grid(max(neighbours(played(board, ""), columns), key=lambda tiles: tiles.index(0)), columns)
    solution = solve(board, goal=goal)
    assert played(board, solution.moves) == goal
    assert solution.length == distance(grid(goal, columns), goal=board) > 20


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize(("shape", "blank"), [((5, 5), 12), ((4, 6), 2), ((6, 3), 6), ((5, 5), 4)])
def test_large_boards_reach_any_goal(shape, blank, tap):
    goal = goal_with_blank_in(blank, shape[0] * shape[1])
    for steps in (0, 1, 200):
        board = walked(goal, shape[1], steps)
        solution = solve(board, goal=grid(goal, shape[1]), tap=tap)
        assert played(board, solution.moves) == goal
        assert solution.lower_bound <= solution.length <= steps


@pytest.mark.parametrize(
    ("board", "goal", "advice"),
    [
        ("2 8 3/1 6 4/7 0 5", "blank-last", r"reaches the snail goal \(solve puzzle --goal snail\)"),
        ("1 2 3/4 5 6/7 0 8", "snail", "--goal blank-last or --goal blank-first"),
        (SNAIL_4X4, "blank-first", "--goal blank-last or --goal snail"),
        ("1 2 3/4 5 0", "2 1 3/4 5 0", "toward the given goal.*--goal blank-last"),
    ],
)
def test_a_refusal_names_the_goals_that_the_board_can_reach(board, goal, advice):
    with pytest.raises(ValueError, match=f"unsolvable.*{advice}"):
        solve(board, goal=goal)
