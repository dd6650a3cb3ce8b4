"""Move lists, from a mapping or a TOML file."""

import os
import re
import reprlib
from collections.abc import Mapping
from typing import Any, TypeAlias

from pocket_arcade.envs.command.notation import Move, read_move
from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.files.reading import parse_toml, read_text

FORMAT_VERSION = 1
MAX_MOVES = 64
RESERVED_KEYS = ("version", "title", "moves")

MoveList: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]


def read_moves(source: MoveList, arcade: bool) -> tuple[Move, ...]:
    if isinstance(source, Mapping):
        return _read_entries(source, arcade)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"moves must be a dict or the path of a TOML file, not {reprlib.repr(source)}")
    text = read_text(source)
    try:
        return parse_move_list(text, arcade)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def parse_move_list(text: str, arcade: bool) -> tuple[Move, ...]:
    document = parse_toml(text, hint='a move reads "hurricane kick" = "214K"')
    reserved = {key.lower(): document.pop(key) for key in list(document) if key.lower() in RESERVED_KEYS}
    version = reserved.get("version", FORMAT_VERSION)
    if str(version) != str(FORMAT_VERSION):
        raise ValueError(
            f"this release reads move lists of version {FORMAT_VERSION}, not {reprlib.repr(version)}"
        )
    if "moves" not in reserved:
        return _read_entries(document, arcade)
    if document:
        raise ValueError(f"{reprlib.repr(next(iter(document)))} stands outside the [moves] table")
    if not isinstance(reserved["moves"], dict):
        raise ValueError('moves must be one [moves] table, with lines such as hadouken = "236P"')
    return _read_entries(reserved["moves"], arcade)


def _read_entries(entries: Mapping[str, Any], arcade: bool) -> tuple[Move, ...]:
    if not 1 <= len(entries) <= MAX_MOVES:
        raise ValueError(f"a move list holds 1 to {MAX_MOVES} moves, not {len(entries):,}")
    moves = []
    for name, entry in entries.items():
        try:
            moves.append(_read_entry(name, entry, arcade))
        except ValueError as error:
            raise ValueError(f"move {reprlib.repr(name)}: {error}") from None
    return tuple(moves)


def _read_entry(name: Any, entry: Any, arcade: bool) -> Move:
    if not isinstance(name, str) or not name.strip() or re.search(r"[\x00-\x1f]", name):
        raise ValueError("its name must be a line of text")
    given = entry if isinstance(entry, Mapping) else {"input": entry}
    settings = {str(key).lower(): value for key, value in given.items()}
    refuse_unknown("key", settings, ("input", "windows", "charge"))
    if len(settings) < len(given):
        raise ValueError("a key comes twice")
    if "input" not in settings:
        raise ValueError('it has no input, as in input = "236P"')
    notation = settings.pop("input")
    return read_move(name, str(notation) if type(notation) is int else notation, arcade, **settings)
