"""Keeps what the experts and solvers worked out for an evaluation's episodes, in the user's cache folder."""

import hashlib
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.users_code import names_code
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.writing import replacing


class _Unknowable(Exception):
    """The result depends on something that no key can stand for, such as a function or a run's folder."""


def _content(value: Any) -> Any:
    """An option as a key. A file counts by what it holds, since it may be edited."""
    if isinstance(value, str | os.PathLike):
        if names_code(value) or os.path.isdir(value):  # noqa: PTH112 (`Path` raises on long texts)
            raise _Unknowable
        is_file = os.path.isfile(value)  # noqa: PTH113
        return hashlib.sha256(Path(value).read_bytes()).hexdigest() if is_file else str(value)
    if isinstance(value, dict):
        return [[str(name), _content(entry)] for name, entry in value.items()]
    if isinstance(value, list | tuple):
        return list(map(_content, value))
    if isinstance(value, np.generic | np.ndarray):
        return _content(value.tolist())
    if isinstance(value, int | float | None):
        return value
    raise _Unknowable


def _sources(definition: Any) -> list[Path]:
    """The files of the package that defines something: an edit to any of them could change a result."""
    module = sys.modules[definition.__module__]
    if not getattr(module, "__file__", None):
        raise _Unknowable
    path = Path(inspect.getfile(module))
    return sorted([*path.parent.glob("*.py"), *path.parent.glob("*.json")]) if module.__package__ else [path]


def _path(game: Game[Any], part: str, env_id: str, options: dict[str, Any], seed: int) -> Path:
    key = json.dumps([version("pocket-arcade"), env_id, seed, _content(dict(sorted(options.items())))])
    digest = hashlib.sha256(key.encode())
    for source in (*_sources(type(game)), *_sources(game.spec.load(part)), *_sources(Game)):
        digest.update(source.read_bytes())
    return cache_folder() / "baselines" / f"{part}-{digest.hexdigest()[:32]}.json"


def cached(
    game: Game[Any],
    part: str,
    env_id: str,
    options: dict[str, Any],
    seed: int,
    episodes: Array,
    work_out: Callable[[Array], Array],
) -> Array:
    """A number for each of the numbered episodes. `work_out` gets those that are not in the cache yet."""
    try:
        path = _path(game, part, env_id, options, seed)
    except (_Unknowable, OSError):
        return work_out(episodes)
    known: dict[int, float] = {}
    with suppress(OSError, TypeError, ValueError):  # a damaged entry costs only the work
        known = {int(episode): float(value) for episode, value in json.loads(path.read_bytes())}
    if missing := [episode for episode in episodes.tolist() if episode not in known]:
        known.update(zip(missing, work_out(np.array(missing)).tolist(), strict=True))
        with suppress(OSError), replacing(path) as draft:
            draft.write_text(json.dumps(list(known.items())), encoding="utf-8")
    return np.array([known[episode] for episode in episodes.tolist()])
