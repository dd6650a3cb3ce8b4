"""Marks a reply to a task."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec

from pocket_arcade.envs.files.formats import convert
from pocket_arcade.envs.replies import final_answer
from pocket_arcade.envs.tasks import Board, Grade, Position
from pocket_arcade.evaluation.tasks.sets import TASK, VERSION, task_maker


class Task(msgspec.Struct):
    """The keys that a mark needs. Others are the user's."""

    id: str
    env_id: str
    version: Annotated[int, msgspec.Meta(ge=1, le=VERSION)]
    options: dict[str, Any]
    board: Board
    difficulty: Annotated[int, msgspec.Meta(ge=1)]
    moves: Annotated[int, msgspec.Meta(ge=1)]


def grade(task: Mapping[str, Any], reply: Any) -> Grade:
    """Marks a reply to one of `text_tasks`. A bad reply earns 0 and a reason; only a bad task raises.

    The reply is text, a chat message, or a list of messages, of which the last counts.
    """
    return mark_reply(read_task(task, "the task")[1], reply)


def read_task(record: Any, place: str) -> tuple[Task, Callable[[str], Grade]]:
    """The task, and what marks an answer to it."""
    if not isinstance(record, Mapping) or "board" not in record:
        raise ValueError(f"{place}: this is not a task, as text_tasks and `pocket-arcade tasks` make them")
    task = convert(TASK.upgrade(record, place), Task, place)
    try:
        maker = task_maker(task.env_id, task.options)
        return task, maker.marker(Position(task.board, task.difficulty, task.moves, ""))
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def mark_reply(marker: Callable[[str], Grade], reply: Any) -> Grade:
    try:
        return marker(final_answer(_text_of(reply), only_one=True))
    except ValueError as error:
        return Grade(0.0, False, str(error))


def _text_of(reply: Any) -> str:
    message = reply[-1] if isinstance(reply, list) and reply and isinstance(reply[-1], dict) else reply
    text = message.get("content") if isinstance(message, dict) else message
    if isinstance(text, list) and all(isinstance(part, dict) for part in text):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    if not isinstance(text, str):
        raise ValueError(f"a reply must be text, not {type(text).__name__}")
    if not text.strip():
        raise ValueError("it is empty")
    return text
