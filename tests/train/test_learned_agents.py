import json
import shutil
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from support import ROOT, run_python

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.puzzle import distance
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.scoring import play_evaluation
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

SHIPPED = [(env_id, name) for env_id in listings() for name in shipped_agents(env_id)]


@pytest.mark.parametrize(("env_id", "name"), [pair for pair in SHIPPED if pair[1] not in ("value", "search")])
def test_a_shipped_agent_still_plays_as_it_was_evaluated(env_id, name):
    """It fails if a tenth of the gain over random play is lost. Chance alone would do so at 3 sigma."""
    stored = json.loads((shipped_agents(env_id)[name] / "evaluation.json").read_text())
    margin = 0.1 * (stored["mean_return"] - stored["random_return"])
    needed = stored["episodes"] * (1.5 * (stored["ci95"] or 0) / margin) ** 2
    returns = play_evaluation(env_id, name, int(np.clip(needed, 20, stored["episodes"])), 0, {})[0].returns
    assert abs(returns.mean() - stored["mean_return"]) <= margin


def test_list_names_the_shipped_agents(cli):
    agents = {row["id"]: row["agents"] for row in map(json.loads, cli("list", "--json").out.splitlines())}
    assert {("Puzzle15-v0", "value"), ("BallDodge-v0", "ppo")} < set(SHIPPED)
    assert all(name in agents[env_id] for env_id, name in SHIPPED)
    assert sum(path.stat().st_size for path in ROOT.glob("agents/*/shipped/*/*/*")) < 20_000_000


WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import gymnasium as gym
from pocket_arcade.agents import make_agent
from pocket_arcade.cli import main

for env_id, name in {pairs}:
    env = gym.make(env_id)
    env.step(make_agent(name, env).act(*env.reset(seed=0)))
main(["solve", "puzzle", "1 2 3 4 5 6 7 8 9 10 11 12 0 13 14 15", "--agent", "value", "--json"])
"""


def test_shipped_agents_play_without_torch():
    result = run_python("-c", WITHOUT_TORCH.format(pairs=SHIPPED))
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["moves"] == "RRR"


@pytest.mark.parametrize(
    ("env_id", "setting"),
    [("BallDodge-v0", "continuous=true"), ("Puzzle8-v0", "rows=2"), ("CommandInput-v0", "rules=arcade")],
)
def test_an_agent_that_does_not_fit_the_options_is_refused(cli, env_id, setting):
    result = cli("eval", env_id, "--agent", "ppo", "--set", setting, "--episodes", 2)
    assert result.status == 2
    assert "do not fit" in result.err


def test_the_value_agent_solves_near_optimally(cli):
    env = gym.make("Puzzle15-v0", scramble=40)
    board, _ = env.reset(seed=0)
    answer = json.loads(cli("solve", "puzzle", *board, "--agent", "value", "--beam", 64, "--json").out)
    assert answer["length"] <= distance(board) + 2
    assert [env.step("URDL".index(move))[2] for move in answer["moves"]][-1]
    assert "4 rows" in cli("solve", "puzzle", "1 2 3 4 5 6 7 0 8", "--agent", "value").err


def test_the_full_beam_shortens_a_narrow_ones_route(cli):
    env = gym.make("Puzzle15-v0")
    board, _ = env.reset(seed=777_011)  # the scouting beam alone takes a longer way here
    moves = json.loads(cli("solve", "puzzle", *board, "--agent", "value", "--json").out)["moves"]
    assert len(moves) == distance(board)
    assert [env.step("URDL".index(move))[2] for move in moves][-1]


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_batch_agent_acts_as_single_ones_do_across_episodes(mode):
    options = {"max_steps": 7}
    batch = gym.make_vec("Match3Combo-v0", 2, vectorization_mode=mode, **options)
    single = gym.make("Match3Combo-v0", **options)
    batch_agent, single_agent = make_agent("ppo", batch), make_agent("ppo", single)
    seen, own = batch.reset(seed=0), single.reset(seed=1)
    for step in range(1, 25):
        actions = batch_agent.act(*seen)
        observations, *_, infos = batch.step(actions)
        seen = observations, infos
        if step % 8:
            assert single_agent.act(*own) == actions[1]
            observation, *_, info = single.step(actions[1])
            own = observation, info
        else:
            own = single.reset()


def test_an_agent_refuses_what_it_cannot_play():
    folder = shipped_agents("Puzzle8-v0")["ppo"]
    with pytest.raises(ValueError, match="another game"):
        make_agent(folder, gym.make("Match3-v0"))
    with pytest.raises(ValueError, match="do not fit"):
        make_agent(folder, gym.make("Puzzle15-v0"))
    for kind in (None, "planes"):
        env = gym.make("Puzzle8-v0", observation=kind)
        observation, info = env.reset()
        with pytest.raises(ValueError, match="unchanged by wrappers"):
            make_agent(folder, env).act(observation + 50, info)


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    return shutil.copytree(shipped_agents("Puzzle8-v0")["ppo"], tmp_path_factory.mktemp("agent") / "copy")


CARD = json.loads((shipped_agents("Puzzle8-v0")["ppo"] / "card.json").read_text())
JUNK = st.sampled_from([None, True, -1, 1e99, "", "lstm", "cost-to-go", [], [4096] * 8, [[1]], {"a": 1}])


@given(
    st.text() | st.builds(lambda key, junk: json.dumps(CARD | {key: junk}), st.sampled_from(list(CARD)), JUNK)
)
def test_any_card_loads_or_names_its_file(copied, text):
    (copied / "card.json").write_text(text)
    env = gym.make("Puzzle8-v0")
    try:
        agent = make_agent(copied, env)
    except ValueError as error:
        assert str(copied) in str(error)
    else:
        observation, info = env.reset(seed=0)
        assert info["action_mask"][agent.act(observation, info)]


def test_a_pickle_in_place_of_weights_is_refused(tmp_path):
    shutil.copy(shipped_agents("Puzzle8-v0")["ppo"] / "card.json", tmp_path)
    (tmp_path / "best.safetensors").write_bytes(b"cbuiltins\nprint\n(S'ran'\ntR.")
    with pytest.raises(ValueError, match="damaged"):
        make_agent(tmp_path, gym.make("Puzzle8-v0"))


@pytest.mark.parametrize("algorithm", [PPO, DQN, MaskablePPO, RecurrentPPO])
def test_an_sb3_zip_plays(tmp_path, algorithm):
    env, policy = gym.make("Puzzle8-v0"), "MlpPolicy"
    if algorithm is RecurrentPPO:  # it cannot build its LSTM on a MultiDiscrete
        env, policy = gym.wrappers.FlattenObservation(env), "MlpLstmPolicy"
    model = algorithm(policy, env, seed=0)
    model.save(tmp_path / "model.zip")
    agent = make_agent(tmp_path / "model.zip", env)
    for seed in range(5):
        observation, info = env.reset(seed=seed)
        agent.reset()
        masking = {"action_masks": info["action_mask"]} if algorithm is MaskablePPO else {}
        assert agent.act(observation, info) == model.predict(observation, deterministic=True, **masking)[0]
    with pytest.raises(ValueError, match="other observations"):
        make_agent(tmp_path / "model.zip", gym.make("Puzzle15-v0"))


def test_without_the_extra_the_install_line_is_named(cli, monkeypatch):
    for name in [
        name
        for name in sys.modules
        if name.startswith(("pocket_arcade.agents.policies.learned", "pocket_arcade.train.ppo"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli("train", "Puzzle8-v0")
    assert result.status == 2
    assert 'pip install "pocket-arcade[train]"' in result.err


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Puzzle15-v0", {"rows": 2, "columns": 2}),
        ("Puzzle15-v0", {"rows": 10, "columns": 3}),
        ("Puzzle15Tap-v0", {"rows": 2, "columns": 5}),
        ("Match3-v0", {"rows": 16, "columns": 16, "colors": 10, "moves": 2}),
        ("Match3Combo-v0", {"rows": 3, "columns": 3, "colors": 3, "refill": False}),
        ("Match3Swap-v0", {"rows": 16, "columns": 16, "colors": 3, "diagonals": True}),
        ("Match3Swap-v0", {"rows": 3, "columns": 3, "colors": 3, "refill": False}),
    ],
)
def test_features_always_leave_a_choice_and_every_choice_is_legal(env_id, options):
    practice = TrainingEnv(make_plan(Request(env_id, "ppo", 0, None, None, options, None, {})), 16, 0)
    practice.start()
    rng = np.random.default_rng(0)
    for _ in range(60):
        inputs, allowed, _ = practice.policy_input
        assert np.isfinite(inputs).all()
        assert allowed.any(axis=1).all()
        choices = (rng.random(allowed.shape) + allowed).argmax(axis=1)
        assert practice.state.mask[np.arange(16), practice.policy_input.actions(choices)].all()
        practice.step(choices)
