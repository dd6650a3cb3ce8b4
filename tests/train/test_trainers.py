import gymnasium as gym
import pytest
import torch
from support import ROOT, run_python, tuned

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.networks.weights import read_tensors, write_tensors
from pocket_arcade.agents.puzzle import distances
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.request import Request, learner_class, make_plan

SMALL_PUZZLE = ("Puzzle8-v0", "--set", "rows=2")
BRIEF = {"validations": 1, "validation_episodes": 20, "evaluation_episodes": 100, "layers": [64]}
BRIEF["aids.first_scramble"] = 0  # these runs end before a curriculum would


@pytest.mark.parametrize("env_id", listings())
def test_every_recipe_plans_or_is_refused_with_a_reason(env_id):
    refused = set()
    for algo in ALGORITHMS:
        try:
            make_plan(Request(env_id, algo, None, None, None, {}, None, {}))
        except ValueError as error:
            assert f"{algo} cannot train {env_id}: it " in str(error)
            refused.add(algo)
    assert ("sac" in refused) == (env_id != "BallDodge-v0")
    assert ("value" in refused) == (env_id not in ("Puzzle8-v0", "Puzzle15-v0", "Puzzle24-v0"))
    assert ("self-play" in refused) == (env_id != "Duel-v0")
    assert refused <= {"sac", "value", "self-play"}


def one_round(env_id, algo, options, **settings):
    settings = {"worlds": 8, "batch_size": 16, "layers": [16]} | settings
    plan = make_plan(Request(env_id, algo, 0, None, None, options, None, settings))
    learner = learner_class(algo)(plan, torch.device("cpu"), 0)
    before = {name: tensor.clone() for name, tensor in learner.playing_weights().items()}
    learner.env.curriculum.update(0.0)
    learner.env.start()
    learner.learn_round()
    after = learner.playing_weights()
    assert all(tensor.isfinite().all() for tensor in after.values())
    assert any(not before[name].equal(after[name]) for name in before)
    return learner


@pytest.mark.parametrize("env_id", listings())
def test_ppo_and_dqn_learn_on_every_id(env_id):
    one_round(env_id, "ppo", {"max_steps": 5}, rollout_steps=8)
    one_round(env_id, "dqn", {"max_steps": 5}, warm_up_steps=32, buffer_size=256)


def test_recurrent_ppo_explores_only_legal_actions():
    learner = one_round("Match3Swap-v0", "recurrent-ppo", {}, rollout_steps=8)
    buffer, choices = learner.model.rollout_buffer, learner.features.choices
    masks = buffer.observations.reshape(64, -1)[:, -choices:]
    assert masks.mean() < 0.5
    assert masks[range(64), buffer.actions.ravel().astype(int)].all()


@pytest.mark.parametrize(
    ("algo", "settings"), [("sac", {"warm_up_steps": 32}), ("ppo", {"rollout_steps": 8})]
)
def test_a_stored_continuous_agent_acts_as_its_trainers_policy_does(tmp_path, algo, settings):
    learner = one_round("BallDodge-v0", algo, {"continuous": True}, **settings)
    learner.card().write(tmp_path)
    write_tensors(tmp_path / "best.safetensors", learner.playing_weights(), {})
    env = gym.make("BallDodge-v0", continuous=True)
    observation, info = env.reset(seed=0)
    inputs = learner.features.inputs(observation[None], observation[None])[0]
    if algo == "sac":
        expected = learner.model.predict(inputs, deterministic=True)[0]
    else:
        learner.policy.log_std.data.fill_(-20)
        expected = learner.policy.act(inputs[None], None)[0][0].clip(-1, 1)
    assert make_agent(tmp_path, env).act(observation, info) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("env_id", "algo", "settings"),
    [
        ("Puzzle8-v0", "ppo", {"critic_layers": [8]}),
        ("CommandInput-v0", "ppo", {"options.observation": "flat", "layers": [16, 16]}),
        ("Puzzle8-v0", "dqn", {"warm_up_steps": 32}),
        ("Puzzle8-v0", "recurrent-ppo", {"rollout_steps": 4}),
        ("Puzzle8-v0", "imitation", {"batch_size": 4}),
        ("Puzzle8-v0", "value", {}),
        ("BallDodge-v0", "sac", {"warm_up_steps": 32}),
    ],
)
def test_a_checkpoint_restores_weights_and_optimisers(env_id, algo, settings):
    learner = one_round(env_id, algo, {}, **settings)
    saved = learner.checkpoint()
    assert any(name.endswith("exp_avg_sq") for name in saved)
    fresh = type(learner)(learner.plan, learner.device, learner.steps)
    fresh.restore(saved)
    torch.testing.assert_close(fresh.checkpoint(), saved, rtol=0, atol=0)


@pytest.mark.slow
def test_the_script_and_the_command_give_the_same_weights_for_a_seed(cli, tmp_path):
    brief = BRIEF | {"worlds": 16, "evaluation_episodes": 1}
    arguments = [*SMALL_PUZZLE, "--steps", 1000, *tuned(brief)]
    script = run_python(ROOT / "train" / "ppo.py", *arguments, "--out", tmp_path / "script")
    assert script.returncode == 0, script.stderr
    cli("train", *arguments, "--out", "command")
    cli("train", *arguments, "--out", "other", "--seed", 1)
    script, command, other = (
        read_tensors(tmp_path / name / "latest.safetensors")[0] for name in ("script", "command", "other")
    )
    torch.testing.assert_close(script, command, rtol=0, atol=0)
    assert not any(script[name].equal(other[name]) for name in script if name.startswith("network."))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("algo", ["ppo", "dqn", "recurrent-ppo", "imitation", "value"])
def test_training_on_a_gpu(cli, algo):
    result = cli("train", *SMALL_PUZZLE, "--algo", algo, "--steps", 3000, "--device", "cuda", *tuned(BRIEF))
    assert result.status == 0, result.err


@pytest.mark.parametrize(("lead", "optimal"), [(6, True), (0, False)])
def test_the_expert_leads_each_episode_of_imitation(lead, optimal):
    tuned = {"worlds": 32, "learning_rate": 1e-9, "expert_lead": lead, "aids.first_scramble": 0}
    learner = learner_class("imitation")(
        make_plan(Request("Puzzle8-v0", "imitation", tuned=tuned)), torch.device("cpu"), 0
    )
    learner.progress = 0.9  # the expert has handed over
    learner.env.start()
    before = distances(learner.env.state.tiles)
    for _ in range(6):
        learner.learn_round()
    assert (distances(learner.env.state.tiles) == before - 6).all() == optimal
