"""A stranger's run or data set runs no code that its options name, unless the user names it too."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import pytest
from support import RELEASED

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.agents.policies.catalog import shipped_agents

ID, OPPONENT = "Duel-v0", "rival.py:act"
MARK = Path("it ran")


@pytest.fixture(autouse=True)
def rival(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rival.py").write_text(f"open({str(MARK)!r}, 'w').close()\n\ndef act(obs, info):\n    return 0\n")


def run_against(opponent):
    folder = shutil.copytree(shipped_agents(ID)["self-play"], Path("run"))
    card = json.loads((folder / "card.json").read_text())
    card["options"]["opponent"] = opponent
    (folder / "card.json").write_text(json.dumps(card))
    return folder


@pytest.mark.parametrize("opponent", [OPPONENT, "rival:act", "model.zip", "files/0123456789ab/model.zip"])
def test_a_run_is_refused_where_its_options_would_be_used(cli, opponent):
    run = run_against(opponent)
    for command in (("eval", ID), ("watch", ID, "--out", "a.gif")):
        result = cli(*command, "--agent", run)
        assert (result.status, "would run code" in result.err) == (2, True)
    assert not MARK.exists()


def test_a_run_plays_without_its_opponent_or_with_one_that_the_user_names():
    run = run_against(OPPONENT)
    env = gym.make(ID, opponent=str(run))
    env.step(make_agent(run, env).act(*env.reset(seed=0)))
    pa.evaluate(run, ID, 1, opponent="rusher", max_steps=2)
    assert not MARK.exists()
    pa.evaluate(run, ID, 1, opponent=OPPONENT, max_steps=2)
    assert MARK.exists()


def test_a_data_set_holds_its_opponent_back(minari_root):
    minari = pytest.importorskip("minari")
    written = pa.dataset("random", ID, 1, opponent=OPPONENT, max_steps=2)
    MARK.unlink()
    with Path("rival.py").open("a") as file:
        file.write("# an edited file would run again\n")
    data = minari.load_dataset(written.dataset_id)
    with pytest.raises(ValueError, match=r"recover_environment\(opponent='rival.py:act'\)"):
        data.recover_environment()
    assert not MARK.exists()
    assert data.recover_environment(opponent=OPPONENT).unwrapped.game.opponent.name == OPPONENT


@pytest.mark.parametrize("place", ["plan", "variant"])
def test_a_sweep_is_not_resumed_with_stored_code(cli, place):
    path = shutil.copytree(RELEASED / "sweep", Path("sweep")) / "sweep.json"
    stored = json.loads(path.read_text())
    if place == "plan":
        stored["options"]["opponent"] = OPPONENT
    else:
        stored |= {"search": {"options.opponent": [OPPONENT]}, "variants": [{"options.opponent": OPPONENT}]}
    path.write_text(json.dumps(stored))
    assert "would run code" in cli("sweep", "Puzzle8-v0", "--out", "sweep", "--resume").err
