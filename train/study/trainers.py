"""Our trainers as learners. They get a plain observation, since designed features are no fair baseline."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pocket_arcade.agents.policies.base import AnyEnv
from pocket_arcade.agents.policies.card import BEST_FILE
from pocket_arcade.envs.core.budget import BudgetSpent
from pocket_arcade.evaluation.benchmark.task_spec import FREE_OPTIONS, TaskSpec
from pocket_arcade.evaluation.study.folder import CURVE_POINTS
from pocket_arcade.train.runs.request import Request, learner_class, make_plan
from pocket_arcade.train.study.task import Task

if TYPE_CHECKING:
    from pocket_arcade.train.runs.learner import Learner

UNCOUNTED = {"value": "it looks at the next boards without playing them, so its steps cannot be counted"}
_ROUND_STEPS = 16  # of each world, at most, where no setting says


@dataclass(frozen=True)
class Trainer:
    algo: str

    def __post_init__(self) -> None:
        if self.algo in UNCOUNTED:
            raise ValueError(f"{self.algo} cannot be in a study: {UNCOUNTED[self.algo]}")
        learner_class(self.algo)  # so that a missing extra is named at once

    def _started(self, env_id: str, options: dict[str, Any], seed: int, steps: int) -> "Learner[Any]":
        """A small budget gets fewer worlds, so that each point of the curve has a round of its own."""
        import torch

        request = Request(env_id, self.algo, seed, steps, options=options, features="raw")
        plan = make_plan(request, cores=1)
        fitting = max(steps // (CURVE_POINTS * plan.settings.get("rollout_steps", _ROUND_STEPS)), 1)
        tuned = {"worlds": fitting} if fitting < plan.settings["worlds"] else {}
        if "budget" in plan.settings:  # so that the saved agent searches as it did in the study
            tuned["budget"] = plan.settings["validation_budget"]
        if tuned:
            plan = make_plan(request._replace(tuned=tuned), cores=1)
        learner = learner_class(self.algo)(plan, torch.device("cpu"), 0)
        learner.env.update(0.0)
        learner.env.start()
        return learner

    def warm_up(self, task: TaskSpec, steps: int) -> None:
        """A round that is thrown away, so that the run's seconds hold no imports and no compilation."""
        learner = self._started(task.id, task.options, 0, steps)
        with closing(learner.env):
            learner.learn_round()

    def __call__(self, task: Task) -> None:
        steps = task.steps_left
        learner = self._started(task.id, task.options, task.seed, steps)
        card = learner.card()
        shown = {name: value for name, value in card.options.items() if name in FREE_OPTIONS}
        task.report(_player(learner), batched=True, **shown)
        longest = 1
        with closing(learner.env), suppress(BudgetSpent):  # a round of planning may be longer than any before
            while task.steps_left >= longest:
                before = task.steps_used
                learner.progress = before / (steps - steps % longest)  # the schedules end with the last round
                learner.env.update(learner.progress)
                learner.learn_round()
                longest = max(longest, task.steps_used - before)
        _save(learner, task)


def _player(learner: "Learner[Any]") -> type:
    card = learner.card()

    class Player:
        """Plays the network as it stands."""

        def __init__(self, env: AnyEnv) -> None:
            if not all(tensor.isfinite().all() for tensor in learner.playing_weights().values()):
                raise ValueError("the weights are no longer finite")
            agent = learner.agent(card, env)
            self._act, self.reset = agent.act, agent.reset
            self.play, self.memory = agent.play, agent.memory

        def act(self, obs: Any, info: dict[str, Any]) -> Any:
            return self._act(obs, info)

    return Player


def _save(learner: "Learner[Any]", task: Task) -> None:
    """The run's folder is then an agent, for `watch` and `eval`."""
    from pocket_arcade.agents.networks.weights import write_tensors

    card = learner.card()
    replace(
        card, options=learner.plan.kept_options, command=f"pocket-arcade study --learner {card.algo}"
    ).write(task.folder)
    write_tensors(task.folder / BEST_FILE, learner.playing_weights(), {"steps": task.steps_used})
