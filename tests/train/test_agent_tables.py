"""The generated tables of docs/agents.md, and the warning that `train` takes from the recorded trials."""

import importlib
import shutil

import pytest
from support import ROOT

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.runs import trials
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.trials import Trial

REMEDY = "run python tools/agent_tables.py"
LEARNED, UNCLEAR = (Trial(15.0, 1000, 100, mean, -200.0, 5.0) for mean in (-190.0, -196.0))


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module


def test_the_page_has_the_stored_figures(script, tmp_path):
    tables = script("agent_tables")
    for page, blocks in tables.blocks().items():
        copy = shutil.copy(page, tmp_path / page.name)
        tables.fill(copy, blocks)
        assert copy.read_text(encoding="utf-8") == page.read_text(encoding="utf-8"), REMEDY


@pytest.mark.slow
def test_random_play_and_the_heuristics_still_play_as_recorded(script):
    tables = script("agent_tables")
    stored = tables.read_baselines()
    for env_id in tables.IDS:
        recorded = {agent: figures["first_returns"] for agent, figures in stored.get(env_id, {}).items()}
        played = {agent: tables.first_returns(env_id, agent) for agent in tables.baseline_names(env_id)}
        assert played == recorded, f"{env_id}: {REMEDY}"


@pytest.mark.parametrize(
    ("recorded", "features", "warns"),
    [
        ({"dqn": UNCLEAR}, None, True),
        ({"dqn": LEARNED}, None, False),
        ({"ppo": UNCLEAR}, None, False),
        ({"dqn": UNCLEAR}, "raw", False),
        ({"dqn": LEARNED, "dqn-raw": UNCLEAR}, "raw", True),
    ],
)
def test_only_a_pair_that_did_not_learn_has_a_warning(monkeypatch, recorded, features, warns):
    monkeypatch.setattr(trials, "recorded_trials", lambda env_id: recorded)
    assert bool(trials.poor_prospects(make_plan(Request("Puzzle8-v0", "dqn", features=features)))) == warns


def test_train_warns_before_it_starts(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(trials, "recorded_trials", lambda env_id: {"ppo-raw": UNCLEAR})
    brief = ("worlds=4", "validations=1", "validation_episodes=1", "evaluation_episodes=2")
    tuned = [word for setting in brief for word in ("--tune", setting)]
    result = cli(
        "train", "Puzzle8-v0", "--steps", 32, "--set", "max_steps=3", *tuned, "--out", tmp_path / "run"
    )
    assert result.status == 0
    assert result.err.index("ppo-raw is not known to learn Puzzle8-v0") < result.err.index("100%")


@pytest.mark.parametrize("env_id", [env_id for spec in OUR_GAMES for env_id in spec.ids])
def test_every_pair_that_train_accepts_has_a_trial_or_a_shipped_agent(script, env_id):
    accepted = {algo for algo in ALGORITHMS if script("recipe_trials").plan_for(env_id, algo)}
    missing = accepted - {*trials.recorded_trials(env_id), *shipped_agents(env_id)}
    assert not missing, f"run python tools/recipe_trials.py {env_id}"
