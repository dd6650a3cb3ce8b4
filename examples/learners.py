"""Four small learners for a study: with SB3, one environment, the native batch and the `Simulator`.

The last three keep tables, so they suit a game with few states, such as the 2x3 puzzle.

    python examples/learners.py
    pocket-arcade study "Puzzle8-v0 rows=2" --learner examples/learners.py:planning --steps 5e4 --out results
"""

from collections import defaultdict

import numpy as np

import pocket_arcade as pa


def with_sb3(task):
    """The study stops it at the budget, and scores the model that it reported."""
    from sb3_contrib import MaskablePPO

    envs = task.make_sb3_env(64, observation="flat")
    model = MaskablePPO("MlpPolicy", envs, 3e-3, n_steps=16, batch_size=256, n_epochs=4, seed=task.seed)
    task.report(model)
    model.learn(task.steps_left)


def one_environment(task):
    """Q-learning. Every move costs 1, so values that start at 0 make it try what it has not seen."""
    env = task.make()
    values = defaultdict(lambda: np.zeros(env.action_space.n))

    def legal_values(obs, info):
        return np.where(info["action_mask"], values.get(obs.tobytes(), 0.0), -np.inf)

    def policy(obs, info):
        return legal_values(obs, info).argmax()

    task.report(policy)
    obs, info = env.reset()
    while task.steps_left:
        state, action = obs.tobytes(), policy(obs, info)
        obs, reward, terminated, truncated, info = env.step(action)
        values[state][action] = reward + (0 if terminated else legal_values(obs, info).max())
        if terminated or truncated:
            obs, info = env.reset()


def native_batch(task, worlds=64, rows=2**18):
    """The same in many worlds at once. A hash of the observation chooses its row of the table."""
    envs = task.make_vec(worlds)
    values = np.zeros((rows, envs.single_action_space.n))
    weights = np.random.default_rng(task.seed).integers(rows, size=envs.single_observation_space.shape)

    def legal_values(obs, info):
        return np.where(info["action_mask"], values[obs @ weights % rows], -np.inf)

    def policy(obs, info):
        return legal_values(obs, info).argmax(axis=1)

    task.report(policy, batched=True)
    (obs, info), playing = envs.reset(), np.ones(worlds, bool)
    while task.steps_left >= worlds:
        states, actions = obs @ weights % rows, policy(obs, info)
        obs, rewards, terminated, truncated, info = envs.step(actions)
        targets = rewards + np.where(terminated, 0, legal_values(obs, info).max(axis=1))
        values[states[playing], actions[playing]] = targets[playing]
        playing = ~(terminated | truncated)  # the others start again in the next step


def planning(task, starts=64):
    """Value iteration on random starts. It tries every move of each, and each try is a step."""
    simulator, values, best = task.simulator(), defaultdict(float), {}
    task.report(lambda obs, info: best.get(obs.tobytes(), info["action_mask"].argmax()))
    while True:  # until `expand` raises `pa.BudgetSpent`
        states = simulator.reset(starts, seed=task.steps_used)
        children, parents, actions, rewards = simulator.expand(states)
        gains = np.full(states.action_mask.shape, -np.inf)
        gains[parents, actions] = rewards + [values[key] for key in children.key.tolist()]
        for key, obs, row in zip(states.key.tolist(), states.observation, gains, strict=True):
            values[key], best[obs.tobytes()] = row.max(), row.argmax()


if __name__ == "__main__":
    learners = [with_sb3, one_environment, native_batch, planning]
    print(pa.study(learners, ["Puzzle8-v0 rows=2"], steps=30_000, seeds=3, out="results"))
