"""A data set from a policy, or from recorded games."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.options import real_number, seed_number, whole_number
from pocket_arcade.evaluation.datasets.collecting import Chunk, Collector
from pocket_arcade.evaluation.datasets.recordings import read_games
from pocket_arcade.evaluation.datasets.store import Written, default_name, write_dataset
from pocket_arcade.evaluation.scoring import options_for

MAX_EPISODES, MAX_JOBS = 10_000_000, 61  # Windows allows no more workers


def from_policy(
    policy: Policy,
    env_id: str,
    options: dict[str, Any],
    *,
    episodes: int,
    epsilon: float,
    seed: int,
    jobs: int,
    name: str | None,
) -> Written:
    episodes, epsilon = (
        whole_number("episodes", episodes, 1, MAX_EPISODES),
        real_number("epsilon", epsilon, 0, 1),
    )
    collector = Collector(
        env_id, options_for(policy, env_id, options), policy, episodes, epsilon, seed_number(seed)
    )
    noise = f", with a random legal action in {epsilon:.1%} of the steps" * bool(epsilon)
    description = f"{episodes:,} episodes of {env_id}, played by {policy.name} from the seed {seed}{noise}."
    stored = {key: value for key, value in collector.options.items() if key != "render_mode"}
    metadata = {"algorithm_name": policy.name, "description": description}
    with closing(collector.chunks(whole_number("jobs", jobs, 1, MAX_JOBS))) as chunks:
        return write_dataset(
            name or default_name(env_id, policy.name), env_id, stored, chunks, episodes, epsilon, metadata
        )


def from_games(paths: Sequence[Path], env_id: str, options: dict[str, Any], name: str | None) -> Written:
    """The games were played under their own options, so `options` may choose only the observation."""
    for key in options.keys() - {"observation", "observation_size"}:
        raise ValueError(f"recorded games have their own options, so {key} cannot be set")
    recordings = [read_games(path.expanduser()) for path in paths]
    for path, recording in zip(paths, recordings, strict=True):
        if recording.id != env_id:
            raise ValueError(f"{path} holds games of {recording.id}, not of {env_id}")
        if recording.options != recordings[0].options:
            raise ValueError(f"{path} was played with other options than {paths[0]}")
    games = [game for recording in recordings for game in recording.games]
    chunks = (Chunk([game.seed], [game.actions], np.array([game.total])) for game in games)
    metadata = {
        "algorithm_name": "human",
        "description": f"{len(games):,} games of {env_id}, played by hand.",
    }
    stored = recordings[0].options | options
    return write_dataset(
        name or default_name(env_id, "human"), env_id, stored, chunks, len(games), 0.0, metadata
    )
