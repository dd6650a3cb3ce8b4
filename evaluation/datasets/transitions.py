"""Replays seeds and actions into the arrays of Minari's episodes."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.evaluation.datasets.collecting import Chunk, is_random
from pocket_arcade.evaluation.episodes import Replay

MEGABYTES_AT_ONCE, MAX_EPISODE_MEGABYTES = 50, 2000


def _readings(batch: Batch[Any]) -> dict[str, Array]:
    episodes = batch.state.episodes
    flags = {"rewards": episodes.reward, "terminations": episodes.terminated}
    return {"observations": batch.observe(), **flags, **batch.info_arrays()}


def _replayed(env_id: str, options: dict[str, Any], chunk: Chunk, epsilon: float) -> Iterator[dict[str, Any]]:
    replay = Replay(env_id, options, chunk.seeds, chunk.actions)
    batch, longest = replay.batch, int(replay.lengths.max())
    table = {name: np.empty((longest + 1, *row.shape), row.dtype) for name, row in _readings(batch).items()}
    for step, _ in enumerate(itertools.chain(replay.steps(), [None])):
        for name, row in _readings(batch).items():
            table[name][step] = row
    for world, (seed, actions, total) in enumerate(zip(*chunk, strict=True)):
        steps = len(actions)
        infos = {name: np.ascontiguousarray(rows[: steps + 1, world]) for name, rows in table.items()}
        episode: dict[str, Any] = {name: infos.pop(name)[1:] for name in ("rewards", "terminations")}
        if batch.state.episodes.steps[world] != steps or not np.isclose(episode["rewards"].sum(), total):
            raise ValueError(
                f"the actions of the episode with the seed {seed} do not replay it; "
                "an opponent of your own must play the same way each time"
            )
        truncations = np.zeros(steps, np.bool_)  # a wrapper or a person may also cut an episode short
        truncations[-1] = not episode["terminations"][-1]
        if epsilon:
            infos["random_action"] = np.append(is_random(epsilon, [seed] * steps, np.arange(steps)), False)
        yield episode | {
            "seed": seed,
            "observations": infos.pop("observations"),
            "actions": actions.astype(batch.game.action_space.dtype),
            "truncations": truncations,
            "infos": infos,
        }


def episodes_of(
    env_id: str, options: dict[str, Any], chunk: Chunk, observation_bytes: int, epsilon: float
) -> Iterator[dict[str, Any]]:
    """Each episode's keywords for an `EpisodeBuffer`. Large observations are replayed a few at a time."""
    megabytes = (max(map(len, chunk.actions)) + 1) * observation_bytes / MEGABYTE
    if megabytes > MAX_EPISODE_MEGABYTES:
        raise ValueError(
            f"an episode takes {megabytes:,.0f} MB, over the limit of {MAX_EPISODE_MEGABYTES:,} MB"
        )
    together = max(1, int(MEGABYTES_AT_ONCE / megabytes))
    for first in range(0, len(chunk.seeds), together):
        some = slice(first, first + together)
        yield from _replayed(
            env_id, options, Chunk(chunk.seeds[some], chunk.actions[some], chunk.returns[some]), epsilon
        )
