"""Stable-Baselines3 takes every id as it comes from `gym.make`."""

import warnings

import gymnasium as gym
import pytest
from trials import every_id, every_setup


@every_setup
def test_sb3s_checker_passes_without_a_warning(env_id, options):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, **options))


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
