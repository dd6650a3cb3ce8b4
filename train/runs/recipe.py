"""Recipes: TOML files of settings, with a table for each algorithm."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.reading import parse_toml, read_text
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.settings import read_float

RECIPE_FORMAT = Format("recipes")
RAW = "-raw"  # [ppo-raw] is read in place of [ppo] for training on a plain observation
ALGORITHM_TABLES = (*ALGORITHMS, *(algo + RAW for algo in ALGORITHMS))
TABLES = ("aids", "options")
MAX_DEPTH = 3  # as in ppo.aids.bonus


def own_recipe(env_id: str, table: str) -> dict[str, Any]:
    path = listings()[env_id].spec.data_path("recipes", f"{env_id}.toml")
    return _read(path, table, own=True) if path else {}


def overridden(recipe: dict[str, Any], table: str, file: str | None, tuned: dict[str, Any]) -> dict[str, Any]:
    """A recipe under a user's file, under single settings such as `{"aids.bonus": 0}`."""
    layers = [recipe, _read(file, table) if file else {}]
    for name, value in tuned.items():
        outer, dot, inner = name.partition(".")
        layers.append(_tidy({outer: {inner: value}} if dot else {name: value}))
    return _merged(layers)


def _read(path: str | Path, table: str, own: bool = False) -> dict[str, Any]:
    """Settings outside any algorithm's table hold for all of them."""
    text = read_text(path)
    with naming(path):
        parse_toml(text, hint="a setting reads learning_rate = 3e-4")  # for its refusals
        typed = _tidy(tomllib.loads(text, parse_float=read_float))
    shared = RECIPE_FORMAT.upgrade(typed, path, typed=True)
    tables = {name: shared.pop(name.replace("-", "_"), {}) for name in ALGORITHM_TABLES}
    with naming(path):
        if not isinstance(tables[table], dict):
            raise ValueError(f"{table} must be a table, as in [{table}]")
        if not shared and not tables[table] and any(tables.values()) and not own:
            present = ", ".join(name for name in tables if tables[name])
            advice = "choose with --algo and --features"
            raise ValueError(f"it has settings for {present}, but none for {table}; {advice}")
        return _merged([shared, tables[table]])


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts the place in front of a refusal."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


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
