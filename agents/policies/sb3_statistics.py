"""The `VecNormalize` statistics of an SB3 model, which its `.zip` does not hold."""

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
_USUAL_SPREAD, _SOME_FLAGS = 2.0, 3


def find_statistics(path: Path, env_id: str, model: Any) -> Path | None:
    """Where SB3's `CheckpointCallback` or RL Zoo saves them for the model at `path`."""
    if isinstance(model, OnPolicyAlgorithm) and model.num_timesteps and model._last_original_obs is None:
        return None  # the file would be another model's
    checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", path.stem)
    places = [path.with_name(f"{checkpoint}.pkl")] * (checkpoint != path.stem)
    places += [path.parent / path.stem / ZOO_FILE, *sorted(path.parent.glob(f"*{env_id}/{ZOO_FILE}"))]
    return next(filter(Path.is_file, places), None)


def read_statistics(path: str | os.PathLike[str]) -> VecNormalize:
    with Path(path).expanduser().open("rb") as file:
        try:
            statistics = pickle.load(file)
        except Exception:  # a damaged pickle can raise anything
            statistics = None
    if not isinstance(statistics, VecNormalize):
        raise ValueError(f"{path}: this is not a file that VecNormalize.save wrote")
    return statistics


def looks_normalized(model: Any) -> bool:
    """Whether a saved model saw normalised observations.

    SB3 saves the last observation that the model saw, and a raw one. An on-policy model has the raw one only
    under `VecNormalize`, which may still have scaled nothing but the rewards.
    """
    seen, raw, space = model._last_obs, model._last_original_obs, model.observation_space
    if raw is None or seen is None:
        return False
    if isinstance(space, spaces.Dict):
        return any(_is_scaled(seen[key], raw[key], space[key], model) for key in space)
    return _is_scaled(seen, raw, space, model)


def _is_scaled(seen: Any, raw: Any, space: Any, model: Any) -> bool:
    if not isinstance(space, spaces.Box) or seen.shape != raw.shape or np.array_equal(seen, raw):
        return False  # VecNormalize scales nothing but a Box
    raw_fits, seen_fits = (((space.low <= rows) & (rows <= space.high)).all() for rows in (raw, seen))
    if (raw_fits and not seen_fits) or (raw.dtype.kind in "iu" and seen.dtype.kind == "f"):
        return True
    if not isinstance(model, OnPolicyAlgorithm):
        return False
    # Scaled values may still fit: in a wide space, before any step, or where most entries are flags.
    is_wide = ((space.low <= -_USUAL_SPREAD) & (space.high >= _USUAL_SPREAD)).all()
    lost_flags = (raw == space.high).sum() >= _SOME_FLAGS * len(raw) and not (seen == space.high).any()
    return bool(is_wide or lost_flags or not model.num_timesteps)
