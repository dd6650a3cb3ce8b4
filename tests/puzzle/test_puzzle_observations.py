"""The puzzle's observations, names and keys, and its heuristic."""

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents.puzzle.heuristic import PuzzleHeuristic

SHAPES = [(2, 2), (3, 3), (2, 5), (7, 4), (10, 10)]


@pytest.mark.parametrize(("rows", "columns"), SHAPES)
def test_flat_and_planes_are_the_tiles_one_hot(rows, columns):
    cells, seen = rows * columns, {}
    for kind in (None, "flat", "planes"):
        envs = gym.make_vec("Puzzle15-v0", 5, rows=rows, columns=columns, observation=kind)
        envs.reset(seed=3)
        seen[kind] = envs.step(np.arange(5) % 4)[0]
        assert seen[kind] in envs.observation_space
    one_hot = np.eye(cells)[seen[None]]
    assert np.array_equal(seen["flat"], one_hot.reshape(5, -1))
    assert np.array_equal(seen["planes"], one_hot.swapaxes(1, 2).reshape(5, cells, rows, columns))


def test_action_meanings_say_where_the_blank_goes():
    env = gym.make("Puzzle8-v0")
    for action, meaning in enumerate(env.get_action_meanings()):
        env.reset(options={"board": "1 2 3 4 0 5 7 8 6"})
        assert env.step(action)[0].argmin() == {"UP": 1, "LEFT": 3, "RIGHT": 5, "DOWN": 7}[meaning]
    assert gym.make("Puzzle15Tap-v0", columns=3).get_action_meanings()[5] == "TAP ROW 1 COLUMN 2"


@pytest.mark.parametrize("tap", [False, True])
@pytest.mark.parametrize(("rows", "columns"), SHAPES)
def test_every_action_has_its_keys(rows, columns, tap):
    env = gym.make("Puzzle15-v0", rows=rows, columns=columns, tap=tap)
    assert sorted(env.get_keys_to_action().values()) == list(range(env.action_space.n))


def play(env_id, seeds, **options):
    envs = gym.make_vec(env_id, len(seeds), autoreset_mode="Disabled", **options)
    envs.reset(seed=seeds)
    heuristic, state = PuzzleHeuristic(envs.game), envs.batch.state
    while not envs.batch.ended().all():
        actions = heuristic.actions(state)
        assert state.mask[np.arange(len(seeds)), actions].all()
        envs.loop.step(actions)
    return state.episodes


def test_the_heuristic_solves_most_small_boards_and_plays_alike_in_any_batch():
    many = play("Puzzle8-v0", list(range(100)))
    assert many.success.mean() > 0.8
    assert play("Puzzle8-v0", [7, 3]).steps.tolist() == many.steps[[7, 3]].tolist()


@pytest.mark.parametrize("env_id", ["Puzzle15-v0", "Puzzle15Tap-v0"])
def test_the_heuristic_undoes_a_short_scramble_in_the_fewest_moves(env_id):
    assert (play(env_id, list(range(30)), scramble=2).steps == 2).all()
