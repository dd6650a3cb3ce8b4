"""The `tasks` and `grade` commands."""

import json
from pathlib import Path

import pytest
from PIL import Image

import pocket_arcade as pa


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def tasks(cli):
    printed = cli(
        "tasks", "Puzzle8-v0", "--count", 4, "--split", "test", "--seed", 3, "--distance", "4-5"
    ).out
    Path("tasks.jsonl").write_text(printed)
    return [json.loads(line) for line in printed.splitlines()]


def with_ids(tasks):
    return [{"id": task["id"], "reply": task["solution"]} for task in tasks]


def test_the_command_prints_the_tasks_of_python(cli, tasks):
    assert tasks == pa.text_tasks("Puzzle8-v0", 4, split="test", seed=3, distance=(4, 5))
    printed = cli(
        "tasks", "Match3Combo-v0", "--count", 1, "--difficulty", 2, "--brief", "--set", "moves=2"
    ).out
    assert [json.loads(printed)] == pa.text_tasks("Match3Combo-v0", 1, difficulty=2, brief=True, moves=2)


@pytest.mark.parametrize(
    "write",
    [
        lambda tasks: lines(with_ids(tasks)[::-1]),
        lambda tasks: lines(with_ids(tasks)).replace("\n", "\r\n\r\n"),
        lambda tasks: json.dumps(with_ids(tasks), indent=2),
        lambda tasks: lines("Hm.\u2028\n" + task["solution"] for task in tasks),
        lambda tasks: lines(task | {"Response": task["solution"]} for task in tasks),
        lambda tasks: lines(
            {"completion": [{"role": "assistant", "content": task["solution"]}]} for task in tasks
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_replies_as_people_save_them(cli, tasks, write, encoding):
    Path("replies.jsonl").write_bytes(write(tasks).encode(encoding))
    marks = map(json.loads, cli("grade", "tasks.jsonl", "replies.jsonl", "--json").out.splitlines())
    assert {mark["id"]: mark["score"] for mark in marks} == {task["id"]: 1 for task in tasks}


def test_the_table_and_the_chart(cli, tasks):
    replies = [*with_ids(tasks[:3]), {"id": tasks[0]["id"], "reply": "Answer: \x1b[2J"}]
    result = cli("grade", "tasks.jsonl", "-", "--out", "marks.png", stdin=lines(replies))
    rows = {
        line.split()[0]: line.split()[1:5] + line.split()[-1:] for line in result.out.splitlines() if line
    }
    assert rows["4"] == ["2", "3", "75%", "0.750", "#" * 15 + "." * 5]
    assert rows["5"][:4] == ["2", "1", "50%", "0.500"]
    assert rows["all"][:4] == ["4", "4", "62%", "0.625"]
    assert "no reply, each of which counts as 0: 1." in result.out and "\x1b" not in result.out
    assert Image.open("marks.png").width == 800


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda tasks: "", "the file is empty"),
        (lambda tasks: '"up"\nAnswer: up\n', "line 2: this is not JSON Lines"),
        (lambda tasks: lines(["up"] * 3), "4 tasks, and 3 replies with no id"),
        (lambda tasks: lines(tasks), "is the reply"),
        (lambda tasks: lines([{"output": "up", "answer": "down"}]), "which of ['output', 'answer']"),
        (lambda tasks: lines([{"reply": ["up", "down"]}] * 4), "one reply a line"),
        (lambda tasks: lines([*with_ids(tasks), {"reply": "up"}]), "line 5: it has no id"),
        (lambda tasks: lines(with_ids(pa.text_tasks("Puzzle8-v0", 4))), "no task has the id"),
        (
            lambda tasks: lines({"prompt": task["prompt"], "reply": "up"} for task in tasks[::-1]),
            "not in the order",
        ),
        (lambda tasks: lines({"index": index, "reply": "up"} for index in (1, 0, 2, 3)), "not in the order"),
    ],
)
def test_replies_that_cannot_be_paired_are_refused(cli, tasks, write, cause):
    result = cli("grade", "tasks.jsonl", "-", stdin=write(tasks))
    assert (result.status, result.out) == (2, "") and cause in result.err


def test_the_files_in_the_wrong_order_are_refused(cli, tasks):
    assert "line 1: this is not a task" in cli("grade", "-", "tasks.jsonl", stdin=lines(with_ids(tasks))).err
