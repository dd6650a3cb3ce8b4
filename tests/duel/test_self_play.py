"""Self-play, the sparse network's choices, and `exploit`."""

import json
import shlex
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.stats import binomtest
from support import ROOT, run_python

import pocket_arcade as pa
from pocket_arcade.agents.duel.features import SparseFeatures
from pocket_arcade.agents.duel.network import INPUTS
from pocket_arcade.envs.core.state import take_worlds
from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, HEALTH, VISIBLE, X
from pocket_arcade.envs.duel.frame_data import STANDARD_FILE
from pocket_arcade.envs.duel.rules import SEEN
from pocket_arcade.envs.duel.scripts import KICK_RANGE
from pocket_arcade.train import self_play
from pocket_arcade.train.exploit import learn
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

TINY = {"worlds": 16, "rollout_steps": 8, "batch_size": 64, "layers": [16]}
SETTLED = TINY | {"settling": 1, "settles_after": 0}
NEW_MOVES = "".join(
    f'[moves.{name}]\ninput = "{keys}"\npose = "kick"\nstartup = 6\nactive = 2\nrecovery = 9\ndamage = 9\n'
    "box = [200, 900, 600, 900]\n"
    for name, keys in (("overhead", "6K"), ("flip", "28K"))
)


def trained(steps, features=None, **settings):
    plan = make_plan(Request("Duel-v0", "self-play", steps=steps, tuned=settings, features=features))
    learner = self_play.SelfPlayLearner(plan, torch.device("cpu"), 0)
    list(learn(learner))
    return learner


@pytest.mark.parametrize("extra", ["", NEW_MOVES])
def test_chance_finds_every_move_and_a_forced_wait_loses_none(tmp_path, extra):
    (tmp_path / "moves.toml").write_text(STANDARD_FILE.read_text() + extra)
    envs = gym.make_vec("Duel-v0", 64, frame_data=tmp_path / "moves.toml")
    game, features, rng, used = envs.game, SparseFeatures(envs.game), np.random.default_rng(0), set()
    observations, _ = envs.reset(seed=0)
    for _ in range(60):
        seen = features.encode(observations, observations, None)
        waiting = np.flatnonzero((seen.allowed.sum(axis=1) == 1) & ~envs.batch.ended())
        trials = take_worlds(envs.batch.state, waiting.repeat(36))
        game.step(trials, np.tile(np.arange(36), len(waiting)), np.ones(36 * len(waiting), bool))
        after = trials.fighters[:, :, :VISIBLE].reshape(len(waiting), 36, 2 * VISIBLE)
        assert (after == after[:, :1]).all()
        observations, *_ = envs.step(
            seen.actions((rng.random(seen.allowed.shape) + seen.allowed).argmax(axis=1))
        )
        used |= set(envs.batch.state.fighters[:, 0, ACTION].tolist())
    assert used == set(range(len(game.action_names)))


def test_the_network_reads_any_observation_in_the_space():
    game = gym.make("Duel-v0").unwrapped.game
    network, space = SparseFeatures(game).network([16]), game.observation_space
    network.layers = lambda bags: bags
    bags = network(
        np.random.default_rng(0).integers(space.low, space.high, (2000, *space.shape), endpoint=True)
    )
    lit = slice(bags.starts[-1])
    assert 0 <= bags.inputs[lit].min() <= bags.inputs[lit].max() < INPUTS
    assert 0 < bags.amounts[lit].min() <= bags.amounts[lit].max() <= 2


@pytest.mark.parametrize(("worlds", "past_share", "threads"), [(16, 0.5, 1), (7, 0.0, 2)])
def test_twins_play_one_round_from_both_sides_and_no_script_plays(worlds, past_share, threads):
    settings = {"worlds": worlds, "past_share": past_share, "threads": threads, "options.max_steps": 50}
    env = trained(worlds * 80, **TINY | settings, settling=0).env
    torch.set_num_threads(1)
    fighters, paired = env.state.fighters, env.twins != np.arange(worlds)
    assert paired.sum() == int(worlds * (1 - past_share)) // 2 * 2
    assert (fighters[paired] == fighters[env.twins[paired], ::-1]).all()
    assert (fighters[:, 1, ACTION] >= FIRST_MOVE).any()
    assert not env.state.script[:, 1:].any()


@pytest.mark.parametrize("features", [None, "raw"])
def test_exploiters_retire_in_turn_and_a_checkpoint_keeps_them_and_the_pool(features):
    settings = SETTLED | {"settling": 0.99, "pool_size": 2, "exploiters": 2, "exploiter_steps": 2}
    learner = trained(100_000, features, **settings)
    again = self_play.SelfPlayLearner(learner.plan, torch.device("cpu"), learner.steps)
    again.restore(saved := learner.checkpoint())
    torch.testing.assert_close(again.checkpoint(), saved, atol=0, rtol=0)
    assert saved["pool_filled"] == 2 < saved["retired_filled"]
    assert len(saved["pool"].unique(dim=0)) == len(saved["retired"].unique(dim=0)) == 2
    assert saved["exploiter_ages"].max() == 2 * saved["exploiter_ages"].min()
    assert "exploiter_1_optimizer.0.exp_avg" in saved


def test_the_agent_and_an_exploiter_meet_each_other_as_they_are_now():
    plan = make_plan(Request("Duel-v0", "self-play", steps=30_000, tuned=SETTLED | {"exploiters": 1}))
    learner, met = self_play.SelfPlayLearner(plan, torch.device("cpu"), 0), set()
    (exploiter,) = learner._exploiters._learners
    for _ in learn(learner):
        for opponents, other in ((learner.env.past, exploiter), (exploiter.env.game.opponent, learner)):
            bias = opponents.networks[0].layers.layers[-1].bias.tolist()
            assert (
                bias
                == other.network.get_parameter(
                    "layers.2.bias" if other is exploiter else "layers.1.bias"
                ).tolist()
            )
            met.add(tuple(bias))
    assert len(met) == 8 and learner.steps == exploiter.steps + 4 * 16 * 8


@pytest.mark.parametrize(
    ("length", "settles"), [({}, True), ({"steps": 10**7}, False), ({"minutes": 2}, False)]
)
def test_only_a_long_run_spends_steps_on_exploiters(length, settles):
    plan = make_plan(Request("Duel-v0", "self-play", tuned=TINY, **length))
    learner = self_play.SelfPlayLearner(plan, torch.device("cpu"), 0)
    learner.env.start()
    learner.progress = 0.17
    assert ("train/exploiter_wins" in learner.learn_round()) == settles
    assert "exploiter_ages" in learner.checkpoint()  # so that it can be resumed with any length


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_scattered_starts_are_legal_and_reach_the_corners(share):
    plan = make_plan(Request("Duel-v0", "self-play", tuned={"aids.scattered_starts": share}))
    env = TrainingEnv(plan, 1000, 0)
    env.start()
    game, body, fighters = env.game, env.game.rules.tables.body, env.state.fighters
    assert all(game.observation_space.contains(row) for row in env.state.observation)
    assert (-fighters[:, :, X].sum(axis=1) >= 2 * body.width).all() and fighters[:, :, HEALTH].all()
    assert (env.state.observation[:, SEEN + X] == -fighters[:, 1, X]).all()
    hurt, cornered = fighters[:, :, HEALTH] < body.health, fighters[:, :, X] == -body.wall
    assert hurt.any(axis=1).mean() == pytest.approx(share, abs=0.06)
    assert cornered.mean(axis=0) == pytest.approx([0.2 * share] * 2, abs=0.05)
    assert not env.shaping.bonus(env.state)[abs(fighters[:, :, X].sum(axis=1)) < KICK_RANGE].any()


@pytest.mark.slow
def test_self_play_finds_a_known_equilibrium_only_by_learning():
    code = "import sys; sys.path.append(sys.argv[1]); from duel_methods import METHODS, exploitability\n"
    code += "print(exploitability(METHODS['entropy 0.2'] | {'learning_rate': 0}))\n"
    code += (
        "print(*(exploitability(METHODS[name]) for name in ('entropy 0.2', '0.1 and settling throughout')))"
    )
    result = run_python("-c", code, ROOT / "benchmarks")
    assert result.returncode == 0, result.stderr
    still, *learned = map(float, result.stdout.split())
    assert still == pytest.approx(1 / 3, abs=0.03)  # what paper wins against even play
    assert max(learned) < 0.12


def test_exploit_reports_keeps_and_shows_its_best_exploiter(cli):
    Path("idle.py").write_text("def act(obs, info):\n    assert obs.shape == (143,)\n    return 0\n")
    tune = [word for name, value in TINY.items() for word in ("--tune", f"{name}={value}")]
    options = "--set", "max_steps=12", "--set", "observation=flat"
    result = cli("exploit", "idle.py:act", "--steps", 256, "--seeds", 2, "--rounds", 3, *tune, *options)
    assert (result.status, "lower bound" in result.out) == (0, True), result.err
    folder = Path("runs", "exploit-idle-py-act-1")
    stored = json.loads((folder / "exploit.json").read_text())
    assert (stored["agent"], stored["steps"], stored["draws"]) == ("idle.py:act", 256, 1.0)
    assert [[steps for steps, _ in curve] for curve in stored["curves"]] == [[0, 128, 256]] * 2
    assert Image.open(folder / "exploit.png").width > 500
    watch = shlex.split(result.err.rpartition("pocket-arcade ")[2].replace("\\", "/"))
    assert cli(*watch, "--seconds", 0.1, "--out", "exploit.gif").status == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nobody", "no agent 'nobody'"),
        ("person", "only in `play`"),
        ("rusher --seeds 0", "seeds"),
        ("rusher --rounds 0", "rounds"),
        ("rusher --steps 1.5", "whole number"),
        ("rusher --set opponent=zoner", "no option opponent"),
        ("rusher --set damage_reward=1", "wins alone"),
        ("rusher --tune gama=1", "gama"),
        ("rusher --out ..", "not empty"),
    ],
)
def test_exploit_refuses_bad_input_before_it_writes(cli, line, message):
    result = cli("exploit", *line.split())
    assert (result.status, message in result.err, Path("runs").exists()) == (2, True, False), result.err


@pytest.mark.slow
def test_an_exploiter_beats_a_script_only_by_learning():
    still = pa.exploit("zoner", 1, seeds=1, rounds=40, tune={"learning_rate": 0})
    learned = pa.exploit("zoner", 600_000, seeds=1, rounds=40)
    assert still.interval[1] < 0.5 < learned.interval[0]
    exact = binomtest(round(40 * learned.exploiter_wins), 40).proportion_ci()
    assert learned.interval == pytest.approx(tuple(exact))
