"""Copies of the files and folders that a game's options name, such as a move list or an opponent.

A run keeps each as `files/<digest of the content>/<name>`, so that it can be moved, and so that a later edit
of the original does not change its game.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pocket_arcade.agents.policies.users_code import names_code
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.files.writing import replacing

FILES_FOLDER = "files"
MAX_MEGABYTES, MAX_FILES = 1000, 100_000  # for one option
_CARD, _BEST = "card.json", "best.safetensors"
_DIGEST_LENGTH = 12
_REFERENCE = re.compile(rf"{FILES_FOLDER}/[0-9a-f]{{{_DIGEST_LENGTH}}}/(?!\.\.?$)[^/\\]+")


def named_paths(game: type[Game[Any]], options: Mapping[str, Any]) -> list[str]:
    """The texts among the options that name a file or a folder."""
    return [
        text
        for name, value in options.items()
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str) and game.is_path(name, text) and not names_code(text)
    ]


def with_paths(
    game: type[Game[Any]], options: Mapping[str, Any], change: Callable[[str], str]
) -> dict[str, Any]:
    """The options, with each text that names a file or a folder changed."""
    paths = {name: value for name, value in options.items() if named_paths(game, {name: value})}
    return {**options, **with_texts(paths, change)}


def with_texts(options: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """The options, with each text changed, also within a list."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(entry) for entry in value]
        return change(value) if isinstance(value, str) else value

    return {name: changed(value) for name, value in options.items()}


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def located(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Stored options, with each reference to a kept copy turned into its path within `folder`."""
    return with_texts(options, lambda text: str(folder / text) if is_reference(text) else text)


def _files_under(folder: Path) -> Iterator[Path]:
    """Leaves out hidden files, and the runs and sweeps that lie inside."""
    for parent, folders, names in os.walk(folder):
        if {"run.json", "sweep.json"} & set(names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _needed(source: Path) -> Iterator[Path]:
    """An agent plays with its card, one file of weights and its own kept files, whichever is named."""
    folder = source if source.is_dir() else source.parent
    weights = source if source.suffix == ".safetensors" else folder / _BEST
    if (folder / _CARD).exists() and source in (folder, folder / _CARD, weights):
        return chain([folder / _CARD, weights], _files_under(folder / FILES_FOLDER))
    return _files_under(source) if source.is_dir() else iter([source])


def _contents(source: Path) -> list[Path]:
    found = list(islice(_needed(source), MAX_FILES + 1))
    files = sorted(path for path in found if path.is_file())
    if not files:
        raise ValueError(f"{source} holds no ordinary file that a run could keep a copy of")
    if len(found) > MAX_FILES or sum(path.stat().st_size for path in files) > MAX_MEGABYTES * MEGABYTE:
        limit = f"{MAX_FILES:,} files and {MAX_MEGABYTES:,} MB"
        raise ValueError(f"a run keeps a copy of {source}, which is over the limit of {limit}")
    return files


def reference_to(source: Path) -> str:
    """Where a run keeps this content, relative to its folder."""
    source, digest = source.expanduser(), hashlib.sha256()
    for path in _contents(source):
        with path.open("rb") as file:
            digest.update(os.fsencode(Path(os.path.relpath(path, source)).as_posix()))
            digest.update(hashlib.file_digest(file, "sha256").digest())
    name = Path(os.path.abspath(source)).name  # noqa: PTH100 (a link keeps its own name and suffix)
    return f"{FILES_FOLDER}/{digest.hexdigest()[:_DIGEST_LENGTH]}/{name}"


def keep_copy(source: Path, copy: Path) -> None:
    """Files that are there already stay, so a copy that was cut short is completed."""
    source = source.expanduser()
    for path in _contents(source):
        target = Path(os.path.normpath(copy / os.path.relpath(path, source)))  # a card lies beside weights
        if not target.exists():
            with replacing(target) as draft:
                shutil.copyfile(path, draft)
