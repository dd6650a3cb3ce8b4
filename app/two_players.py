"""The ways to play both sides of a two-player game."""

from typing import Any

from pocket_arcade.agents.extras import needing_extra
from pocket_arcade.envs.core.two_player import ParallelBatch


def parallel_env(env_id: str, **options: Any) -> Any:
    """A two-player id as a PettingZoo `ParallelEnv`, with the players "player_0" and "player_1"."""
    with needing_extra("multiagent"):
        from pocket_arcade.envs.core.parallel import ArcadeParallelEnv
    return ArcadeParallelEnv(env_id, **options)


def parallel_batch(env_id: str, num_envs: int, **options: Any) -> ParallelBatch:
    """Many worlds of a two-player id, whose arrays are indexed [player, world]. It needs no PettingZoo."""
    return ParallelBatch(env_id, num_envs, **options)
