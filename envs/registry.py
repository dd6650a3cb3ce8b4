"""Every game: ours, and those that other packages add through the entry point group."""

import re
import sys
import warnings
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import parse_env_id

from pocket_arcade.envs.balls.spec import BALLS
from pocket_arcade.envs.command.spec import COMMAND
from pocket_arcade.envs.duel.spec import DUEL
from pocket_arcade.envs.levels.spec import LEVELS
from pocket_arcade.envs.match3.spec import MATCH3
from pocket_arcade.envs.puzzle.spec import PUZZLE
from pocket_arcade.envs.spec import GameSpec

OUR_GAMES = (BALLS, COMMAND, DUEL, MATCH3, LEVELS, PUZZLE)
ENTRY_POINT_GROUP = "pocket_arcade.games"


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
    """The id that `name` spells, in any letter case, with or without its version."""
    wanted = name.removeprefix("pocket_arcade:").lower()
    for env_id in reversed(listings()):
        if wanted in (env_id.lower(), env_id.lower().rpartition("-v")[0]):
            return env_id
    raise ValueError(f"unknown id {name!r}; the ids are {', '.join(_listings)}")


def spec_of(game_name: str) -> GameSpec:
    """A game that was never registered has no ids and no parts."""
    listings()  # some plug-ins may still be waiting
    return _games.get(game_name) or GameSpec(name=game_name, ids={}, env="", vector_env="")


def register_game(spec: GameSpec) -> None:
    """Adds a game's ids to Gymnasium and to Pocket Arcade. Calling it twice does no harm."""
    if not isinstance(spec, GameSpec):
        raise ValueError(f"expected a GameSpec, not {spec!r}")
    if _games.get(spec.name) == spec:
        return
    if spec.name in _games:
        raise ValueError(f"another game is already named {spec.name}")
    added = {env_id: Listing(spec, entry.summary, dict(entry.options)) for env_id, entry in spec.ids.items()}
    for env_id in added:
        if parse_env_id(env_id)[2] is None:
            raise ValueError(f"the id {env_id} needs a version, as in {env_id}-v0")
        if env_id.lower() in map(str.lower, gym.registry):
            raise ValueError(f"the id {env_id} is taken")
    for env_id, listing in added.items():
        # The environments check their own calls, so Gymnasium's two checking wrappers would only cost time.
        gym.register(
            env_id,
            entry_point=spec.env,
            vector_entry_point=spec.vector_env,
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


def _register_plug_in(entry: EntryPoint, may_wait: bool = False) -> None:
    try:
        spec = entry.load()
        if isinstance(spec, GameSpec):
            spec.data_path()  # `list` reads every game's data, so a misnamed package must fail here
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
