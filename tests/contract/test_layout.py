"""The package's shape."""

import re
from graphlib import TopologicalSorter
from importlib import import_module

import pytest
from imports import PACKAGE, import_graph, imported_names
from support import ROOT

from pocket_arcade.envs.registry import OUR_GAMES

GAMES = sorted(spec.name for spec in OUR_GAMES)
OWN = {game: game for game in GAMES} | {
    "duel": "duel|command",  # it is built on the recogniser
    "levels": r"levels|match3\.text",  # a swap is written in the same way
}
SHARED = "core|jit|display|files|spec|text|tasks|notation|prompts|replies|waiting"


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
        ("envs/core", r"envs\.(core|jit|display|files|spec|registry)"),
        ("envs/jit", r"envs\.(jit|files|waiting|core\.state)"),
        *((f"envs/{game}", rf"envs(\.| import )({SHARED}|{own})") for game, own in OWN.items()),
        ("envs/display", r"envs\.(core|jit|display|files|waiting)"),
        ("envs/files", r"envs\.files"),
        ("agents", "envs|agents"),
        ("evaluation", "envs|agents|evaluation"),
        ("train", "envs|agents|evaluation|train"),
    ],
)
def test_each_layer_imports_only_those_below_it(folder, may_import):
    assert not files_with(rf"^\s*(from|import) pocket_arcade\.(?!{may_import})", folder)


def test_no_import_circle():
    graph = import_graph()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


def test_shared_code_names_no_game():
    names = rf"(?i:puzzle|match-?3|\bballs?\b|dodge|command ?input|duel)|(envs|agents)\.({'|'.join(GAMES)})\b"
    found = files_with(names, "envs/core", "envs/display", "agents", "evaluation", "train")
    shared = [path for path in found if path.split("/")[1] not in (*GAMES, "difficulty")]  # it rates levels
    assert shared == ["evaluation/tasks/for_inspect.py", "train/value.py"]  # each for a default


@pytest.mark.parametrize("spec", OUR_GAMES, ids=lambda spec: spec.name)
def test_every_part_of_a_game_loads_and_none_is_another_games(spec):
    references = re.findall(rf"{PACKAGE}[\w.]*(?::\w+)?", repr(spec))
    homes = [re.match(rf"{PACKAGE}\.\w+\.(\w+)", reference)[1] for reference in references]
    assert set(homes) & set(GAMES) == {spec.name}
    assert all(map(spec.resolve, references))


def test_examples_import_public_names_alone():
    names = {name for path in (ROOT / "examples").rglob("*.py") for name in imported_names(path)}
    ours = [name.rpartition(".") for name in names if name.startswith(f"{PACKAGE}.")]
    assert ours
    assert all(name in import_module(module).__all__ for module, _, name in ours)


def test_the_internals_of_numba_stay_in_jit_and_those_of_ray_unused():
    users = files_with(r"^\s*(from|import) (numba|llvmlite)", "envs", "agents", "evaluation", "train", "app")
    assert {path.rpartition("/")[0] for path in users} == {"envs/jit"}
    assert not files_with(r"\bray\.(\w+\.)*_|unittest", "train", "app")


def test_rules_know_nothing_of_gymnasium_or_pygame():
    assert not files_with(r"^\s*(from|import) (gymnasium|pygame)", "envs", named="rules.py")


def test_one_decorator_compiles_every_kernel_with_exact_arithmetic_and_no_threads():
    found = files_with(r"(?<!envs\.)\bn?jit\b|Dispatcher\)", "envs", "agents", "evaluation", "train")
    assert sorted(found) == ["envs/jit/compiler.py", "envs/jit/shortcuts.py"]
    assert not files_with(r"fastmath\s*=|parallel\s*=", "envs/jit")
