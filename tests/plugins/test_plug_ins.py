"""A game in another package works as ours do, and a broken one spoils nothing."""

import json
import re

import gymnasium as gym
import pygame
import pytest
from PIL import Image
from support import run_python, tuned

from pocket_arcade.envs.registry import listings, register_all
from pocket_arcade.session import Session

OPTIONAL_PARTS = ("view", "controls", "expert")
SPEC = "from pocket_arcade.plugin import *\nGAME = GameSpec(name={!r}, ids={{{}}}, env='', vector_env='', {})"
BROKEN = {
    "ZeroDivisionError": "1 / 0",
    "SystemExit": "raise SystemExit",
    "has no attribute 'GAME'": "",
    "expected a GameSpec": "GAME = 3",
    "already named puzzle": SPEC.format("puzzle", "", ""),
    "puzzle8-v0 is taken": SPEC.format("mine", "'Mine-v0': IdSpec(''), 'puzzle8-v0': IdSpec('')", ""),
    "needs a version": SPEC.format("mine", "'Mine': IdSpec('')", ""),
    "No module named 'absent'": SPEC.format("mine", "'Mine-v0': IdSpec('')", "data='absent'"),
}


def without(*parts):
    return [("__init__", f"    {part}=", f"    # {part}=") for part in parts]


@pytest.fixture
def corridor(site):
    site.add_corridor()
    register_all()


def test_it_is_listed_watched_and_scored(corridor, cli):
    assert re.search(r"^Corridor-v0 +expert, random +walk out", cli("list").out, re.MULTILINE)
    assert cli("watch", "corridor", "--seed", 0, "--out", "walk.gif").status == 0
    with Image.open("walk.gif") as animation:
        assert animation.n_frames > 16
    result = json.loads(cli("eval", "Corridor-v0", "--set", "length=30", "--json").out)
    assert (result["score"], result["success_rate"]) == (1, 1)
    assert result["mean_return"] == pytest.approx(-28, abs=0.5)  # it starts on a cell from 26 to 30


@pytest.mark.parametrize(("key", "move"), [(pygame.K_LEFT, -1), (pygame.K_h, -1), (pygame.K_q, 0)])
def test_it_is_played_with_keys_and_hints(corridor, key, move):
    env = gym.make("Corridor-v0").unwrapped
    session = Session(env, seed=0)
    start = env.batch.state.observation.item()
    session.handle(pygame.Event(pygame.KEYDOWN, key=key))
    session.frame()
    assert env.batch.state.observation.item() == start + move


@pytest.mark.parametrize("attribute", ["observation_space", "action_space"])
def test_an_attribute_that_a_game_forgot_is_named(site, cli, attribute):
    site.add_corridor(("env", f"self.{attribute} = ", "self.other = "))
    register_all()
    result = cli("eval", "Corridor-v0")
    assert result.status == 2
    assert f"the game Corridor must set {attribute}" in result.err


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "learns"), [({}, True), ({"learning_rate": 0}, False)])
def test_it_is_learned_in_200_000_steps(corridor, cli, settings, learns):
    result = cli("train", "Corridor-v0", "--steps", 200_000, "--json", *tuned(settings))
    assert (json.loads(result.out)["score"] >= 0.9) == learns


@pytest.mark.slow
def test_rules_alone_are_enough_to_check_train_and_score(site, cli):
    site.add_corridor(*without(*OPTIONAL_PARTS))
    register_all()
    assert cli("check", "Corridor-v0").status == 0
    trained = cli("train", "Corridor-v0", "--steps", 8192, "--out", "run", *tuned({"validations": 1}))
    assert trained.status == 0, trained.err
    assert json.loads(cli("eval", "Corridor-v0", "--agent", "run", "--json").out)["score"] is None
    assert cli("report", "run").status == 0


@pytest.mark.parametrize(
    ("part", "words"),
    [("view", "watch --out a.gif"), ("expert", "eval"), ("controls", "play")],
    ids=OPTIONAL_PARTS,
)
def test_a_missing_part_is_named(site, cli, monkeypatch, part, words):
    monkeypatch.setattr("pocket_arcade.playing.has_display", lambda: True)
    site.add_corridor(*without(part))
    register_all()
    result = cli(*words.split(), "Corridor-v0")
    assert result.status == 2
    assert f"the game corridor has no {part}" in result.err


@pytest.mark.parametrize("first", ["corridor", "pocket_arcade"])
@pytest.mark.parametrize("edits", [[], [("__init__", "register_game(CORRIDOR)", "")]], ids=["asks", "waits"])
def test_either_package_may_be_imported_first(site, first, edits):
    site.add_corridor(*edits)
    script = f"import {first}, sys; from pocket_arcade.envs.registry import known_id\n"
    script += "print(known_id('corridor'), 'numba' in sys.modules)"
    result = run_python("-c", script, env=site.variables)
    assert (result.stdout, result.stderr) == ("Corridor-v0 False\n", "")


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_plug_in_is_named_and_spoils_nothing(site, cli, fault):
    (site.folder / "broken.py").write_text(BROKEN[fault])
    site.declare("broken", "broken:GAME")
    site.add_corridor()
    ours, gymnasiums = set(listings()), set(gym.registry)
    with pytest.warns(UserWarning, match=rf"the plug-in broken \(broken:GAME\) is left out: .*{fault}"):
        register_all()
    assert set(listings()) - ours == set(gym.registry) - gymnasiums == {"Corridor-v0"}
    assert cli("list").status == 0


@pytest.mark.parametrize("target", ["catch:CATCH", "catch.spec:CATCH"])
@pytest.mark.parametrize(
    ("file", "found", "advice"),
    [
        ("catch/catch/__init__.py", "catch", ", which has no __init__.py. If that folder hides"),
        ("catch.py", "catch.py", "\n"),
    ],
    ids=["project folder", "script"],
)
def test_what_hides_a_plug_in_is_named(site, tmp_path, target, file, found, advice):
    site.declare("catch", target)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).touch()
    result = run_python("-c", "import pocket_arcade", env=site.variables, cwd=tmp_path)
    assert result.returncode == 0
    assert f"Python found catch at {tmp_path / found}{advice}" in result.stderr


def test_a_plug_in_whose_import_fails_is_located(site):
    (site.folder / "broken.py").write_text("1 / 0")
    site.declare("broken", "broken:GAME")
    with pytest.warns(UserWarning, match=re.escape(f"found broken at {site.folder / 'broken.py'}")):
        register_all()


@pytest.mark.parametrize("target", ["absent:GAME", "my-game:GAME", ":GAME"])
def test_a_plug_in_that_is_nowhere_spoils_nothing(site, target):
    site.declare("lost", target)
    site.add_corridor()
    with pytest.warns(UserWarning, match=rf"lost \({target}\) is left out: .*\)$"):
        register_all()
    assert "Corridor-v0" in listings()
