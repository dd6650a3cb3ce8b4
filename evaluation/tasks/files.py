"""Pairs a file of replies with a file of tasks, and marks them."""

import json
import re
import reprlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.envs.tasks import Grade
from pocket_arcade.evaluation.tasks.grading import Task, mark_reply, read_task

MAX_MEGABYTES = 500
ID_KEYS = ("id", "task_id", "custom_id")
REPLY_KEYS = ("reply", "response", "completion", "output", "answer", "content", "text")
NO_REPLY = Grade(0.0, False, "there is no reply")
_SPACE = re.compile(r"[\s\ufeff]*")


class Marked(NamedTuple):
    task: Task
    grade: Grade


class _Reply(NamedTuple):
    place: str
    task_id: Any
    content: Any
    others: dict[str, Any]


def grade_files(tasks_file: str, replies_file: str) -> list[Marked]:
    """A mark for each reply, and then `NO_REPLY` for each task that has none."""
    if tasks_file == replies_file == "-":
        raise ValueError("only one of the two files can be standard input")
    records = _records(tasks_file)
    tasks = [read_task(record, place) for place, record in records]
    replies = [_reply(place, record) for place, record in _records(replies_file)]
    if any(reply.task_id is not None for reply in replies):
        numbers = _by_id([task for task, _ in tasks], replies)
    else:
        numbers = _in_order([record for _, record in records], replies)
    marked = [
        Marked(tasks[number][0], mark_reply(tasks[number][1], reply.content))
        for number, reply in zip(numbers, replies, strict=True)
    ]
    answered = {task.id for task, _ in marked}
    return marked + [Marked(task, NO_REPLY) for task, _ in tasks if task.id not in answered]


def _by_id(tasks: list[Task], replies: list[_Reply]) -> list[int]:
    numbers = {task.id: number for number, task in enumerate(tasks)}
    for reply in replies:
        if not isinstance(reply.task_id, str) or reply.task_id not in numbers:
            fault = (
                "it has no id"
                if reply.task_id is None
                else f"no task has the id {reprlib.repr(reply.task_id)}"
            )
            raise ValueError(f"{reply.place}: {fault}; give every reply its task's id, such as {tasks[0].id}")
    return [numbers[reply.task_id] for reply in replies]


def _in_order(tasks: list[dict[str, Any]], replies: list[_Reply]) -> list[int]:
    """A reply's other fields may show that the order is not the tasks' own."""
    remedy = 'give each reply its task\'s "id"'
    if len(tasks) != len(replies):
        raise ValueError(f"there are {len(tasks):,} tasks, and {len(replies):,} replies with no id; {remedy}")
    prompts = {str(task.get("prompt")) for task in tasks}
    for number, (task, reply) in enumerate(zip(tasks, replies, strict=True)):
        prompt, index = (
            str(reply.others.get("prompt", "")),
            reply.others.get("index", reply.others.get("idx")),
        )
        if (prompt in prompts and prompt != task.get("prompt")) or index not in (None, number, number + 1):
            raise ValueError(f"{reply.place}: the replies are not in the order of the tasks; {remedy}")
    return list(range(len(tasks)))


def _reply(place: str, record: Any) -> _Reply:
    if not isinstance(record, dict):
        return _Reply(place, None, record, {})
    fields = {key.strip().lower(): value for key, value in record.items()}
    keys = ["reply"] if "reply" in fields else [key for key in REPLY_KEYS if key in fields]
    if len(keys) != 1:
        names = reprlib.repr(keys or list(record))
        raise ValueError(f'{place}: it is unclear which of {names} is the reply; name that one "reply"')
    content = fields[keys[0]]
    if isinstance(content, list | dict) and not _is_chat(content):
        raise ValueError(f"{place}: {keys[0]} must be one text, or chat messages; write one reply a line")
    return _Reply(place, next((fields[key] for key in ID_KEYS if key in fields), None), content, fields)


def _is_chat(content: list[Any] | dict[str, Any]) -> bool:
    messages = content if isinstance(content, list) else [content]
    return all(isinstance(message, dict) and "content" in message for message in messages)


def _records(file: str) -> list[tuple[str, Any]]:
    """Of JSON Lines, or of one JSON list. Each comes with its place."""
    found = list(_values(file, read_text(file, MAX_MEGABYTES)))
    if len(found) == 1 and isinstance(found[0][1], list):
        found = [(f"{file}, entry {number}", entry) for number, entry in enumerate(found[0][1], 1)]
    if not found:
        raise ValueError(f"{file}: the file is empty")
    return found


def _values(file: str, text: str) -> Iterator[tuple[str, Any]]:
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too large")
            raise ValueError(f"{file}, line {line}: this is not JSON Lines ({cause})") from None
        yield f"{file}, line {line}", value
