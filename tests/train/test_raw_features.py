"""Training on plain observations, and NumPy's play of what torch has trained."""

import gymnasium as gym
import numpy as np
import pytest
import torch

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.networks.layers import Lstm
from pocket_arcade.agents.networks.trainable import has_bfloat16, trainable
from pocket_arcade.agents.networks.weights import as_arrays, write_tensors
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.runs.request import Request, learner_class, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

IDS = [env_id for spec in OUR_GAMES for env_id in spec.ids]
WAYS = [("designed", {}, "game"), ("raw", {}, "game"), ("raw", {}, "general")]
TRAINERS = {
    "ppo": ("Puzzle8-v0", {"rollout_steps": 4, "self_imitation": 1.0}),
    "dqn": ("Puzzle8-v0", {"warm_up_steps": 16, "buffer_size": 64}),
    "recurrent-ppo": ("Puzzle8-v0", {"rollout_steps": 4, "lstm_units": 8}),
    "imitation": ("Puzzle8-v0", {"batch_size": 4, "buffer_size": 64}),
    "value": ("Puzzle8-v0", {}),
    "sac": ("BallDodge-v0", {"warm_up_steps": 16, "buffer_size": 64}),
}


def started(env_id, features, options=None, **tuned):
    plan = make_plan(Request(env_id, "ppo", options=options or {}, features=features, tuned=tuned))
    env = TrainingEnv(plan, 70, 0)
    env.start()
    return env


def random_step(env, rng):
    allowed = env.policy_input.allowed
    return env.step((rng.random(allowed.shape) + allowed).argmax(axis=1))


@pytest.mark.parametrize("env_id", IDS)
def test_raw_training_has_the_games_own_observation_masks_and_rewards(env_id):
    env, rng = started(env_id, "raw", network="game"), np.random.default_rng(0)
    for _ in range(20):
        inputs, allowed, order = env.policy_input
        assert order is None
        assert np.array_equal(inputs, env.batch.observe().reshape(len(inputs), -1))
        assert np.array_equal(allowed, env.state.mask)
        outcome = random_step(env, rng)
        going = ~outcome.ended
        assert outcome.rewards[going] == pytest.approx(env.state.episodes.reward[going])


@pytest.mark.parametrize(
    ("env_id", "features", "options", "kind"),
    [(env_id, *way) for env_id in IDS for way in WAYS]
    + [("Puzzle8-v0", "raw", {"observation": kind}, "general") for kind in ("flat", "pixels")],
)
def test_a_network_gives_the_same_outputs_in_numpy_as_in_torch(env_id, features, options, kind):
    env, rng = started(env_id, features, options, network=kind), np.random.default_rng(0)
    for _ in range(3):
        random_step(env, rng)
    torch.manual_seed(0)
    module, network = trainable(env.features.network([24, 16])), env.features.network([24, 16])
    network.bind(as_arrays(module.state_dict()))
    inputs = env.policy_input.inputs.astype(np.float32)
    expected = module(torch.tensor(inputs)).detach().numpy()
    assert expected.std(axis=0).max() > 1e-5
    assert network(inputs) == pytest.approx(expected, abs=1e-4)
    assert network(inputs[:1]) == pytest.approx(expected[:1], abs=1e-4)


def test_the_lstm_follows_torchs_over_a_sequence():
    torch.manual_seed(0)
    theirs, ours, sequence = torch.nn.LSTM(5, 7), Lstm(5, 7), torch.randn(6, 3, 5)
    ours.bind(as_arrays(theirs.state_dict()))
    for step, expected in enumerate(theirs(sequence)[0].detach().numpy()):
        ours.forget(np.full(3, step == 0))
        assert ours(sequence[step].numpy()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"observation": "pixels", "observation_size": 40}], ids=str)
@pytest.mark.parametrize("algo", TRAINERS)
def test_every_trainer_trains_on_raw_features_and_its_agent_plays(tmp_path, algo, options):
    env_id, settings = TRAINERS[algo]
    settings = {"worlds": 8, "batch_size": 16, "layers": [16]} | settings
    options = options | {"max_steps": 3} | ({"continuous": True} if algo == "sac" else {})
    plan = make_plan(Request(env_id, algo, options=options, tuned=settings, features="raw"))
    learner = learner_class(algo)(plan, torch.device("cpu"), 0)
    before = {name: tensor.clone() for name, tensor in learner.playing_weights().items()}
    learner.env.start()
    learner.learn_round()
    first = next(iter(before))
    assert not before[first].equal(learner.playing_weights()[first])

    learner.card().write(tmp_path)
    write_tensors(tmp_path / "best.safetensors", learner.playing_weights(), {})
    unchosen = {name: value for name, value in options.items() if not name.startswith("observation")}
    actions = []
    for env in (gym.make(env_id, **plan.options), gym.make(env_id, **unchosen)):
        actions.append(make_agent(tmp_path, env, seed=0).act(*env.reset(seed=0)))
        assert env.action_space.contains(actions[-1])
    assert actions[0] == pytest.approx(actions[1])


@pytest.mark.parametrize("supported", [False, True])
def test_bfloat16_is_detected_on_a_torch_without_get_capabilities(monkeypatch, supported):
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: supported)
    assert has_bfloat16() == supported
