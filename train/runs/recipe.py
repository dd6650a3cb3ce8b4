"""Recipes: TOML files of settings, with a table for each algorithm."""

from pathlib import Path
from typing import Any

from pocket_arcade.agents.stored import FORMAT_VERSION, check_version
from pocket_arcade.envs.files.reading import parse_toml, read_text
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.algorithms import ALGORITHMS

TABLES = ("aids", "options")
MAX_DEPTH = 3  # as in ppo.aids.bonus


def own_recipe(env_id: str, algo: str) -> dict[str, Any]:
    path = listings()[env_id].spec.data_path("recipes", f"{env_id}.toml")
    return _read(path, algo, own=True) if path else {}


def overridden(recipe: dict[str, Any], algo: str, file: str | None, tuned: dict[str, Any]) -> dict[str, Any]:
    """A recipe under a user's file, under single settings such as `{"aids.bonus": 0}`."""
    layers = [recipe, _read(file, algo) if file else {}]
    for name, value in tuned.items():
        table, dot, inner = name.partition(".")
        layers.append(_tidy({table: {inner: value}} if dot else {name: value}))
    return _merged(layers)


def _read(path: str | Path, algo: str, own: bool = False) -> dict[str, Any]:
    """Settings outside any algorithm's table hold for all of them."""
    text = read_text(path)
    try:
        shared = _tidy(parse_toml(text, hint="a setting reads learning_rate = 3e-4"))
        version = shared.pop("format_version", FORMAT_VERSION)
        tables = {name: shared.pop(name.replace("-", "_"), {}) for name in ALGORITHMS}
        if not isinstance(tables[algo], dict):
            raise ValueError(f"{algo} must be a table, as in [{algo}]")
        if not shared and not tables[algo] and any(tables.values()) and not own:
            present = ", ".join(name for name in tables if tables[name])
            raise ValueError(f"it has settings for {present}, but none for {algo}; choose with --algo")
        recipe = _merged([shared, tables[algo]])
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    check_version(version, path)
    return recipe


def _tidy(table: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Names in any letter case, with hyphens, spaces or underscores."""
    tidied = {}
    for name, value in table.items():
        key = name.strip().lower().replace("-", "_").replace(" ", "_")
        if key in tidied:
            raise ValueError(f"{key} is given twice")
        tidied[key] = _tidy(value, depth + 1) if isinstance(value, dict) and depth < MAX_DEPTH else value
    return tidied


def _merged(layers: list[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {name: {} for name in TABLES}
    for layer in layers:
        for name, value in layer.items():
            if name in TABLES and not isinstance(value, dict):
                raise ValueError(f"{name} must be a table, as in [{name}]")
            merged[name] = merged[name] | value if name in TABLES else value
    return merged
