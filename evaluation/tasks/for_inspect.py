"""The task that Inspect finds as `pocket_arcade/tasks`, through this package's entry point."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Score, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

from pocket_arcade.evaluation.tasks.grading import grade
from pocket_arcade.evaluation.tasks.sets import VERSION, text_tasks


@scorer(
    metrics=[
        mean(),
        stderr(),
        grouped(mean(), "difficulty", all=False, name_template="difficulty {group_name}"),
    ]
)
def mark() -> Any:
    async def score(state: TaskState, target: Target) -> Score:
        reply = state.output.completion
        result = grade(state.metadata, reply)
        return Score(
            value=result.score, answer=reply, explanation=result.error, metadata={"solved": result.solved}
        )

    return score


@task
def tasks(env_id: str = "Puzzle8-v0", count: int = 100, split: str = "test", **arguments: Any) -> Task:
    """Takes the arguments of `text_tasks`."""
    for name in {"distance", "difficulty"} & arguments.keys():
        if isinstance(arguments[name], list):  # `-T distance=4,8` arrives as ["4", "8"]
            arguments[name] = [int(end) if isinstance(end, str) else end for end in arguments[name]]
    samples = [
        Sample(made["prompt"], target=made["solution"], id=made["id"], metadata=made)
        for made in text_tasks(env_id, count, split=split, **arguments)
    ]
    return Task(
        MemoryDataset(samples, name=f"{env_id} {split}"), solver=generate(), scorer=mark(), version=VERSION
    )
