"""Users' SB3 models and torch modules, against their own predictions in a plain loop."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize, VecTransposeImage

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.evaluation.episodes import play_policy

pytestmark = pytest.mark.slow
SHORT = {"max_steps": 30}


def assert_plays_as_predict(policy, model, env, options, scale=lambda obs: obs):
    played = play_policy(env.spec.id, SHORT | options, [1, 2, 3], policy, 0, keep_actions=True)
    for seed, actions in zip([1, 2, 3], played.actions, strict=True):
        (obs, info), memory = env.reset(seed=seed), None
        for action in actions:
            masks = {"action_masks": info["action_mask"]} if isinstance(model, MaskablePPO) else {}
            expected, memory = model.predict(scale(obs), memory, deterministic=True, **masks)
            assert action == expected
            obs, *_, info = env.step(action)
    assert len(set(np.concatenate(played.actions))) > 1


@pytest.mark.parametrize(
    ("algorithm", "network", "options", "wrappers"),
    [
        (MaskablePPO, "MlpPolicy", {}, []),
        (RecurrentPPO, "MlpLstmPolicy", {"observation": "flat"}, []),
        (RecurrentPPO, "MlpLstmPolicy", {}, [FlattenObservation]),
    ],
)
def test_a_model_and_its_zip_play_as_predict(tmp_path, algorithm, network, options, wrappers):
    env = gym.make("Puzzle8-v0", **options)
    env = wrappers[0](env) if wrappers else env
    model = algorithm(network, env, seed=1)
    model.save(tmp_path / "model.zip")
    for source in (model, tmp_path / "model.zip"):
        assert_plays_as_predict(Policy(source, wrappers=wrappers), model, env, options)
    if options or wrappers:
        with pytest.raises(ValueError, match="observation=flat" if options else "FlattenObservation"):
            pa.evaluate(model, "Puzzle8-v0")


def trained_under_vec_normalize(algorithm, **settings):
    venv = VecNormalize(DummyVecEnv([lambda: gym.make("BallDodge-v0")]), **settings)
    quick = {"n_steps": 64, "n_epochs": 1} if algorithm is PPO else {"buffer_size": 100}
    model = algorithm("MlpPolicy", venv, seed=0, **quick).learn(192)
    for weights in model.policy.parameters():  # so that the action depends on the observation
        torch.nn.init.normal_(weights)
    return model, venv


@pytest.mark.parametrize("clip", [1, 10])
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_plays_with_its_statistics_or_not_at_all(cli, algorithm, clip):
    model, venv = trained_under_vec_normalize(algorithm, clip_obs=clip)
    Path("zoo").mkdir()
    model.save("zoo/best_model.zip")
    venv.save("stats.pkl")
    refusal = cli("eval", "BallDodge-v0", "--agent", "zoo/best_model.zip")
    assert (refusal.status, "VecNormalize" in refusal.err) == (2, True)
    with pytest.raises(ValueError, match="VecNormalize"):
        pa.evaluate(algorithm.load("zoo/best_model.zip"), "BallDodge-v0")

    def check(policy):
        assert_plays_as_predict(policy, model, gym.make("BallDodge-v0"), {}, venv.normalize_obs)

    check(Policy(model))
    check(Policy("zoo/best_model.zip", vec_normalize="stats.pkl"))
    Path("zoo/BallDodge-v0").mkdir()
    venv.save("zoo/BallDodge-v0/vecnormalize.pkl")
    check(Policy("zoo/best_model.zip"))
    flags = ("--vec-normalize", "stats.pkl", "--episodes", 1, "--set", "max_steps=3", "--json")
    assert (
        json.loads(cli("eval", "BallDodge-v0", "--agent", "zoo/best_model.zip", *flags).out)["mean_length"]
        == 3
    )
    with pytest.raises(ValueError, match=r"not a file that VecNormalize\.save wrote"):
        pa.evaluate(model, "BallDodge-v0", vec_normalize="zoo/best_model.zip")


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_that_saw_raw_observations_needs_no_statistics(tmp_path, algorithm):
    model, _ = trained_under_vec_normalize(algorithm, norm_obs=False)
    model.save(tmp_path / "model.zip")
    env = gym.make("BallDodge-v0")
    obs, info = env.reset(seed=0)
    if algorithm is PPO:  # its file cannot tell what was normalized
        with pytest.raises(ValueError, match='give "none"'):
            make_agent(tmp_path / "model.zip", env)
    agent = make_agent(tmp_path / "model.zip", env, vec_normalize="none" if algorithm is PPO else None)
    assert agent.act(obs, info) == model.predict(obs, deterministic=True)[0]
    with pytest.raises(ValueError, match="other actions"):
        pa.evaluate(model, "BallDodge-v0", continuous=True)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_plain_model_with_a_dot_in_its_name_plays_and_takes_no_statistics(tmp_path, algorithm):
    quick = {"n_steps": 64, "n_epochs": 1} if algorithm is PPO else {"buffer_size": 100}
    model = algorithm("MlpPolicy", "BallDodge-v0", seed=0, **quick).learn(64)
    model.save(path := tmp_path / "ppo_lr0.001")
    assert pa.evaluate(str(path), "BallDodge-v0", 1, max_steps=3).mean_length == 3
    if algorithm is PPO:
        VecNormalize(model.get_env()).save(tmp_path / "other.pkl")
        with pytest.raises(ValueError, match="another model"):
            pa.evaluate(path, "BallDodge-v0", vec_normalize=tmp_path / "other.pkl")


@pytest.mark.parametrize("channels_first", [False, True])
def test_a_model_of_normalized_pixels_plays_as_it_was_trained(channels_first):
    options = {"observation": "pixels", "observation_size": 32}
    venv = DummyVecEnv([lambda: gym.make("Puzzle8-v0", **options)])
    venv = VecNormalize(VecTransposeImage(venv) if channels_first else venv)
    model = PPO("MlpPolicy", venv, n_steps=64, n_epochs=1, seed=0).learn(64)

    def scale(obs):
        return venv.normalize_obs(obs.transpose(2, 0, 1) if channels_first else obs)

    assert_plays_as_predict(Policy(model), model, gym.make("Puzzle8-v0", **options), options, scale)


def test_a_torch_module_takes_its_best_legal_action():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Dropout(0.9), torch.nn.Linear(65, 112))

    def by_hand(obs, info):
        scores = module[1](torch.as_tensor(obs).float())
        return scores.masked_fill(torch.as_tensor(info["action_mask"]) == 0, -torch.inf).argmax()

    results = [pa.evaluate(policy, "Match3Swap-v0", 3) for policy in (module, by_hand)]
    assert results[0].returns.tolist() == results[1].returns.tolist()
    assert module.training
    with pytest.raises(ValueError, match=r"tensor of shape \(3, 112\), not \(3, 5\)"):
        pa.evaluate(torch.nn.Linear(65, 5), "Match3Swap-v0", 3)
