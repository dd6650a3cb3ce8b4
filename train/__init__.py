"""The trainer scripts, with runs and sweeps below them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["make_sb3_env"]


def make_sb3_env(id: str, n_envs: int, seed: int | None = None, **env_kwargs: Any) -> VecEnv:
    """The native batch of an id as a Stable-Baselines3 `VecEnv`, with masks and episode statistics."""
    from pocket_arcade.envs.extras import needing_extra
    from pocket_arcade.envs.registry import load_id
    from pocket_arcade.evaluation.worlds import make_worlds

    with needing_extra("train"):
        from pocket_arcade.train.vec_env import BatchVecEnv
    env = BatchVecEnv(make_worlds(load_id(id), n_envs, env_kwargs))
    if seed is not None:
        env.seed(seed)
    return env
