from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from match3 import match3_oracle as oracle
from support import reference_rows

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.match3 import solve
from pocket_arcade.envs.match3.boards import read_board


def replayed(board, solution, diagonals=False):
    """The environment's combos and tiles for a route, every action of which must be legal."""
    rows, columns = board.shape
    options = {"rows": rows, "columns": columns, "colors": 10, "diagonals": diagonals, "refill": False}
    env = gym.make("Match3-v0", moves=max(solution.moves, 1), turns=1, **options).unwrapped
    _, info = env.reset(options={"board": board})
    for action in env.game.drag_actions([row * columns + column for row, column in solution.path]):
        assert info["action_mask"][action]
        _, _, ended, _, info = env.step(action)
    assert ended
    return info["combos"], info["tiles"]


def best_by_brute_force(grid, moves, diagonals, objective, start=None):
    """The most that any path clears, and the negated length of the shortest that does."""
    place = {"tiles": 1, "combos": 2}[objective]
    paths = oracle.all_paths(grid, moves, diagonals, start)
    return max((oracle.settle(oracle.dragged(grid, path))[place], -len(path)) for path in paths)


@pytest.mark.parametrize("objective", ["combos", "tiles"])
@pytest.mark.parametrize(
    ("rows", "columns", "colors", "moves", "diagonals"),
    [
        (3, 3, 3, 4, False),
        (3, 4, 2, 2, True),
        (5, 6, 2, 1, False),
        (5, 6, 5, 2, False),
        (8, 4, 3, 1, False),  # this and the next two fill their word
        (16, 4, 3, 1, False),
        (4, 16, 4, 1, False),
        (13, 5, 3, 1, False),
    ],
)
def test_short_routes_are_the_best_there_are(rows, columns, colors, moves, diagonals, objective):
    rng = np.random.default_rng(rows * columns)
    for _ in range(2):
        board = rng.permutation(10)[rng.integers(0, colors, (rows, columns))]
        solution = solve(board, objective=objective, max_moves=moves, diagonals=diagonals, beam=2000)
        best = best_by_brute_force(board.tolist(), moves, diagonals, objective)
        assert (getattr(solution, objective), -len(solution.path)) == best
        assert replayed(board, solution, diagonals) == (solution.combos, solution.tiles)


def test_a_ring_is_one_combo_as_it_stands():
    solution = solve("RRR/RBR/RRR", max_moves=1)
    assert (solution.moves, solution.combos, solution.tiles) == (0, 1, 8)


def test_random_boards_reach_the_maximum():
    for board in np.random.default_rng(5).integers(0, 6, (12, 5, 6)):
        solution = solve(board, beam=3000)
        assert solution.combos == (np.bincount(board.ravel()) // 3).sum()
        assert replayed(board, solution) == (solution.combos, solution.tiles)


def test_reference_boards_reach_the_maximum_in_fewer_moves():
    rows = [row.split() for row in reference_rows("match3_routes.txt")]
    solutions = [solve(row[0], beam=20_000) for row in rows]
    for (board, combos, *_), solution in zip(rows, solutions, strict=True):
        assert replayed(read_board(board), solution)[0] == solution.combos == int(combos)
    assert sum(solution.moves for solution in solutions) <= sum(int(row[2]) for row in rows)


def test_a_board_of_several_words_is_solved():
    board = np.random.default_rng(0).integers(0, 6, (9, 9))
    solution = solve(board, max_moves=60, diagonals=True, beam=500)
    assert solution.combos >= 20
    assert replayed(board, solution, diagonals=True) == (solution.combos, solution.tiles)


def test_routes_keep_out_of_empty_cells():
    solution = solve("R.R/B.G/GRB")
    assert all(abs(r - to_r) + abs(c - to_c) == 1 for (r, c), (to_r, to_c) in pairwise(solution.path))
    assert replayed(read_board("R.R/B.G/GRB"), solution) == (solution.combos, solution.tiles)
    assert solve("R../B../G.L") in [([cell], 0, 0) for cell in ((0, 0), (1, 0), (2, 0), (2, 2))]


@pytest.mark.parametrize(
    "options", [{"objective": "score"}, {"max_moves": -1}, {"beam": 0}, {"beam": 10**9}, {"diagonals": 1}]
)
def test_unfit_settings_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        solve("RRB/GGR/BBG", **options)


def turn_reward(env, agent, observation, info):
    turns = observation[-1]
    while observation[-1] == turns:
        action = agent.act(observation, info)
        assert info["action_mask"][action]
        observation, reward, _, _, info = env.step(action)
    return reward


@pytest.mark.parametrize("seed", range(6))
def test_the_expert_makes_the_best_of_a_drag_that_another_began(seed):
    env = gym.make("Match3-v0", rows=4, columns=4, moves=5, refill=False).unwrapped
    expert, stranger = make_agent("expert", env), np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    for _ in range(3):
        expert.act(observation, info)  # leaves a plan behind that no longer fits
        observation, *_, info = env.step(stranger.choice(np.flatnonzero(info["action_mask"][:-1])))
    grid, held = oracle.grid_of(observation, env.game), divmod(int(observation[-3]), 4)
    assert turn_reward(env, expert, observation, info) == best_by_brute_force(grid, 3, True, "tiles", held)[0]


def test_the_expert_takes_the_best_last_swap():
    env = gym.make("Match3Swap-v0", rows=6, columns=5, colors=4, turns=1, refill=False).unwrapped
    for seed in range(5):
        observation, info = env.reset(seed=seed)
        best = best_by_brute_force(oracle.grid_of(observation, env.game), 1, False, "tiles")[0]
        assert turn_reward(env, make_agent("expert", env), observation, info) == best


@pytest.mark.parametrize(
    ("env_id", "worlds", "a_turn"), [("Match3-v0", 6, 90), ("Match3Combo-v0", 1, 8), ("Match3Swap-v0", 4, 8)]
)
def test_the_expert_scores_well_on_a_batch(env_id, worlds, a_turn):
    envs = gym.make_vec(env_id, worlds)
    agent, (observations, infos) = make_agent("expert", envs), envs.reset(seed=0)
    total, playing = 0, np.ones(worlds, bool)
    while playing.any():
        observations, rewards, ended, _, infos = envs.step(agent.act(observations, infos))
        total, playing = total + rewards[playing].sum(), playing & ~ended
    assert total / worlds / envs.unwrapped.game.turns >= a_turn


@pytest.mark.parametrize("env_id", ["Match3-v0", "Match3Swap-v0"])
def test_the_expert_does_not_see_the_refills_to_come(env_id):
    env = gym.make(env_id, rows=4, columns=5).unwrapped
    start = env.reset(seed=0)
    actions = set()
    for future in range(3):
        env.set_state(env.get_state(), seed=future)
        actions.add(make_agent("expert", env).act(*start))
    assert len(actions) == 1
