"""Every game: ours, those of other packages, and those in users' files."""

import os
import re
import sys
import warnings
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import parse_env_id

from pocket_arcade.envs.balls.spec import BALLS
from pocket_arcade.envs.command.spec import COMMAND
from pocket_arcade.envs.duel.spec import DUEL
from pocket_arcade.envs.levels.spec import LEVELS
from pocket_arcade.envs.match3.spec import MATCH3
from pocket_arcade.envs.puzzle.spec import PUZZLE
from pocket_arcade.envs.spec import GameSpec, Part
from pocket_arcade.envs.user_modules import file_of, import_file

OUR_GAMES = (BALLS, COMMAND, DUEL, MATCH3, LEVELS, PUZZLE)
ENTRY_POINT_GROUP = "pocket_arcade.games"
FILES_VARIABLE = "POCKET_ARCADE_GAMES"  # the files of games, which worker processes inherit
_ID_IN_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<id>[^:]*))?", re.IGNORECASE)


class Listing(NamedTuple):
    spec: GameSpec
    summary: str
    options: dict[str, Any]


_games: dict[str, GameSpec] = {}
_listings: dict[str, Listing] = {}
_half_imported: list[EntryPoint] = []  # plug-ins whose own import was what imported us


def listings() -> dict[str, Listing]:
    """Every id, a plug-in's too."""
    while _half_imported:
        _register_plug_in(_half_imported.pop(0))
    return _listings


def known_id(name: str) -> str:
    """The id that `name` spells, in any letter case, with or without its version. It runs no code."""
    wanted = name.removeprefix("pocket_arcade:").lower()
    for env_id in reversed(listings()):
        if wanted in (env_id.lower(), env_id.lower().rpartition("-v")[0]):
            return env_id
    advice = "For a game in a file, write FILE.py:ID, or `pocket-arcade --game FILE.py COMMAND`"
    raise ValueError(f"unknown id {name!r}; the ids are {', '.join(_listings)}. {advice}")


def load_id(name: str) -> str:
    """As `known_id`, but it runs the file of FILE.py:ID. Give it what a user typed, and nothing stored."""
    if not (parts := _ID_IN_FILE.fullmatch(name)):
        return known_id(name)
    ids = load_games(Path(parts["file"]))
    if parts["id"]:
        return known_id(parts["id"])
    if len(ids) != 1:
        raise ValueError(
            f"say which game, as in {parts['file']}:ID; the file registers {', '.join(ids) or 'none'}"
        )
    return ids[0]


def load_games(file: Path) -> list[str]:
    """Runs a file, here and in the processes that start from now on. Returns the ids of its games."""
    path = file_of(import_file(file))
    os.environ[FILES_VARIABLE] = os.pathsep.join(dict.fromkeys(map(str, [*game_files(), path])))
    return [env_id for env_id, listing in listings().items() if _home(listing.spec) == path]


def game_files() -> list[Path]:
    return [Path(file) for file in os.environ.get(FILES_VARIABLE, "").split(os.pathsep) if file]


def _entry_point(part: Part) -> str:
    """Gymnasium can store a spec only if it names its classes."""
    return part if isinstance(part, str) else f"{part.__module__}:{part.__qualname__}"


def _home(spec: GameSpec) -> Path | str:
    module = _entry_point(spec.env).partition(":")[0]
    return file_of(sys.modules.get(module)) or module


def spec_of(game_name: str) -> GameSpec:
    """A game that was never registered has no ids and no parts."""
    listings()  # some plug-ins may still be waiting
    return _games.get(game_name) or GameSpec(name=game_name, ids={}, env="", vector_env="")


def register_game(spec: GameSpec) -> None:
    """Adds a game's ids to Gymnasium and to Pocket Arcade. A file or notebook cell may do so again."""
    if not isinstance(spec, GameSpec):
        raise ValueError(f"expected a GameSpec, not {spec!r}")
    if _games.get(spec.name) == spec:
        return
    earlier = _games.get(spec.name)
    if earlier is not None and _home(earlier) != _home(spec):
        raise ValueError(f"another game is already named {spec.name}; give yours another `name`")
    replaced = list(earlier.ids) if earlier else []
    added = {env_id: Listing(spec, entry.summary, dict(entry.options)) for env_id, entry in spec.ids.items()}
    for env_id in added:
        if parse_env_id(env_id)[2] is None:
            raise ValueError(f"the id {env_id} needs a version, as in {env_id}-v0")
        if env_id.lower() in map(str.lower, gym.registry.keys() - replaced):
            raise ValueError(f"the id {env_id} is taken")
    for env_id in replaced:
        del gym.registry[env_id], _listings[env_id]
    for env_id, listing in added.items():
        # The environments check their own calls, so Gymnasium's two checking wrappers would only cost time.
        gym.register(
            env_id,
            entry_point=_entry_point(spec.env),
            vector_entry_point=_entry_point(spec.vector_env),
            kwargs=listing.options,
            order_enforce=False,
            disable_env_checker=True,
        )
    _games[spec.name] = spec
    _listings.update(added)


def register_all() -> None:
    for spec in OUR_GAMES:
        register_game(spec)
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        _register_plug_in(entry, may_wait=_package_of(entry) in sys.modules)
    for file in game_files():
        try:
            import_file(file)
        except Exception as error:  # A user's file can raise anything.
            warnings.warn(f"the game file {file}, of {FILES_VARIABLE}, is left out: {error!r}", stacklevel=2)


def _register_plug_in(entry: EntryPoint, may_wait: bool = False) -> None:
    try:
        spec = entry.load()
        if isinstance(spec, GameSpec):
            spec.data_path()  # `list` reads every game's data, so a misnamed package must fail here
        if not isinstance(spec, ModuleType):  # a module has called `register` itself
            register_game(spec)
    except (Exception, SystemExit) as error:  # A stranger's import can raise anything.
        if may_wait:
            _half_imported.append(entry)
        else:
            complaint = f"the plug-in {entry.name} ({entry.value}) is left out: {error!r}"
            warnings.warn(complaint + _where_found(_package_of(entry)), stacklevel=2)


def _package_of(entry: EntryPoint) -> str:
    return re.split("[.:]", entry.value)[0].strip()  # `entry.module` raises on a misspelt value


def _where_found(package: str) -> str:
    """A file or folder of the same name, where the user works, can hide the installed package."""
    try:
        found = find_spec(package)
    except ValueError:  # a module that no import made
        return ""
    if found is None:
        return ""
    if found.origin:
        return f". Python found {package} at {found.origin}"
    folders = " and ".join(found.submodule_search_locations or ())
    return (
        f". Python found {package} at {folders}, which has no __init__.py. "
        "If that folder hides the installed package, work in another folder"
    )
