"""Plays whole episodes, one per seed, on the id's own starts and rewards."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium.vector import AutoresetMode
from tqdm import tqdm

from pocket_arcade.agents.policies.adapters import UNKNOWN
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.loop import StepLoop
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import ThreadPool
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.envs.waiting import progress_bar
from pocket_arcade.evaluation.faults import ask, checked_actions
from pocket_arcade.evaluation.single_worlds import Noise, SingleWorlds
from pocket_arcade.evaluation.stand_in import StandIn
from pocket_arcade.evaluation.worlds import Stream, derive_seeds, make_worlds

WORLDS_AT_ONCE, WRAPPED_WORLDS_AT_ONCE = 1000, 100
AgentMaker: TypeAlias = Callable[[AnyEnv], Agent]


class Played(NamedTuple):
    returns: Array
    lengths: Array
    successes: Array | None  # None where the game cannot be won
    actions: list[Array]  # of each episode, if they were kept. With its seed, they replay it.
    play: str = UNKNOWN
    memory: str = UNKNOWN
    idle_returns: Any = 0.0  # the part of the returns that no action earned: see `EpisodeLog.settle`

    def summary(self) -> dict[str, Any]:
        return {
            "mean_return": float(self.returns.mean()),
            "mean_length": float(self.lengths.mean()),
            "success_rate": None if self.successes is None else float(self.successes.mean()),
        }


def _joined(parts: Sequence[Played]) -> Played:
    returns, lengths, successes, actions, *_ = zip(*parts, strict=True)
    return parts[0]._replace(
        returns=np.concatenate(returns),
        lengths=np.concatenate(lengths),
        successes=None if successes[0] is None else np.concatenate(successes),
        actions=[episode for part in actions for episode in part],
        idle_returns=np.concatenate(
            [np.broadcast_to(part.idle_returns, len(part.returns)) for part in parts]
        ),
    )


def _progress_bar(episodes: int, label: str | None) -> AbstractContextManager[Any]:
    return progress_bar(f"Playing {label}", episodes, "episodes") if label else tqdm(disable=True)


def _compact_type(batch: Batch[Any]) -> Any:
    return np.min_scalar_type(batch.action_count) if batch.action_count else np.float64


def _play_batch(
    env: ArcadeVectorEnv[Any],
    agent: Agent,
    seeds: list[int],
    bar: "tqdm[Any]",
    keep_actions: bool = False,
    noise: Noise | None = None,
    stand_in: StandIn | None = None,
) -> Played:
    """Ended worlds stay as they are, since autoreset would have an expert plan for needless episodes."""
    batch, episodes = env.batch, env.batch.state.episodes
    loop = StepLoop(batch, AutoresetMode.DISABLED)
    returns, taken, step, finished = np.zeros(len(seeds)), [], 0, 0
    while finished < len(seeds):
        info = {name: values.copy() for name, values in batch.info_arrays().items()}
        answer = ask(agent, batch.observe(), info, step, seeds)
        actions = checked_actions(batch, answer, step, seeds)
        transition = loop.step(actions if noise is None else noise(batch, actions.copy(), seeds))
        if stand_in is not None:
            stand_in.follow()
        if keep_actions:
            taken.append(batch.actions.astype(_compact_type(batch)))
        returns += transition.rewards
        step, earlier, finished = step + 1, finished, int(np.count_nonzero(transition.ended))
        bar.set_postfix(step=step, refresh=False)
        bar.update(finished - earlier)
    lengths = episodes.steps.copy()
    rows = np.stack(taken, axis=1) if keep_actions else ()
    kept = [row[:length].copy() for row, length in zip(rows, lengths.tolist(), strict=False)]
    successes = episodes.success.copy() if env.game.can_be_won else None
    return Played(returns, lengths, successes, kept, agent.play, agent.memory)


def _play_singles(worlds: SingleWorlds, agent: Agent, seeds: list[int], keep_actions: bool) -> Played:
    for _ in worlds.play(agent, seeds):
        pass
    logs, batch = worlds.logs, worlds.logs[0].batch
    return Played(
        np.array([log.total for log in logs]),
        np.array([len(log.actions) for log in logs]),
        np.concatenate([log.batch.state.episodes.success for log in logs]) if batch.game.can_be_won else None,
        [np.array(log.actions, _compact_type(batch)) for log in logs if keep_actions],
        agent.play,
        agent.memory,
        np.array([log.idle_total for log in logs]),
    )


def _groups(seeds: list[int], size: int) -> Iterator[list[int]]:
    return (seeds[first : first + size] for first in range(0, len(seeds), size))


def _started(env_id: str, options: dict[str, Any], seeds: list[int]) -> ArcadeVectorEnv[Any]:
    env = make_worlds(env_id, len(seeds), options)
    env.reset(seed=seeds)
    return env


def _play_native(
    env_id: str,
    options: dict[str, Any],
    seeds: list[int],
    play: Callable[[ArcadeVectorEnv[Any], list[int]], Played],
    threads: int,
) -> Played:
    """Each thread gets a part of the seeds, with a batch and an agent of its own."""

    def play_part(part: list[int]) -> Played:
        with closing(_started(env_id, options, part)) as env:
            return play(env, part)

    parts = list(_groups(seeds, min(WORLDS_AT_ONCE, math.ceil(len(seeds) / threads))))
    with closing(ThreadPool(threads)) as pool:
        shares = pool.share(lambda _, own: list(map(play_part, parts[own])), len(parts))
    return _joined([played for share in shares for played in share])


def play_episodes(
    env_id: str,
    options: dict[str, Any],
    seeds: list[int],
    make: AgentMaker,
    label: str | None = None,
    threads: int = 1,
) -> Played:
    """`make` gives an agent for a native batch."""
    with _progress_bar(len(seeds), label) as bar:
        return _play_native(
            env_id, options, seeds, lambda env, part: _play_batch(env, make(env), part, bar), threads
        )


def play_policy(
    env_id: str,
    options: dict[str, Any],
    seeds: list[int],
    policy: Policy,
    seed: int,
    *,
    label: str | None = None,
    keep_actions: bool = False,
    noise: Noise | None = None,
    threads: int = 1,
) -> Played:
    """Plays any policy, on the native batch where it can. `seed` fixes the draws of an agent that samples.

    Threads share the work of a named agent that does not sample, so they change no draw.
    """
    native = policy.adapted.takes_batches and not policy.wrappers
    size = WORLDS_AT_ONCE if native else WRAPPED_WORLDS_AT_ONCE if policy.batched else len(seeds)
    if threads > 1 and not (
        policy.is_ours and policy.agent(make_worlds(env_id, 1, options)).play == "greedy"
    ):
        threads = 1

    def play_batch(own_seed: int, env: ArcadeVectorEnv[Any], part: list[int]) -> Played:
        if not policy.adapted.holds_env:
            return _play_batch(env, policy.agent(env, own_seed), part, bar, keep_actions, noise)
        with closing(StandIn(env, env_id, options)) as stand_in:
            stand_in.begin(part[0])
            return _play_batch(env, policy.agent(stand_in.env), part, bar, keep_actions, noise, stand_in)

    parts = []
    with _progress_bar(len(seeds), label) as bar:
        for number, group in enumerate(_groups(seeds, size)):
            own_seed = derive_seeds(seed, Stream.AGENT, 1, number)[0]
            if native:
                parts.append(_play_native(env_id, options, group, partial(play_batch, own_seed), threads))
                continue
            worlds = SingleWorlds(env_id, options, policy, len(group) if policy.batched else 1, noise)
            with closing(worlds):
                agent = policy.agent(worlds.env, own_seed)
                for together in _groups(group, len(worlds.logs)):
                    parts.append(_play_singles(worlds, agent, together, keep_actions))
                    bar.update(len(together))
    return _joined(parts)


class Replay:
    """Plays episodes again, side by side, from their seeds and actions."""

    def __init__(
        self, env_id: str, options: dict[str, Any], seeds: list[int], actions: Sequence[Array]
    ) -> None:
        self.batch = _started(env_id, options, seeds).batch
        self.lengths = np.array([len(episode) for episode in actions])
        self.returns = np.zeros(len(seeds))  # of the steps so far
        self._actions = np.zeros((self.lengths.max(), *self.batch.actions.shape), actions[0].dtype)
        for world, episode in enumerate(actions):
            self._actions[: len(episode), world] = episode

    def steps(self) -> Iterator[tuple[Array, Array]]:
        """Yields the actions about to be taken, and marks the worlds that take theirs."""
        batch = self.batch
        for step, actions in enumerate(self._actions):
            active = (step < self.lengths) & ~batch.ended()
            batch.load_actions(actions)
            yield actions, active
            batch.step(batch.state, batch.actions, active)
            self.returns[active] += batch.state.episodes.reward[active]
