"""The package's shape, and the surface that later releases must keep."""

import re
from importlib import import_module

import pytest
from support import ROOT

from pocket_arcade.envs.registry import listings

GAMES = sorted({listing.spec.name for listing in listings().values()})
OWN = {game: game for game in GAMES} | {"duel": "duel|command"}  # it is built on the recogniser
# Names and flags may be added here, and never taken away.
PUBLIC_NAMES = {
    "agents": "Agent make_agent",
    "agents.match3": "Solution solve",
    "agents.puzzle": "Solution distance solve",
    "envs.balls": "World",
    "envs.command": "Recognizer",
    "plugin": "ArcadeEnv ArcadeVectorEnv Controls Expert Game GameSpec IdSpec Option View kernel pinned",
    "train": "make_sb3_env",
}
PUBLIC_FLAGS = {
    "list": "--json",
    "watch": "--agent --seed --episodes --seconds --out --set",
    "play": "--seed --set",
    "solve puzzle": "--file --goal --tables --agent --jobs --out --json",
    "solve match3": "--file --max-moves --diagonals --jobs --out --json",
    "balls": "--count --out",
    "train": "--algo --steps --minutes --seed --out --resume --set",
    "eval": "--agent --episodes --seed --set --json",
    "report": "",
    "sweep": "--address --set",
}


def files_with(pattern, *folders, named="*.py"):
    paths = [path for folder in folders for path in (ROOT / folder).rglob(named)]
    assert paths
    found = [path for path in paths if re.search(pattern, path.read_text(encoding="utf-8"), re.MULTILINE)]
    return [path.relative_to(ROOT).as_posix() for path in found]


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_the_same_files(game):
    for part in ("rules", "env", "view", "controls"):
        assert (ROOT / "envs" / game / f"{part}.py").exists()
    assert (ROOT / "agents" / game / "expert.py").exists()


@pytest.mark.parametrize(
    ("folder", "may_import"),
    [
        ("envs/core", r"envs\.(core|display|files|spec|registry)"),
        *((f"envs/{game}", rf"envs\.(core|display|files|spec|exports|{own})") for game, own in OWN.items()),
        ("agents", "envs|agents"),
        ("train", "envs|agents|train"),
    ],
)
def test_each_layer_imports_only_those_below_it(folder, may_import):
    assert not files_with(rf"^\s*(from|import) pocket_arcade\.(?!{may_import})", folder)


def test_rules_know_nothing_of_gymnasium_or_pygame():
    assert not files_with(r"^\s*(from|import) (gymnasium|pygame)", "envs", named="rules.py")


def test_one_decorator_compiles_every_kernel_with_exact_arithmetic_and_no_threads():
    assert files_with(r"\bn?jit\b", "envs", "agents", "train") == ["envs/core/compiler.py"]
    assert not files_with(r"fastmath\s*=|parallel\s*=", "envs/core")


@pytest.mark.parametrize("module", PUBLIC_NAMES)
def test_public_names_stay(module):
    package = import_module(f"pocket_arcade.{module}")
    assert set(PUBLIC_NAMES[module].split()) <= set(package.__all__) <= set(dir(package))
    assert all(hasattr(package, name) for name in package.__all__)


@pytest.mark.parametrize("command", PUBLIC_FLAGS)
def test_commands_and_their_flags_stay(cli, command):
    result = cli(*command.split(), "--help")
    assert result.status == 0
    assert set(PUBLIC_FLAGS[command].split()) <= set(re.findall(r"--[\w-]+", result.out))
