"""Stable-Baselines3 takes every id as it comes from `gym.make`."""

import gymnasium as gym
import pytest
from trials import every_id


@every_id
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("PPO", {"n_steps": 32, "batch_size": 32, "n_epochs": 1}),
        ("DQN", {"learning_starts": 40, "buffer_size": 99}),
    ],
)
def test_stock_algorithms_train(env_id, algorithm, settings):
    import stable_baselines3

    env = gym.make(env_id, max_steps=20)
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", env, seed=0, device="cpu", **settings)
    before = model.policy.parameters_to_vector()
    after = model.learn(64).policy.parameters_to_vector()
    assert 0 < abs(after - before).max() < 1
    env.step(model.predict(env.reset()[0])[0])
