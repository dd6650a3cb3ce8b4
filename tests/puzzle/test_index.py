"""Small puzzles as tables, against plain Python moves and the code of a textbook."""

import pickle
from collections import deque

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent


def table_env(rows=2, columns=3, **options):
    return gym.make("Puzzle8-v0", rows=rows, columns=columns, observation="index", **options)


def distances(rows, columns):
    """Each board that can be reached from the goal, with its fewest moves."""
    goal = (*range(1, rows * columns), 0)
    found, queue = {goal: 0}, deque([goal])
    while queue:
        board = queue.popleft()
        blank = board.index(0)
        for cell in range(len(board)):
            if abs(cell // columns - blank // columns) + abs(cell % columns - blank % columns) == 1:
                after = tuple({0: board[cell], board[cell]: 0}.get(tile, tile) for tile in board)
                if after not in found:
                    found[after] = found[board] + 1
                    queue.append(after)
    return found


@pytest.mark.parametrize(
    "shape",
    [(2, 2), (2, 3), (3, 2), *(pytest.param(shape, marks=pytest.mark.slow) for shape in [(2, 4), (3, 3)])],
)
def test_each_solvable_board_has_one_number_and_the_goal_is_0(shape):
    env, reachable = table_env(*shape).unwrapped, distances(*shape)
    assert env.observation_space == gym.spaces.Discrete(len(reachable))
    boards = [tuple(env.decode(state).ravel().tolist()) for state in range(len(reachable))]
    assert set(boards) == set(reachable)
    assert reachable[boards[0]] == 0
    states = range(0, len(boards), len(boards) // 500 + 1)
    assert [env.encode(boards[state]) for state in states] == list(states)


@pytest.mark.parametrize("options", [{}, {"tap": True}, {"rows": 3, "columns": 2, "manhattan_bonus": 0.5}])
def test_p_agrees_with_every_step(options):
    env = table_env(**options).unwrapped
    actions = range(env.action_space.n)
    assert env.P[0] == {action: [(1.0, 0, 0.0, True)] for action in actions}
    assert list(map(type, env.P[5][1][0])) == [float, int, float, bool]
    for state in range(1, env.observation_space.n):
        for action in actions:
            env.s = state
            assert env.s == state
            assert env.P[state][action] == [(1.0, *env.step(action)[:3])]


def value_iteration(env, gamma=1.0):
    values = np.zeros(env.observation_space.n)
    while True:
        before = values.copy()
        for s in range(env.observation_space.n):
            outcomes = env.unwrapped.P[s].values()
            values[s] = max(sum(p * (r + gamma * values[n]) for p, n, r, _ in each) for each in outcomes)
        if abs(values - before).max() < 1e-9:
            return values


def q_learning(env, episodes, alpha, gamma=1.0, epsilon=0.1):
    q, rng = np.zeros([env.observation_space.n, env.action_space.n]), np.random.default_rng(0)
    env.action_space.seed(0)
    for episode in range(episodes):
        (state, _), done = env.reset(seed=episode), False
        while not done:
            action = env.action_space.sample() if rng.random() < epsilon else np.argmax(q[state])
            after, reward, terminated, truncated, _ = env.step(action)
            q[state, action] += alpha * (reward + gamma * np.max(q[after]) - q[state, action])
            state, done = after, terminated or truncated
    return q


def test_code_for_frozen_lake_finds_the_exact_values():
    assert value_iteration(gym.make("FrozenLake-v1", is_slippery=False), 0.5)[0] == 0.5**5
    assert q_learning(gym.make("FrozenLake-v1"), 2, 1.0).shape == (16, 4)
    env, fewest = table_env(), distances(2, 3)
    exact = np.array([-fewest[tuple(env.unwrapped.decode(state).ravel())] for state in range(360)])
    assert value_iteration(env).tolist() == exact.tolist()
    q = q_learning(env, 1500, 1.0)
    assert abs(q.max(axis=1) - exact).mean() < 0.1
    result = pa.evaluate(lambda obs, info: q[obs].argmax(), "Puzzle8-v0", 20, rows=2, observation="index")
    assert result.score > 0.97


def test_batches_simulators_copies_and_the_expert_agree():
    envs = gym.make_vec("Puzzle8-v0", 8, rows=2, observation="index")
    states, info = envs.reset(seed=3)
    table = pickle.loads(pickle.dumps(envs)).P
    simulator = pa.Simulator("Puzzle8-v0", rows=2, observation="index")
    children, parents, actions, _ = simulator.expand(simulator.from_env(envs))
    assert children.observation.tolist() == [
        table[states[p]][a][0][1] for p, a in zip(parents, actions, strict=True)
    ]
    values, best = value_iteration(table_env()), make_agent("expert", envs).act(states, info)
    assert (values[envs.step(best)[0]] == values[states] + 1).all()


def test_a_study_pays_for_the_moves_in_p():
    def learner(task):
        assert len(task.make(observation="index").unwrapped.P) == 12
        return lambda obs, info: 0

    study = pa.study([learner], ["Puzzle8-v0 rows=2 columns=2"], steps=100, seeds=1, episodes=2)
    assert {row["steps"] for row in study.rows if row.get("curve")} == {11 * 4}


def test_mistakes_are_explained():
    with pytest.raises(ValueError, match="up to 9 cells"):
        gym.make("Puzzle15-v0", observation="index")
    with pytest.raises(AttributeError, match='observation="index"'):
        len(gym.make("Puzzle8-v0").unwrapped.P)
    env = table_env().unwrapped
    for state in (-1, 360, 1.5):
        with pytest.raises(ValueError, match="state"):
            env.decode(state)
    with pytest.raises(ValueError, match="unsolvable"):
        env.encode([2, 1, 3, 4, 5, 0])


@pytest.mark.slow
def test_ppo_learns_from_the_numbers_of_a_small_board_and_refuses_a_large_one(cli):
    numbered = "train", "Puzzle8-v0", "--set", "observation=index", "--json"
    small = "--set", "rows=2", "--set", "columns=2", "--tune", "evaluation_episodes=20"
    assert cli(*numbered, *small, "--steps", 60_000, "--out", "run").status == 0
    assert pa.evaluate("run", "Puzzle8-v0", 20).score > 0.9
    assert 'observation="flat"' in cli(*numbered).err
