"""Move lists, from a mapping or a TOML file."""

import os
import re
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from pocket_arcade.envs.command.buttons import USUAL_BUTTONS, Buttons
from pocket_arcade.envs.command.notation import Move, read_move
from pocket_arcade.envs.command.priority import refuse_unreachable
from pocket_arcade.envs.core.options import refuse_unknown, whole_number
from pocket_arcade.envs.files.formats import VERSION_KEY, Format
from pocket_arcade.envs.files.reading import parse_toml, read_text

MAX_MOVES, MAX_ROUTES, MAX_CHORD_WINDOW = 128, 512, 10
SETTINGS = {"buttons": USUAL_BUTTONS, "groups": None, "chord_window": 1}

MoveList: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]


class MoveSet(NamedTuple):
    """A move list, read and checked."""

    moves: tuple[Move, ...]  # one for each input, so a name comes again for each of its alternatives
    arcade: bool
    buttons: Buttons
    chord_window: int

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(move.name for move in self.moves))


def _is_move(entry: Any) -> bool:
    """Whether version 1 could read an entry as a move. It took a dash such as 66 as a number."""
    if isinstance(entry, Mapping):
        return "input" in (str(key).lower() for key in entry)
    return isinstance(entry, str) or (type(entry) is int and entry > MAX_CHORD_WINDOW)


def _gather_moves(entries: Mapping[str, Any]) -> dict[str, Any]:
    """Puts loose moves into a table. Version 1 had no settings, so a move may bear a setting's name."""
    settings = [key for key, entry in entries.items() if str(key).lower() in SETTINGS and not _is_move(entry)]
    moves = {key: entry for key, entry in entries.items() if key not in settings}
    return {"moves": moves, **{key: entries[key] for key in settings}}


def _with_moves_table(record: dict[str, Any]) -> dict[str, Any]:
    return record if "moves" in record else _gather_moves(record)


MOVE_LIST = Format("move lists", migrations=(_with_moves_table,))


def read_moves(source: MoveList, arcade: bool, locks: bool = False, **settings: Any) -> MoveSet:
    """`settings` that are not None replace the list's own. With `locks`, a move clears all inputs."""
    given = {name: value for name, value in settings.items() if value is not None}
    if isinstance(source, Mapping):
        nested = isinstance(source.get("moves"), Mapping) and not _is_move(source["moves"])
        record = _upgraded(source) if nested else _gather_moves(source)
        return _read_record(record, arcade, locks, given)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"moves must be a dict or the path of a TOML file, not {reprlib.repr(source)}")
    text = read_text(source)
    try:
        return parse_move_list(text, arcade, locks, **given)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def parse_move_list(text: str, arcade: bool, locks: bool = False, **settings: Any) -> MoveSet:
    document = parse_toml(text, hint='a move reads "hurricane kick" = "214K"')
    return _read_record(_upgraded(document), arcade, locks, settings)


def _upgraded(document: Mapping[str, Any]) -> dict[str, Any]:
    spellings = {"version": VERSION_KEY, "title": "title", "moves": "moves"}
    record = {spellings.get(str(key).lower(), key): value for key, value in document.items()}
    record.pop("title", None)
    return _with_moves_table(MOVE_LIST.upgrade(record, "the version line", typed=True))


def _read_record(record: dict[str, Any], arcade: bool, locks: bool, given: dict[str, Any]) -> MoveSet:
    entries = record.pop("moves")
    if stray := [key for key in record if str(key).lower() not in SETTINGS]:
        raise ValueError(
            f"{reprlib.repr(stray[0])} stands outside the [moves] table, and is none of {', '.join(SETTINGS)}"
        )
    if not isinstance(entries, Mapping):
        raise ValueError('moves must be one [moves] table, with lines such as hadouken = "236P"')
    if not 1 <= len(entries) <= MAX_MOVES:
        raise ValueError(f"a move list holds 1 to {MAX_MOVES} moves, not {len(entries):,}")
    settings: dict[str, Any] = SETTINGS | {key.lower(): value for key, value in record.items()} | given
    buttons = Buttons(settings["buttons"], settings["groups"])
    chord_window = whole_number("chord_window", settings["chord_window"], 0, MAX_CHORD_WINDOW)
    moves: list[Move] = []
    for name, entry in entries.items():
        try:
            moves += _read_entry(name, entry, arcade, buttons)
        except ValueError as error:
            misplaced = "; a setting stands above the [moves] line" * (str(name).lower() in SETTINGS)
            raise ValueError(f"move {reprlib.repr(name)}: {error}{misplaced}") from None
        if sum(len(move.routes) for move in moves) > MAX_ROUTES:
            raise ValueError(f"a move list holds at most {MAX_ROUTES} inputs, where a 360 or 720 counts as 8")
    refuse_unreachable(moves, arcade, interrupts=arcade or locks)
    return MoveSet(tuple(moves), arcade, buttons, chord_window)


def _read_entry(name: Any, entry: Any, arcade: bool, buttons: Buttons) -> list[Move]:
    if not isinstance(name, str) or not name.strip() or re.search(r"[\x00-\x1f]", name):
        raise ValueError("its name must be a line of text")
    given = entry if isinstance(entry, Mapping) else {"input": entry}
    settings = {str(key).lower(): value for key, value in given.items()}
    refuse_unknown("key", settings, ("input", "windows", "charge"))
    if len(settings) < len(given):
        raise ValueError("a key comes twice")
    written = settings.pop("input", [])
    notations = written if isinstance(written, list | tuple) else [written]
    if not notations:
        raise ValueError('it has no input, as in input = "236P"')
    if len(notations) > MAX_ROUTES:
        raise ValueError(f"it has over {MAX_ROUTES} inputs")
    if (
        str(name).lower() == "buttons"
        and len(notations) > 1
        and all(str(text).isalpha() for text in notations)
    ):
        raise ValueError("these look like the names of buttons")
    texts = [str(notation) if type(notation) is int else notation for notation in notations]
    moves = [move for text in texts for move in read_move(name, text, arcade, buttons, **settings)]
    if settings.get("charge") is not None and not any(move.charge for move in moves):
        raise ValueError(f'charge is set, but {texts[0]!r} does not start with a charge such as "[4]"')
    return list(dict.fromkeys(moves))
