"""A game in one file works with every command, and nothing stored makes that file run."""

import json
import pickle
import re
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pygame
import pytest
from support import ROOT, blocks, run_python, tuned

from pocket_arcade.contract.checks import Setup
from pocket_arcade.contract.running import run_checks
from pocket_arcade.envs import registry
from pocket_arcade.envs.registry import known_id, load_id
from pocket_arcade.session import Session

EXAMPLE = (ROOT / "examples" / "corridor.py").read_text(encoding="utf-8")
BARE = EXAMPLE.replace(", expert=CorridorExpert, view=CorridorView", "")
TINY = tuned({"worlds": 32, "rollout_steps": 8, "validations": 1, "evaluation_episodes": 4})


@pytest.fixture
def file(site):
    (path := site.folder / "corridor.py").write_text(EXAMPLE, encoding="utf-8")
    return path


def test_it_is_listed_watched_and_scored(file, cli):
    assert re.search(r"^Corridor-v0 +expert, random +Walk out", cli("--game", file, "list").out, re.MULTILINE)
    assert cli("watch", file, "--seed", 0, "--out", "walk.gif").status == 0
    result = json.loads(cli("eval", f"{file}:corridor", "--set", "length=30", "--json").out)
    assert (result["id"], result["score"]) == ("Corridor-v0", 1)
    assert result["mean_return"] == pytest.approx(-28, abs=0.5)  # it starts on a cell from 26 to 30


def test_the_defaults_keep_the_contract(file, monkeypatch):
    file.write_text(BARE)
    monkeypatch.setattr("pocket_arcade.contract.libraries.require_alike_in", lambda *_: None)  # it is slow
    results = list(run_checks(Setup(load_id(str(file)))))
    assert [result for result in results if result.status == "failed"] == []
    assert [result.status for result in results if result.check.subject == "Rendering"] == ["passed"] * 4


@pytest.mark.parametrize(("key", "move"), [(pygame.K_LEFT, -1), (pygame.K_h, -1), (pygame.K_q, 0)])
def test_it_is_played_with_the_arrows_and_hints(file, key, move):
    session = Session(env := gym.make(load_id(str(file))), seed=0)
    start = env.batch.state.observation.item()
    session.handle(pygame.Event(pygame.KEYDOWN, key=key))
    session.frame()
    assert env.batch.state.observation.item() == start + move
    assert session.controls.legend == ("Left: left", "Right: right")


def test_a_state_fits_only_the_same_options(file):
    env = gym.make(load_id(str(file)), max_steps=9)
    env.reset(seed=0)
    gym.make("Corridor-v0", length=20, max_steps=9).set_state(env.get_state())
    with pytest.raises(ValueError, match="same options"):
        gym.make("Corridor-v0", length=10, max_steps=9).set_state(env.get_state())


@pytest.mark.parametrize("name", ["random.py", "my game.v2.PY", "torch.py"])
def test_a_file_of_any_name_hides_no_module(file, name):
    before = sys.modules.get(Path(name).stem)
    env = gym.make(load_id(f"{file.rename(file.with_name(name))}:Corridor-v0"))
    assert type(pickle.loads(pickle.dumps(env))) is type(env)
    assert sys.modules.get(Path(name).stem) is before


@pytest.mark.parametrize("path", [r"C:\my games\corridor.py", "C:/games/corridor.py", r"\\pc\a\corridor.py"])
@pytest.mark.parametrize("ending", ["", ":Puzzle8-v0"])
def test_a_windows_path_keeps_its_drive(monkeypatch, path, ending):
    loaded = []
    monkeypatch.setattr(registry, "load_games", lambda file: loaded.append(file) or ["Puzzle8-v0"])
    assert (load_id(path + ending), loaded) == ("Puzzle8-v0", [Path(path)])


def test_an_edit_is_seen_and_mistakes_are_named(file, cli):
    assert gym.make(load_id(str(file))).max_steps == 100
    file.write_text(EXAMPLE.replace("5 * length", "6 * length"))
    assert gym.make(load_id(str(file))).max_steps == 120
    assert "Corridor-v0" in cli("eval", f"{file}:Hall-v0").err
    assert "there is no file" in cli("eval", "absent.py:Corridor-v0").err
    file.with_name("empty.py").touch()
    assert "registers none" in cli("eval", file.with_name("empty.py")).err
    assert "already named corridor" in cli("eval", shutil.copy(file, file.with_name("twin.py"))).err


@pytest.mark.parametrize("stored", ["card.json", "run.json"])
def test_a_strangers_run_runs_no_code(site, cli, stored):
    run = shutil.copytree(ROOT / "tests" / "release" / "0.1.0" / "runs" / "puzzle-ppo", Path("run"))
    (run / "trap.py").write_text("open('sprung', 'w')")
    record = json.loads((run / stored).read_text())
    (run / stored).write_text(json.dumps(record | {"id": "run/trap.py:Puzzle8-v0"}))
    command = "eval --agent run" if stored == "card.json" else "train --out run --resume"
    result = cli(*command.split(), "Puzzle8-v0")
    assert (result.status, "trap.py" in result.err, Path("sprung").exists()) == (2, True, False)
    with pytest.raises(ValueError, match="unknown id"):
        known_id("run/trap.py:Puzzle8-v0")


@pytest.mark.slow
def test_new_processes_check_train_resume_and_sweep_it(file, tmp_path):
    def run(*words):
        result = run_python("-m", "pocket_arcade", *words, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    named = f"{file}:Corridor-v0"
    assert "skipped" not in run("check", named)
    run("train", named, "--steps", 256, "--out", "run", *TINY)
    assert (
        json.loads(run("train", named, "--steps", 512, "--out", "run", "--resume", "--json"))["steps"] == 512
    )
    trial = run("sweep", named, "--steps", 256, "--seeds", 1, "--json", *TINY)
    assert json.loads(trial)["error"] is None


@pytest.mark.slow
def test_a_node_with_no_shared_files_gets_the_game(file, cli):
    assert cli("train", file, "--steps", 256, "--out", "run", *TINY).status == 0
    task = {"run.json": Path("run/run.json").read_bytes()}, "cpu", {file.name: file.read_bytes()}
    file.unlink()
    script = "from pocket_arcade.train.jobs.cluster import _run_task\n"
    script += "from pocket_arcade.train.sweep.trial import run_trial\n"
    script += f"print(list(_run_task('trial', run_trial, *{task!r}))[-1][0].status)"
    result = run_python("-c", script, env={registry.FILES_VARIABLE: ""})
    assert result.stdout == "finished\n", result.stderr


@pytest.mark.slow
def test_a_package_may_name_the_module(file, site):
    site.declare("corridor", "corridor")
    for first in ("corridor", "pocket_arcade"):
        script = f"import {first}, gymnasium; print(gymnasium.make('Corridor-v0').max_steps)"
        result = run_python("-c", script, env=site.variables)
        assert (result.stdout, result.stderr) == ("100\n", "")


def test_the_guide_quotes_the_example_as_it_is():
    quotes = blocks(ROOT / "docs" / "adding-a-game.md", "py")
    assert len(quotes) > 3
    assert [quote for quote in quotes if quote not in EXAMPLE] == []
