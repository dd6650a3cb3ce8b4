"""Writes a data set where Minari keeps them. It grows in a hidden draft, and appears once it is whole."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from filelock import FileLock, Timeout

from pocket_arcade.agents.policies import kept_files
from pocket_arcade.agents.policies.catalog import code_options
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import game_class, make_game
from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.envs.waiting import progress_bar
from pocket_arcade.evaluation.baselines import EXPERT_EPISODES, FEW_EXPERT_EPISODES, EpisodeSet
from pocket_arcade.evaluation.datasets import recovery
from pocket_arcade.evaluation.datasets.collecting import Chunk
from pocket_arcade.evaluation.datasets.transitions import episodes_of

with needing_extra("datasets"):
    import h5py  # noqa: F401 (Minari would miss it only after the first episodes)
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

NAMESPACE = "pocket-arcade"
_NAME = re.compile(r"(?P<stem>([-\w]{2,}/)*[-\w]+?)(-v(?P<version>0|[1-9]\d*))?", re.ASCII)
_DRAFT_PREFIX, _LOCK_FILE = ".pocket-arcade-draft-", ".lock"


class Written(NamedTuple):
    """What `dataset` returns. `minari.load_dataset(written.dataset_id)` opens it."""

    dataset_id: str
    episodes: int
    steps: int
    path: Path


def default_name(env_id: str, agent: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "_", Path(agent).name.lower()).strip("_")[:60]
    return f"{NAMESPACE}/{re.sub(r'[^-a-zA-Z0-9_/]', '_', env_id)}/{words or 'policy'}"


def _free_id(name: str) -> str:
    """A name with no version gets the first one that is free."""
    parts = _NAME.fullmatch(name)
    if parts is None:
        raise ValueError(f"{name!r} is no Minari id; write it as name-v0 or namespace/name-v0")
    ids = [name] if parts["version"] else (f"{name}-v{number}" for number in count())
    for dataset_id in ids:
        path = get_dataset_path(dataset_id)
        if "data" in path.relative_to(get_dataset_path()).parts or any(
            (get_dataset_path(str(parent)) / "data").exists() for parent in Path(dataset_id).parents
        ):
            raise ValueError(
                f"Minari could not find {dataset_id}, since it takes a part of it for a data set"
            )
        if not path.exists():
            return dataset_id
    raise ValueError(f"the data set {name} exists already; leave the version out to get the next one")


def _root_lock() -> FileLock:
    return FileLock(get_dataset_path() / ".pocket-arcade.lock")


@contextmanager
def _draft() -> Iterator[Path]:
    """It also clears away the drafts of killed processes, which nobody holds a lock on."""
    with _root_lock():
        for old in get_dataset_path().glob(f"{_DRAFT_PREFIX}*"):
            with suppress(Timeout, OSError):
                with FileLock(old / _LOCK_FILE, timeout=0):
                    pass
                shutil.rmtree(old)
        folder = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=get_dataset_path())).absolute()
        held = FileLock(folder / _LOCK_FILE).acquire()
    try:
        with held:
            (folder / "dataset").mkdir()
            yield folder / "dataset"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _spec_json(env_id: str, options: dict[str, Any], code: Collection[str] = ()) -> str:
    """The registered spec: a made environment's has a step limit, which would bring a `TimeLimit` with it."""
    spec = gym.spec(env_id)
    try:
        return recovery.portable(replace(spec, kwargs=spec.kwargs | options), code).to_json()
    except (TypeError, ValueError):
        raise ValueError("a data set stores its options, so they must be numbers, texts or lists") from None


def _keep_files(env_id: str, options: dict[str, Any], draft: Path) -> dict[str, Any]:
    """Copies the files that options name, so that a later edit does not change the recovered environment."""
    game = game_class(env_id)
    paths = kept_files.named_paths(game, options)
    references = {text: kept_files.reference_to(Path(text)) for text in paths}
    for text, reference in references.items():
        kept_files.keep_copy(Path(text), draft / reference)
    return kept_files.with_paths(game, options, lambda text: references.get(text, text))


def _reference_scores(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    """What `minari.get_normalized_score` needs: how random play and the expert do on the same episodes."""
    episodes = EpisodeSet(env_id, options, EXPERT_EPISODES, 0, FEW_EXPERT_EPISODES)
    if (expert := episodes.expert_returns) is None:
        return {}
    low, high = float(episodes.first(len(expert)).random_returns.mean()), float(expert.mean())
    scores = {"ref_min_score": low, "ref_max_score": high, "num_episodes_average_score": len(expert)}
    return scores if high > low else {}


def write_dataset(
    name: str,
    env_id: str,
    options: dict[str, Any],
    chunks: Iterable[Chunk],
    episodes: int,
    epsilon: float,
    metadata: dict[str, Any],
) -> Written:
    options = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
    _free_id(name)
    _spec_json(env_id, options)
    batch = Batch(make_game(env_id, options), 1)
    observed = batch.observation_space
    observation_bytes = np.zeros(observed.shape or (), observed.dtype).nbytes
    with _draft() as draft, progress_bar("Writing the data set", episodes, "episodes") as bar:
        kept = _keep_files(env_id, options, draft)
        storage = MinariStorage.new(draft / "data", observed, batch.game.action_space, jpeg_encoding=False)
        for chunk in chunks:
            replayed = episodes_of(env_id, options, chunk, observation_bytes, epsilon)
            storage.update_episodes(EpisodeBuffer(**episode) for episode in replayed)
            bar.update(len(chunk.seeds))
        metadata = metadata | _reference_scores(env_id, options)
        totals = int(storage.total_episodes), int(storage.total_steps)
        with _root_lock():
            dataset_id = _free_id(name)
            path = get_dataset_path(dataset_id).absolute()
            storage.update_metadata(
                metadata
                | {
                    "dataset_id": dataset_id,
                    "env_spec": _spec_json(env_id, kept, code_options(options)),
                    "minari_version": version("minari"),
                    "requirements": [f"pocket-arcade>={version('pocket-arcade')}"],
                }
            )
            namespace = dataset_id.rpartition("/")[0]
            if namespace and Path(namespace) not in map(Path, list_local_namespaces()):
                create_namespace(namespace)
            draft.rename(path)
    return Written(dataset_id, *totals, path)
