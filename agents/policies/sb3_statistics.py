"""The `VecNormalize` statistics of an SB3 model, which its file does not hold."""

import os
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecNormalize

ZOO_FILE = "vecnormalize.pkl"
NO_STATISTICS = "none"


def statistics_for(
    model: Any, named: str | os.PathLike[str] | None, path: Path | None, env_id: str, place: object
) -> VecNormalize | None:
    """Those that scaled the model's observations. It is refused if it may need some, and has none."""
    if isinstance(named, str) and named.lower() == NO_STATISTICS:
        return None
    statistics = model.get_vec_normalize_env() if named is None else _read(named)
    if statistics is None and not _saw_raw_observations(model):
        found = path and _beside(path, env_id)
        if not found:
            verb = "was" if isinstance(model, OnPolicyAlgorithm) else "may have been"
            raise ValueError(
                f"{place} {verb} trained under VecNormalize, whose statistics it does not hold: save them "
                'with env.save("vecnormalize.pkl"), and name that file with --vec-normalize or '
                'vec_normalize=. If its observations were not normalized, give "none" there'
            )
        statistics = _read(found)
    if statistics is None or not statistics.norm_obs:
        return None
    if named is not None and model.num_timesteps and model._last_original_obs is None:
        raise ValueError(f"{place} was not trained under VecNormalize, so {named} belongs to another model")
    return statistics


def _beside(path: Path, env_id: str) -> Path | None:
    """Where SB3's `CheckpointCallback` or RL Zoo saves them for the model at `path`."""
    stem = path.name.removesuffix(".zip")
    checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", stem)
    places = [path.with_name(f"{checkpoint}.pkl")] * (checkpoint != stem)
    places += [path.parent / stem / ZOO_FILE, *sorted(path.parent.glob(f"*{env_id}/{ZOO_FILE}"))]
    return next(filter(Path.is_file, places), None)


def _read(path: str | os.PathLike[str]) -> VecNormalize:
    with Path(path).expanduser().open("rb") as file:
        try:
            statistics = pickle.load(file)
        except Exception:  # a damaged pickle can raise anything
            statistics = None
    if not isinstance(statistics, VecNormalize):
        raise ValueError(f"{path}: this is not a file that VecNormalize.save wrote")
    return statistics


def _saw_raw_observations(model: Any) -> bool:
    """Whether that is certain, for a model that has no `VecNormalize` at hand.

    SB3 saves the last observation that a model saw, and an "original" one. An on-policy model has that only
    under `VecNormalize`. An off-policy model without it keeps the observation of the step before there.
    """
    seen, original, space = model._last_obs, model._last_original_obs, model.observation_space
    parts = space.items() if isinstance(space, spaces.Dict) else [(None, space)]
    boxes = {key: part for key, part in parts if isinstance(part, spaces.Box)}  # it scales nothing else
    if original is None or not boxes:
        return True
    if isinstance(model, OnPolicyAlgorithm):
        return False
    if model.get_env() is not None or seen is None:
        return model.get_env() is not None
    if isinstance(space, spaces.Dict):
        return all(_cannot_be_scaled(seen[key], original[key], box) for key, box in boxes.items())
    return _cannot_be_scaled(seen, original, space)


def _cannot_be_scaled(seen: Any, original: Any, space: spaces.Box) -> bool:
    """Whether `seen` has a mark that no clipped standard score of `original` has."""
    if seen.dtype != np.float32 or np.array_equal(seen, original):
        return True
    if seen.shape != original.shape or (seen < space.low).any() or (seen > space.high).any():
        return False
    is_clip = np.abs(seen) == np.abs(seen).max()
    kept = (seen == original) & (seen != 0) & ~is_clip
    became_zero = (seen == 0) & (original != 0)
    # Scaling puts a zero below zero, once that entry has ever been positive.
    zeros_held = (original == 0).mean() > 0.5 and not (seen[original == 0] < 0).any()
    return bool(kept.any() or became_zero.any() or zeros_held)
