"""A data set and a reward function for TRL's trainers."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.evaluation.tasks.grading import grade, read_task


def text_dataset(tasks: Iterable[Mapping[str, Any]], chat: bool = True) -> Any:
    """`text_tasks` as a `datasets.Dataset`, for TRL's `GRPOTrainer` and `SFTTrainer`.

    `prompt` and `completion` are chat messages, or plain text with `chat=False`. The completion is the
    reference solution. `task` is the task as JSON, so that sets of different games can be joined.
    """
    with needing_extra("trl"):
        from datasets import Dataset

    def row(number: int, task: Mapping[str, Any]) -> dict[str, Any]:
        read_task(task, f"tasks[{number}]")
        prompt, solution = task["prompt"], task["solution"]
        return {
            "prompt": [{"role": "user", "content": prompt}] if chat else prompt + "\n",
            "completion": [{"role": "assistant", "content": solution}] if chat else solution,
            "difficulty": task["difficulty"],
            "task": json.dumps(task),
        }

    return Dataset.from_list([row(number, task) for number, task in enumerate(tasks)])


def text_reward(completions: Sequence[Any], task: Sequence[str], **others: Any) -> list[float]:
    """The reward function for a `text_dataset`: each completion's mark. It logs the share `solved`."""
    grades = [grade(json.loads(own), reply) for own, reply in zip(task, completions, strict=True)]
    if grades and "log_metric" in others:
        others["log_metric"]("solved", sum(mark.solved for mark in grades) / len(grades))
    return [mark.score for mark in grades]
