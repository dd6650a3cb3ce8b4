"""The ways to play both sides of a two-player game."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pocket_arcade.envs.core.two_player import ParallelBatch
from pocket_arcade.envs.duel.spec import DUEL_ID
from pocket_arcade.envs.extras import needing_extra

if TYPE_CHECKING:
    from pocket_arcade.evaluation.tournament import Tournament


def parallel_env(env_id: str, **options: Any) -> Any:
    """A two-player id as a PettingZoo `ParallelEnv`, with the players "player_0" and "player_1"."""
    with needing_extra("multiagent"):
        from pocket_arcade.envs.core.parallel import ArcadeParallelEnv
    return ArcadeParallelEnv(env_id, **options)


def parallel_batch(env_id: str, num_envs: int, **options: Any) -> ParallelBatch:
    """Many worlds of a two-player id, whose arrays are indexed [player, world]. It needs no PettingZoo."""
    return ParallelBatch(env_id, num_envs, **options)


def tournament(
    agents: Any, rounds: int = 100, seed: int = 0, *, batched: bool = False, **options: Any
) -> Tournament:
    """A round robin of `Duel-v0`, with win rates and Elo ratings.

    `agents` is a list of policies, or a dict from names to policies. Each pair plays `rounds` rounds.
    Other keywords are the game's options.
    """
    from pocket_arcade.evaluation.tournament import named_policies, round_robin

    return round_robin(DUEL_ID, named_policies(agents, batched), rounds, seed, options)
