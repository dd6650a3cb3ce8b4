"""Programs that were written against release 0.2.0 keep working. Nothing under `0.2.0/` is ever edited."""

import inspect
import json
import re
import runpy
import sys
from pkgutil import resolve_name

import gymnasium as gym
import pytest
from support import PAGES, RELEASED, ROOT, blocks, run_example, run_python

from pocket_arcade.envs.jit.kernel import uncompiled

LATEST = ROOT / "tests" / "release" / "0.2.0"
SURFACE = json.loads((LATEST / "surface.json").read_text(encoding="utf-8"))
MANUAL = dict(
    re.findall(r"^## (\S+)\n\n```python\n(.*?)^```", (LATEST / "manual.md").read_text("utf-8"), re.M | re.S)
)
TODAYS = {code for page in PAGES for code in blocks(page, "python")}  # test_docs.py runs these
SLOW = r"\.learn\(|IPython|pa\.(benchmark|dataset|tournament|record)\("
SCRIPTS = ["ppo", "dqn", "recurrent_ppo", "sac", "imitation", "value", "self_play"]
EVAL_KEYS = """id agent episodes seed mean_return mean_length success_rate ci95 score random_return
    expert_return expert_episodes play memory excess_moves"""
JSON_KEYS = {
    "list": "id summary agents",
    "solve puzzle 123456708": "moves length optimal nodes seconds",
    "solve match3 RDBGGRBBGDBHGHHGLHGLLRRGLGLBGR --max-moves 3": "path combos tiles seconds",
    "eval Puzzle8-v0 --agent random --episodes 2": EVAL_KEYS,
}


def test_the_whole_manual_is_here():
    assert len(MANUAL) == 46


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(name, marks=[pytest.mark.slow] * bool(re.search(SLOW, code)))
        for name, code in MANUAL.items()
        if code not in TODAYS
    ],
)
def test_the_released_manual_runs_unedited(block, tmp_path, monkeypatch):
    assert run_example(MANUAL[block], tmp_path, monkeypatch)


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_commands_keep_their_flags(cli, command):
    result = cli(*command.split(), "--help")
    assert result.status == 0
    assert set(SURFACE["flags"][command].split()) <= set(re.findall(r"--[\w-]+", result.out))


@pytest.mark.parametrize("command", JSON_KEYS)
def test_commands_keep_their_json_keys(cli, command):
    result = cli(*command.split(), "--json")
    assert result.status == 0, result.err
    assert set(JSON_KEYS[command].split()) <= json.loads(result.out.splitlines()[0]).keys()


def test_a_refused_board_keeps_its_json_key_and_exit_status(cli):
    result = cli("solve", "puzzle", "--file", "-", "--json", stdin="123456708\n213456780\n")
    assert result.status == 2
    assert "unsolvable" in json.loads(result.out.splitlines()[1])["error"]


@pytest.mark.parametrize("reference", SURFACE["names"])
def test_public_names_take_the_released_arguments(reference):
    """In `surface.json`, `name=` has a default and `name:` is given by keyword alone."""
    module, _, name = reference.partition(":")
    assert name.partition(".")[0] in resolve_name(module).__all__
    if SURFACE["names"][reference] is None and "." not in name:  # a type, or a decorator
        return
    if SURFACE["names"][reference] is None:  # an attribute
        owner, attribute = reference.rsplit(".", 1)
        owner = resolve_name(owner)
        assert hasattr(owner, attribute) or attribute in inspect.signature(owner).parameters
        return
    words = [word for word in SURFACE["names"][reference].split() if not word.startswith("**")]
    signature, itself = inspect.signature(uncompiled(resolve_name(reference))), ["self"] * ("." in name)
    in_order = [word.rstrip("=") for word in words if ":" not in word]
    bound = signature.bind_partial(*itself, *in_order)
    assert all(parameter == value for parameter, value in bound.arguments.items())
    signature.bind(*itself, **{word.rstrip(":="): 0 for word in words})
    signature.bind(*itself, **{word.rstrip(":"): 0 for word in words if not word.endswith("=")})


@pytest.mark.parametrize("env_id", SURFACE["ids"])
def test_ids_keep_their_entry_points_options_spaces_and_info(env_id):
    released, env = SURFACE["ids"][env_id], gym.make(env_id)
    space, (observation, info) = env.observation_space, env.reset(seed=0)
    assert [list(space.shape), str(space.dtype)] == released["observation"]
    assert env.action_space.n == released["actions"] == len(env.action_masks())
    assert set(released["info"]) <= info.keys()

    single = resolve_name(released["entry_point"])(**released["options"])
    batch = resolve_name(released["vector_entry_point"])(num_envs=2, **released["options"])
    assert single.reset(seed=0)[0].tolist() == batch.reset(seed=0)[0][0].tolist() == observation.tolist()
    assert single.game.max_steps == env.unwrapped.game.max_steps


@pytest.mark.parametrize("script", SCRIPTS)
def test_each_trainer_is_a_script_for_its_own_algorithm(script, monkeypatch):
    calls = []
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    monkeypatch.setattr(sys, "argv", [f"{script}.py", "Puzzle8-v0", "--steps", "7"])
    monkeypatch.setattr("pocket_arcade.cli.train_command.command.callback", lambda **f: calls.append(f))
    with pytest.raises(SystemExit):
        runpy.run_path(str(ROOT / "train" / f"{script}.py"), run_name="__main__")
    assert [(call["algo"], call["steps"]) for call in calls] == [(script.replace("_", "-"), 7)]


@pytest.mark.slow
def test_a_script_trains_from_the_released_manuals_recipe(tmp_path):
    flags = "--steps 512 --tune validations=1 --tune validation_episodes=2 --tune evaluation_episodes=2"
    flags += " --tune aids.manhattan_bonus=0 --out first --json"
    script, recipe = ROOT / "train" / "ppo.py", RELEASED / "recipe.toml"
    result = run_python(script, "Puzzle8-v0", "--recipe", recipe, *flags.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert {*EVAL_KEYS.split(), "steps", "seconds", "cpu_seconds"} <= json.loads(result.stdout).keys()
    card = json.loads((tmp_path / "first" / "card.json").read_text())
    assert (card["layers"], card["options"]) == ([256, 128], {"rows": 2})
