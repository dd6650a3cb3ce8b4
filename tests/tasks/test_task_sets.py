"""Sets of tasks, against the naive games."""

import hashlib
import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from match3 import match3_oracle
from puzzle import oracle

import pocket_arcade as pa
from pocket_arcade.agents.puzzle import distances
from pocket_arcade.agents.puzzle.exact.near_goal import NearGoal

IDS = [
    "Puzzle8-v0",
    "Puzzle15-v0",
    "Puzzle24-v0",
    "Puzzle15Tap-v0",
    "Match3-v0",
    "Match3Combo-v0",
    "Match3Swap-v0",
]
# A change here needs a new VERSION.
FINGERPRINTS = {
    "Puzzle8-v0": "fc7c884595a4",
    "Puzzle15-v0": "e4d802184ac0",
    "Puzzle24-v0": "1e698a39e246",
    "Puzzle15Tap-v0": "a5f5e633d958",
    "Match3-v0": "5c216f77b214",
    "Match3Combo-v0": "988c960d6f45",
    "Match3Swap-v0": "54493308e1cb",
}


def flat(task):
    return tuple(tile for row in task["board"] for tile in row)


@pytest.mark.parametrize("env_id", IDS)
def test_a_set_is_the_same_everywhere(env_id):
    tasks = pa.text_tasks(env_id, 20, seed=1)
    assert hashlib.sha256(json.dumps(tasks).encode()).hexdigest()[:12] == FINGERPRINTS[env_id]
    assert pa.text_tasks(env_id, 5, seed=1) == tasks[:5] != pa.text_tasks(env_id, 5, seed=2)
    assert json.loads(json.dumps(tasks)) == tasks


@pytest.mark.parametrize("env_id", IDS)
def test_a_solution_earns_1_and_plays_the_same_in_the_game(env_id):
    for task in pa.text_tasks(env_id, 10, split="test"):
        assert pa.grade(task, task["solution"]) == (1, True, None)
        is_puzzle = "tap" in task["options"]
        options = task["options"] | ({} if is_puzzle else {"refill": False, "turns": 1})
        env = pa.TextWrapper(gym.make(env_id, **options))
        prompt, _ = env.reset(options={"board": task["board"]})
        _, reward, terminated, _, _ = env.step(task["solution"])
        assert terminated and reward == (-1 if is_puzzle else 1) * task["difficulty"]
        assert prompt.split("The board:")[1].split("\nLegal")[0].split("\nTurns")[0] in task["prompt"]


@pytest.mark.parametrize(
    ("rows", "columns", "tap", "furthest"),
    [
        (2, 2, False, 6),
        (2, 3, False, 21),
        (3, 2, True, 12),
        (4, 4, False, 9),
        (4, 4, True, 6),
        (3, 5, True, 6),
    ],
)
def test_a_distance_is_the_fewest_moves(rows, columns, tap, furthest):
    depths = oracle.depths(rows, columns, tap, furthest)
    tasks = pa.text_tasks("Puzzle15-v0", 400, distance=(1, furthest), rows=rows, columns=columns, tap=tap)
    assert [task["difficulty"] for task in tasks] == [depths[flat(task)] for task in tasks]
    search = NearGoal(rows, columns, tap)
    for task in tasks[:50]:
        assert search.path(bytes(flat(task)), task["difficulty"] - 1) is None


@pytest.mark.slow
@pytest.mark.parametrize("distance", [(14, 30), (29, 45)])
def test_far_boards_agree_with_the_solver(distance):
    tasks = pa.text_tasks("Puzzle15-v0", 34, distance=distance)
    assert distances([task["board"] for task in tasks]).tolist() == [*range(distance[0], distance[1] + 1)] * 2
    assert all(pa.grade(task, task["solution"]).score == 1 for task in tasks)
    last = tasks[-1]
    assert pa.grade(last, last["solution"].split(",")[0]).error.startswith(
        f"it ends at distance {distance[1] - 1}"
    )


@pytest.mark.slow
@pytest.mark.parametrize(("side", "tap", "distance"), [(4, True, 11), (5, False, 16)])
def test_walked_boards_agree_with_a_search_from_both_ends(side, tap, distance):
    near = oracle.depths(side, side, tap, 7)
    for task in pa.text_tasks("Puzzle15-v0", 10, distance=distance, rows=side, columns=side, tap=tap):
        around = oracle.depths.__wrapped__(side, side, tap, distance - 7, flat(task))
        assert min(around[tiles] + near[tiles] for tiles in around.keys() & near.keys()) == distance


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Match3-v0", {"rows": 4, "columns": 4, "moves": 2}),
        ("Match3Combo-v0", {"rows": 4, "columns": 4, "colors": 4, "moves": 3}),
        ("Match3Swap-v0", {"rows": 5, "columns": 6, "colors": 4}),
        ("Match3Swap-v0", {"rows": 4, "columns": 4, "colors": 3, "diagonals": True, "reward": "combos"}),
    ],
)
def test_no_turn_clears_more_or_as_much_in_fewer_moves(env_id, options):
    for task in pa.text_tasks(env_id, 4, **options):
        grid, settled = task["board"], task["options"]
        paths = match3_oracle.all_paths(grid, settled["moves"] or 1, settled["diagonals"])
        counted = 2 if settled["reward"] == "combos" else 1
        results = [
            (match3_oracle.settle(match3_oracle.dragged(grid, path))[counted], 1 - len(path))
            for path in paths
        ]
        assert max(results) == (task["difficulty"], -task["moves"])
        assert not match3_oracle.in_runs(grid)


def test_a_long_drag_clears_all_that_its_colours_allow():
    for task in pa.text_tasks("Match3Combo-v0", 3, moves=50):
        assert task["difficulty"] == sum(count // 3 for count in Counter(flat(task)).values())
        assert pa.grade(task, task["solution"]).score == 1


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [
        ("Puzzle8-v0", {"distance": (1, 9)}),
        ("Puzzle15Tap-v0", {"distance": (1, 4)}),
        ("Match3Swap-v0", {"rows": 3, "columns": 3, "colors": 3}),
    ],
)
def test_the_splits_share_no_position(env_id, arguments):
    train, test = (
        {
            flat(task)
            for seed in range(3)
            for task in pa.text_tasks(env_id, 100, seed=seed, split=split, **arguments)
        }
        for split in ("train", "test")
    )
    assert len(test) > 50 and not train & test


@pytest.mark.parametrize("env_id", IDS[:4])
@pytest.mark.parametrize("split", ["train", "test"])
def test_both_splits_have_every_distance(env_id, split):
    assert [task["difficulty"] for task in pa.text_tasks(env_id, 5, split=split, distance=(1, 5))] == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_boards_repeat_only_when_all_are_used():
    sets = [pa.text_tasks("Puzzle15-v0", 1000, split=split, distance=(4, 8)) for split in ("train", "test")]
    every = {tiles for tiles, depth in oracle.depths(4, 4, limit=8).items() if depth >= 4}
    assert {flat(task) for tasks in sets for task in tasks} == every
    for tasks in sets:
        different = len(set(map(flat, tasks)))
        assert len(set(map(flat, tasks[:different]))) == different
        assert len({task["id"] for task in tasks}) == 1000


def test_a_difficulty_is_kept_to():
    assert {task["difficulty"] for task in pa.text_tasks("Match3Combo-v0", 20, difficulty=(4, 5))} <= {4, 5}
    assert pa.text_tasks("puzzle8", 3, difficulty=np.int64(7)) == pa.text_tasks(
        "Puzzle8-v0", 3, distance=[7, 7]
    )


def test_a_brief_task_differs_only_in_its_prompt():
    (full,), (brief,) = (pa.text_tasks("Puzzle8-v0", 1, distance=1, brief=brief) for brief in (False, True))
    assert brief["prompt"].count("\n") == 3 and brief | {"prompt": full["prompt"]} == full


@pytest.mark.parametrize(
    ("env_id", "arguments", "cause"),
    [
        ("Duel-v0", {}, "has no text tasks; these ids do: .*Puzzle15-v0"),
        ("Puzzle8-v0", {"count": 10**6}, "count"),
        ("Puzzle8-v0", {"seed": -1}, "seed"),
        ("Puzzle8-v0", {"split": "dev"}, "one of train, test"),
        ("Puzzle8-v0", {"distance": 0}, "distance"),
        ("Puzzle8-v0", {"distance": (8, 4)}, "highest distance"),
        ("Puzzle8-v0", {"distance": (1, 2, 3)}, "lowest and the highest"),
        ("Puzzle8-v0", {"distance": 7, "rows": 2, "columns": 2}, "no board of this difficulty"),
        ("Puzzle15Tap-v0", {"distance": 15}, "at most 14 taps"),
        ("Puzzle15-v0", {"distance": 70}, "at most 60 moves"),
        ("Puzzle8-v0", {"scramble": 5}, "choose from: rows, columns, tap"),
        ("Puzzle8-v0", {"rows": [3]}, "whole numbers"),
        ("Match3-v0", {"refill": True}, "unknown option 'refill'"),
        ("Match3-v0", {"moves": 0}, "moves"),
        ("Match3-v0", {"distance": 3}, "counts tiles"),
        ("Match3Swap-v0", {"difficulty": 2}, "too few boards"),
    ],
)
def test_a_bad_request_is_refused(env_id, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pa.text_tasks(env_id, **arguments)
