"""Plays whole episodes, one a world, on the id's own starts and rewards."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from tqdm import tqdm

from pocket_arcade.agents.base import Agent, AnyEnv
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.worlds import make_worlds

WORLDS_AT_ONCE = 1000
AgentMaker: TypeAlias = Callable[[AnyEnv], Agent]


class Played(NamedTuple):
    returns: Array
    lengths: Array
    successes: Array | None  # None where the game cannot be won

    def summary(self) -> dict[str, Any]:
        return {
            "mean_return": float(self.returns.mean()),
            "mean_length": float(self.lengths.mean()),
            "success_rate": None if self.successes is None else float(self.successes.mean()),
        }


def play_episodes(
    env_id: str, options: dict[str, Any], seeds: list[int], make: AgentMaker, label: str | None = None
) -> Played:
    """With a label, a progress bar appears if it takes a while."""
    parts = []
    hidden = None if label else True
    with tqdm(total=len(seeds), desc=label, unit=" episodes", delay=1, leave=False, disable=hidden) as bar:
        for first in range(0, len(seeds), WORLDS_AT_ONCE):
            some_seeds = seeds[first : first + WORLDS_AT_ONCE]
            env = make_worlds(env_id, len(some_seeds), options)
            env.reset(seed=some_seeds)
            agent, batch, state = make(env), env.batch, env.batch.state
            returns, running = np.zeros(env.num_envs), batch.everyone
            # The game is stepped directly, since autoreset would have an expert plan for needless episodes.
            while running.any():
                batch.load_actions(agent.act(state.observation.copy(), {"action_mask": state.mask.copy()}))
                env.game.step(state, batch.actions, running)
                returns += state.episodes.reward * running
                running = ~(state.episodes.terminated | state.episodes.truncated)
                bar.set_postfix(step=state.episodes.steps.max(), refresh=False)
                bar.miniters = 0
                bar.update(first + np.count_nonzero(~running) - bar.n)
            parts.append((returns, state.episodes.steps, state.episodes.success))
    returns, lengths, successes = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Played(returns, lengths, successes if env.game.can_be_won else None)
