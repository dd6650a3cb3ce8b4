"""A person's games as a small file of options, seeds and actions, which is enough to play them again."""

import hashlib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from pocket_arcade.agents.policies import kept_files
from pocket_arcade.agents.policies.card import CARD_FILE
from pocket_arcade.agents.policies.catalog import agent_names, code_options, is_sb3_file
from pocket_arcade.envs.core.game import Game, make_game
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.registry import known_id
from pocket_arcade.evaluation.episodes import Replay


def _with_first_opponents(record: dict[str, Any]) -> dict[str, Any]:
    """A game replays only against its own opponent, and in version 1 two names meant other players."""
    options = record.get("options")
    if isinstance(options, dict) and (name := str(options.get("opponent")).lower()) in (
        "self-play",
        "expert",
    ):
        return record | {"options": options | {"opponent": f"{name}-0.2.0"}}
    return record


GAMES_FORMAT = Format("recorded games", (_with_first_opponents,))
MAX_MEGABYTES, MAX_KEPT_MEGABYTES = 50, 20
_AGENT_SUFFIXES = (".safetensors", ".py", ".pt", ".pth")


class _StoredGame(msgspec.Struct):
    seed: Annotated[int, msgspec.Meta(ge=0)]
    total: float = msgspec.field(name="return")
    actions: str  # with spaces between steps, and commas between the entries of a continuous action


@dataclass
class _Stored:
    id: str
    options: dict[str, Any]
    games: list[_StoredGame]
    files: dict[str, bytes] = field(default_factory=dict)  # that options name, such as a move list


class RecordedGame(NamedTuple):
    seed: int
    actions: Array
    total: float
    finished: bool  # False if the person left it
    success: bool | None


class Games(NamedTuple):
    id: str
    options: dict[str, Any]
    games: list[RecordedGame]


def holds_games(source: Any, env_id: str) -> bool:
    """Whether what is given as an agent is really a file of recorded games."""
    if not isinstance(source, str | os.PathLike) or str(source).lower() in agent_names(env_id):
        return False
    path = Path(source).expanduser()
    is_agent = path.suffix.lower() in _AGENT_SUFFIXES or path.name == CARD_FILE or is_sb3_file(path)
    return path.is_file() and not is_agent


def _refuse_code(options: dict[str, Any]) -> None:
    """People pass these files on, so opening one must never run anything."""
    for value in code_options(options).values():
        raise ValueError(f"recorded games cannot have {value} among their options, since it would run code")


def _unpack(stored: _Stored) -> dict[str, Any]:
    """The options, with the files that they name written to the cache."""
    folders = {}
    for reference, content in stored.files.items():
        folder = cache_folder() / "recordings" / hashlib.sha256(content).hexdigest()[:16]
        if kept_files.located({"": reference}, folder)[""] == reference:
            raise ValueError(f"{reference!r} is not the name of a kept file")
        with replacing(folder / reference) as draft:
            draft.write_bytes(content)
        folders[reference] = str(folder / reference)
    return kept_files.with_texts(stored.options, lambda text: folders.get(text, text))


def _replayed(env_id: str, options: dict[str, Any], rules: Game[Any], game: _StoredGame) -> RecordedGame:
    shape = rules.action_space.shape or ()
    try:
        steps = [step.split(",") for step in game.actions.split()]
        actions = np.array(steps, np.float64 if shape else np.int64).reshape(len(steps), *shape)
    except (ValueError, OverflowError):
        raise ValueError(f"its actions are not all in {rules.action_space}") from None
    if not len(actions):
        raise ValueError("it has no actions")
    replay = Replay(env_id, options, [game.seed], [actions])
    episodes = replay.batch.state.episodes
    for _, active in replay.steps():
        if not active[0]:
            raise ValueError(f"it ends after {episodes.steps[0]} of its {len(actions)} actions")
    if not np.isclose(total := replay.returns[0], game.total):
        raise ValueError(f"its actions give a return of {total:g}, not the recorded {game.total:g}")
    success = bool(episodes.success[0]) if rules.can_be_won else None
    return RecordedGame(game.seed, actions, float(total), bool(replay.batch.ended()[0]), success)


def read_games(path: Path) -> Games:
    """Each game is played through first, so a damaged one is refused before anything is shown."""
    stored, games = GAMES_FORMAT.read(path, _Stored, MAX_MEGABYTES), []
    place = str(path)
    try:
        env_id, options = known_id(stored.id), _unpack(stored)
        _refuse_code(stored.options)
        _refuse_code(options)  # a kept file may be a model, whatever its name
        rules = make_game(env_id, options)
        if not stored.games:
            raise ValueError("it holds no games")
        for number, game in enumerate(stored.games, 1):
            place = f"{path}, game {number}"
            games.append(_replayed(env_id, options, rules, game))
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    return Games(env_id, options, games)


class Recorder:
    """Adds games to a file. Those that it held before stay."""

    def __init__(self, path: Path, env_id: str, options: dict[str, Any]) -> None:
        _refuse_code(options)
        game = type(make_game(env_id, options))
        named = kept_files.named_paths(game, options)
        files = {text: Path(text) for text in named if Path(text).is_file()}
        if sum(file.stat().st_size for file in files.values()) > MAX_KEPT_MEGABYTES * MEGABYTE:
            raise ValueError(f"a recording keeps the files that options name, up to {MAX_KEPT_MEGABYTES} MB")
        names = {text: str(Path(text).absolute()) for text in named}  # a folder stays where it is
        names |= {text: kept_files.reference_to(file) for text, file in files.items()}
        self.path, self.added = path, 0
        self._id, self._options = (
            env_id,
            kept_files.with_paths(game, options, lambda text: names.get(text, text)),
        )
        self._files = {names[text]: file.read_bytes() for text, file in files.items()}
        self._earlier_games()
        # A folder that cannot be written must show now, and not after the first game.
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()

    def _earlier_games(self) -> list[_StoredGame]:
        if not self.path.exists():
            return []
        stored = GAMES_FORMAT.read(self.path, _Stored, MAX_MEGABYTES)
        if (stored.id, stored.options) != (self._id, self._options):
            raise ValueError(f"{self.path} holds games of another id or other options; choose another file")
        return stored.games

    def add(self, seed: int, actions: list[Any], total: float) -> None:
        steps = " ".join(",".join(map(str, np.ravel(action).tolist())) for action in actions)
        games = [*self._earlier_games(), _StoredGame(seed, total, steps)]
        GAMES_FORMAT.write(self.path, _Stored(self._id, self._options, games, self._files))
        self.added += 1
