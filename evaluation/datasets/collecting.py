"""Plays a data set's episodes. Only seeds and actions come back, since a replay gives all the rest."""

import multiprocessing
import pickle
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from gymnasium import spaces

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.rng import streams
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import wait_for
from pocket_arcade.evaluation.episodes import play_policy
from pocket_arcade.evaluation.processes import follow_parent
from pocket_arcade.evaluation.worlds import Stream, derive_seeds

# A chunk is the unit of work and of random draws, so the data is the same with any number of jobs.
EPISODES_PER_CHUNK = 20
_FIRST_PART = 2**31  # of the seed streams, far beyond the parts that trainers use


class Chunk(NamedTuple):
    seeds: list[int]
    actions: list[Array]
    returns: Array


def is_random(epsilon: float, seeds: Sequence[Any], steps: Array) -> Array:
    """Whether a step's action is replaced by a random one. It depends on the seed and the step alone."""
    keys = [(seed ^ (step + 1) << 32) % 2**64 for seed, step in zip(seeds, steps.tolist(), strict=True)]
    chosen: Array = (streams(keys) >> np.uint64(11)) < epsilon * 2**53
    return chosen


@dataclass(frozen=True)
class Collector:
    env_id: str
    options: dict[str, Any]
    policy: Policy
    episodes: int
    epsilon: float
    seed: int

    def chunk(self, number: int) -> Chunk:
        """Its seeds come from training's stream, so that no evaluation plays these episodes."""
        part, count = (
            _FIRST_PART + number,
            min(EPISODES_PER_CHUNK, self.episodes - number * EPISODES_PER_CHUNK),
        )
        seeds = derive_seeds(self.seed, Stream.TRAINING, count, part)
        own_seed, noise_seed = derive_seeds(self.seed, Stream.LEARNER, 2, part)
        chance = np.random.default_rng(noise_seed)

        def noise(batch: Batch[Any], actions: Array, playing: Sequence[Any]) -> Array:
            space, masks = batch.game.action_space, batch.state.mask
            if isinstance(space, spaces.Box):
                others = chance.uniform(space.low, space.high, actions.shape).astype(space.dtype)
            else:
                others = (chance.random(masks.shape) + masks).argmax(axis=1)
            replaced = is_random(self.epsilon, playing, batch.state.episodes.steps)
            actions[replaced] = others[replaced]
            return actions

        how: dict[str, Any] = {"keep_actions": True, "noise": noise if self.epsilon else None}
        played = play_policy(self.env_id, self.options, seeds, self.policy, own_seed, **how)
        return Chunk(seeds, played.actions, played.returns - played.idle_returns)

    def chunks(self, jobs: int) -> Generator[Chunk, None, None]:
        numbers = range(-(-self.episodes // EPISODES_PER_CHUNK))
        if min(jobs, len(numbers)) == 1:
            yield from map(self.chunk, numbers)
        else:
            yield from _in_processes(self, numbers, min(jobs, len(numbers)))


_collector: Collector  # a worker's own


def _start_worker(pickled: bytes) -> None:
    global _collector
    follow_parent()
    _collector = pickle.loads(pickled)


def _play_chunk(number: int) -> Chunk:
    return _collector.chunk(number)


def _in_processes(collector: Collector, numbers: range, jobs: int) -> Iterator[Chunk]:
    """In order, and only a few chunks ahead of the writer."""
    earlier, waiting = set(multiprocessing.active_children()), iter(numbers)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, _start_worker, (cloudpickle.dumps(collector),)) as pool:
        tasks: deque[Future[Chunk]] = deque(
            pool.submit(_play_chunk, one) for one in islice(waiting, 4 * jobs)
        )
        workers = set(multiprocessing.active_children()) - earlier
        try:
            while tasks:
                wait_for(tasks[0])
                tasks.extend(pool.submit(_play_chunk, one) for one in islice(waiting, 1))
                yield tasks.popleft().result()
        except BaseException:
            for worker in workers:
                worker.terminate()
            raise
