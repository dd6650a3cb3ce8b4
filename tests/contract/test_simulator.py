"""The Simulator of every id, against single environments."""

import pickle
import runpy

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.registry import listings

every_id = pytest.mark.parametrize("env_id", listings())


def played(env_id, steps=5, **options):
    env = gym.make(env_id, **options)
    agent, (obs, info) = make_agent("random", env, seed=0), env.reset(seed=3)
    for _ in range(steps):
        obs, *_, info = env.step(agent.act(obs, info))
    return env, obs, info


@every_id
def test_children_are_what_the_environment_gives_and_parents_stay(env_id):
    simulator, (env, obs, info) = pa.Simulator(env_id), played(env_id)
    start, saved = simulator.from_env(env, exact=True), env.unwrapped.get_state()
    children, parents, actions, rewards = simulator.expand(start + start)
    legal = np.flatnonzero(info["action_mask"]).tolist()
    assert actions.tolist() == legal * 2
    assert parents.tolist() == [0] * len(legal) + [1] * len(legal)
    for child, action in enumerate(actions):
        env.unwrapped.set_state(saved)
        expected, reward, terminated, truncated, expected_info = env.step(action)
        assert (children.observation[child] == expected).all()
        assert (rewards[child], children.terminated[child]) == (reward, terminated)
        assert children.truncated[child] == truncated
        assert all((children.info[key][child] == value).all() for key, value in expected_info.items())
        assert children.key[child] == simulator.from_env(env).key[0]
    stepped, stepped_rewards = simulator.step((start + start)[parents], actions)
    assert (stepped.key == children.key).all()
    assert (stepped_rewards == rewards).all()
    simulator.to_env(start, env)
    assert env.unwrapped.get_state() == saved
    assert (start.observation[0] == obs).all()


@every_id
def test_resets_match_the_environments_with_a_chosen_observation(env_id):
    simulator = pa.Simulator(env_id, observation="flat")
    envs = gym.make_vec(env_id, 3, "sync", observation="flat")
    expected, states = envs.reset(seed=7)[0], simulator.reset(3, seed=7)
    assert (states.observation == expected).all()
    assert (simulator.from_env(envs).key == states.key).all()
    nothing = simulator.expand(states[[]])[0]
    assert (len(nothing), nothing.observation.shape[1:], nothing.key.size) == (0, expected.shape[1:], 0)


def test_a_seed_hides_the_real_future_and_keeps_the_present():
    simulator, (env, _, info) = pa.Simulator("Match3Swap-v0"), played("Match3Swap-v0")
    action = int(info["action_mask"].argmax())
    copies = simulator.from_env(env)[[0] * 50]
    assert simulator.from_env(env, seed=1).key[0] == copies.key[0]
    real, first, again, second = (
        simulator.step(copies, [action] * 50, seed)[0].key for seed in (None, 0, 0, 1)
    )
    assert len(set(real)) == 1
    assert (first == again).all()
    assert len(set(first)) > 30
    assert (first[1:] != second[:-1]).mean() > 0.8


def test_each_copy_of_an_environment_has_a_new_future_and_a_program_repeats_itself():
    env, _, info = played("Match3Swap-v0")
    action = int(info["action_mask"].argmax())

    def outcomes(simulator):
        return [
            simulator.step(simulator.from_env(env), [action])[0].observation[0].tobytes() for _ in range(40)
        ]

    guesses = outcomes(pa.Simulator("Match3Swap-v0"))
    assert guesses == outcomes(pa.Simulator("Match3Swap-v0"))
    assert len(set(guesses)) > 25
    assert guesses.count(env.step(action)[0].tobytes()) < 3


def test_keys_tell_all_the_positions_of_the_8_puzzle_apart_whatever_the_route():
    simulator = pa.Simulator("Puzzle8-v0")
    seen = frontier = simulator.reset(1, seed=0)
    while len(frontier):
        children = simulator.expand(frontier)[0]
        keys, first = np.unique(children.key, return_index=True)
        frontier = children[first[~np.isin(keys, seen.key, assume_unique=True)]]
        seen += frontier
    assert len(seen) == len(set(seen.observation @ 9 ** np.arange(9))) == 181_440
    assert seen.terminated.sum() == 1


def test_boards_make_states_and_ended_states_stay():
    simulator = pa.Simulator("Puzzle8-v0")
    states = simulator.from_boards(["123456708", [[1, 2, 3], [4, 5, 6], [0, 7, 8]]])
    children = simulator.expand(states)[0]
    solved = children[children.terminated]
    assert solved.observation.tolist() == [[1, 2, 3, 4, 5, 6, 7, 8, 0]]
    after, rewards = simulator.step(solved, [0])
    assert (after.key[0], rewards[0], len(simulator.expand(solved)[0])) == (solved.key[0], 0, 0)
    for one_board in ([1, 2, 3, 4, 5, 6, 7, 0, 8], [[1, 2, 3], [4, 5, 6], [7, 0, 8]], "123456708"):
        with pytest.raises(ValueError, match="per"):
            simulator.from_boards(one_board)


def test_states_index_like_arrays_and_cannot_be_changed():
    states = pa.Simulator("Puzzle15-v0").reset(6, seed=0)
    for index in (np.s_[1:5:2], np.s_[::-1], [5, 5, -1], np.arange(6) % 3 == 0):
        assert (states[index].observation == states.observation[index]).all()
    assert [part.key[0] for part in states] == states.key.tolist()
    assert (pickle.loads(pickle.dumps(states)).key == states.key).all()
    for array in (states.observation, states.action_mask, states.terminated, states.key):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    for bad in (6, [0.5], [True], (0, 1), [[0]]):
        with pytest.raises(IndexError):
            states[bad]


def test_what_would_mislead_a_kernel_is_refused():
    simulator, others = pa.Simulator("Puzzle15-v0"), pa.Simulator("Puzzle15-v0", rows=2, columns=8).reset(2)
    states = simulator.reset(2)
    for mistake in (
        lambda: simulator.expand(others),
        lambda: states + others,
        lambda: simulator.step(states, [0, 4]),
        lambda: simulator.step(states, [0, -1]),
        lambda: simulator.step(states, [0.0, 1.0]),
        lambda: simulator.step(states, [0]),
        lambda: simulator.from_env(played("Puzzle8-v0")[0]),
        lambda: simulator.from_env(gym.make("CartPole-v1")),
        lambda: simulator.to_env(states, gym.make("Puzzle15-v0")),
        lambda: pa.Simulator("BallDodge-v0", continuous=True),
    ):
        with pytest.raises(ValueError, match=r"expected|must|needs|not a Pocket"):
            mistake()


def test_the_tabular_example_finds_the_exact_values():
    example = runpy.run_path(str(ROOT / "examples" / "tabular.py"))
    states = example["all_states"]()
    exact = example["exact_values"](states)
    assert (len(states), exact.min()) == (360, -21)
    assert (example["value_iteration"](states) == exact).all()
    assert abs(example["q_learning"](states) - exact).max() < 0.01
    assert abs(example["q_learning"](states, steps=20, learning_rate=0) - exact).max() == 21


@pytest.mark.slow
def test_the_tree_search_example_beats_the_shipped_ppo():
    assert runpy.run_path(str(ROOT / "examples" / "tree_search.py"))["play"](32).mean() > 242
