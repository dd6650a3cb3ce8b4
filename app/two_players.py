"""The ways to play both sides of a two-player game."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pocket_arcade.envs.core.two_player import ParallelBatch
from pocket_arcade.envs.duel.spec import DUEL_ID
from pocket_arcade.envs.extras import needing_extra

if TYPE_CHECKING:
    from pocket_arcade.evaluation.tournament import Tournament
    from pocket_arcade.train.exploit import Exploit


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


def exploit(
    agent: Any,
    steps: int = 20_000_000,
    seeds: int = 3,
    seed: int = 0,
    *,
    rounds: int = 1000,
    out: str | os.PathLike[str] | None = None,
    batched: bool = False,
    tune: dict[str, Any] | None = None,
    **options: Any,
) -> Exploit:
    """Trains `seeds` fresh opponents against one policy of `Duel-v0`, for `steps` steps each.

    The best one then plays `rounds` new rounds. The folder `out` keeps the exploiters and a picture of their
    curves. `tune` changes settings of their PPO, and other keywords are the game's options.
    """
    from pocket_arcade.agents.policies.policy import Policy

    with needing_extra("train"):
        from pocket_arcade.train.exploit import find_exploit
    policy, folder = Policy.of(agent, batched=batched), None if out is None else Path(out).expanduser()
    return find_exploit(DUEL_ID, policy, steps, seeds, seed, rounds, folder, tune or {}, options)
