"""What a learner is given: environments, its budget, and a way to report its policy."""

import math
import os
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.budget import Budget, BudgetSpent
from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.core.simulator import Simulator
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.entries import StoredPlay
from pocket_arcade.evaluation.benchmark.task_spec import FREE_OPTIONS, TaskSpec, play_task
from pocket_arcade.evaluation.study.folder import Design, Point
from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train import make_sb3_env

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

_OBSERVATION = ("observation", "observation_size")


class Task:
    """What `study` gives a learner, for one run."""

    id: str
    options: dict[str, Any]
    """The task's own. Every environment that it makes has them, and takes others as keywords."""
    seed: int
    """For the learner's own random numbers. The environments are seeded already."""
    folder: Path
    """For the learner's own files, such as its weights."""

    def __init__(self, design: Design, spec: TaskSpec, seed: int, folder: Path) -> None:
        self.id, self.options, self.seed, self.folder = spec.id, dict(spec.options), seed, folder
        self._test, self._validation = design.test(spec), design.validation(spec)
        self._due = design.due_steps()
        key, held_out = derive_seeds(seed, Stream.TRAINING, 1)[0], self._test.seeds + self._validation.seeds
        self._budget = Budget(design.steps, key, held_out, self._measure_due)
        self._seeds = count(0, 2**32)
        self._observed: list[dict[str, Any]] = []  # by each of the environments, without repeats
        self._policy: Any = None
        self._how: dict[str, Any] = {}
        self._shown: dict[str, Any] = {}
        self._curve: list[Point] = []
        self._error: Exception | None = None
        self._clock_start = time.process_time()

    def __deepcopy__(self, _: object) -> Self:
        return self

    @property
    def steps_used(self) -> int:
        """A step is one transition of one world. Starting an episode is none."""
        return self._budget.used

    @property
    def steps_left(self) -> int:
        """A step past the budget raises `BudgetSpent`."""
        return self._budget.steps - self._budget.used

    def make(self, **options: Any) -> gym.Env[Any, Any]:
        """One environment, as from `gym.make`."""
        env = gym.make(self.id, **self._with_own(options))
        self._seed(env)
        return env

    def make_vec(self, num_envs: int, **options: Any) -> VectorEnv[Any, Any, Any]:
        """The native batch, as from `gym.make_vec`."""
        envs = gym.make_vec(self.id, num_envs, **self._with_own(options))
        for env in getattr(envs, "envs", [envs]):
            self._seed(env)
        envs.action_space.seed(self.seed)
        return envs

    def make_sb3_env(self, n_envs: int, seed: int | None = None, **options: Any) -> "VecEnv":
        """The native batch as a `VecEnv` of Stable-Baselines3."""
        return make_sb3_env(
            self.id, n_envs, next(self._seeds) if seed is None else seed, **self._with_own(options)
        )

    def simulator(self, **options: Any) -> Simulator:
        """A `Simulator`. Each state that `step` or `expand` works out is a step."""
        return Simulator(self.id, **self._with_own(options))

    def report(
        self,
        policy: Any,
        *,
        batched: bool = False,
        wrappers: Sequence[Callable[[Any], Any]] = (),
        vec_normalize: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        """Names the present policy, with the keywords of `evaluate`. It is measured when a point is due.

        It gets the observation of the environments that the task has made, unless `observation=` says.
        """
        refuse_unknown("keyword of report", options, FREE_OPTIONS)
        self._require_own(options)
        if policy is None:
            raise ValueError("task.report needs a policy, and this is None")
        if self._policy is None:
            self._budget.due = self._budget.used
        self._policy, self._shown = policy, options
        self._how = {"batched": batched, "wrappers": wrappers, "vec_normalize": vec_normalize}

    def _require_own(self, options: dict[str, Any]) -> None:
        for name in options.keys() & self.options.keys():
            if options[name] != self.options[name]:
                raise ValueError(
                    f"the task has {name}={self.options[name]!r}, which a learner cannot change; "
                    f"for any task, write {name}=task.options.get({name!r}, {options[name]!r})"
                )

    def _with_own(self, options: dict[str, Any]) -> dict[str, Any]:
        self._require_own(options)
        observed = {
            name: options[name] for name in _OBSERVATION if options.get(name) and name not in self.options
        }
        if observed not in self._observed and Budget.counting():
            self._observed.append(observed)
        return self.options | options

    def _seed(self, env: Any) -> None:
        """Equal seeds give each run other episodes, since its budget has a key of its own."""
        env.unwrapped.np_random = np.random.default_rng([self.seed, seed := next(self._seeds)])
        env.action_space.seed(self.seed + seed)

    def _play(self, episodes: EpisodeSet) -> StoredPlay:
        observed = self._observed[0] if self._observed and "observation" not in self._shown else {}
        if len(self._observed) > 1 and "observation" not in self._shown:
            raise ValueError(
                "the learner's environments differ in their observation, so say which the policy takes: "
                "task.report(policy, observation=...)"
            )
        return StoredPlay.of(
            play_task(episodes, Policy.of(self._policy, **self._how), observed | self._shown)
        )

    def _measure(self, steps: int) -> None:
        """The clock stands still meanwhile."""
        seconds = time.process_time() - self._clock_start
        self._curve.append(Point(steps, seconds, self._play(self._validation)))
        self._clock_start = time.process_time() - seconds

    def _measure_due(self) -> None:
        budget = self._budget
        steps, budget.due = int(budget.due), next((due for due in self._due if due >= budget.used), math.inf)
        try:
            self._measure(steps)
        except Exception as error:
            self._error = self._error or error  # the learner may catch it
            raise


def learn(learner: Callable[[Task], Any], task: Task) -> tuple[list[Point], StoredPlay]:
    """Runs a learner to its end. Returns its curve, and its last policy's play on the test episodes."""
    with task._budget.opened():
        try:
            returned = learner(task)
        except BudgetSpent:
            returned = None
            if task._policy is None:
                raise ValueError(
                    "the budget was spent before the learner called task.report(policy)"
                ) from None
    if task._error is not None:
        raise task._error
    if returned is not None:
        task._policy = returned
    elif task._policy is None:
        raise ValueError("the learner neither returned a policy nor called task.report(policy)")
    task._measure(task.steps_used)
    return task._curve, task._play(task._test)
