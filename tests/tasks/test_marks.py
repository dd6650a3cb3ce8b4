"""What a reply earns."""

import json
import random
from functools import cache
from pathlib import Path
from statistics import fmean

import pytest
from core.test_replies import PIECES, PLAYED, REFUSED
from hypothesis import given
from hypothesis import strategies as st
from match3 import match3_oracle
from puzzle import oracle

import pocket_arcade as pa
from pocket_arcade.envs.replies import final_answer

IDS = ["Puzzle8-v0", "Puzzle15-v0", "Puzzle15Tap-v0", "Match3-v0", "Match3Combo-v0", "Match3Swap-v0"]
WORDS = {"U": "up", "R": "right", "D": "down", "L": "left"}


@cache
def tasks_of(env_id, **arguments):
    return pa.text_tasks(env_id, 30, **arguments)


def answer_of(task):
    return task["solution"].removeprefix("Answer: ")


def puzzle(board, distance):
    return tasks_of("Puzzle8-v0", distance=4)[0] | {"board": board, "difficulty": distance, "moves": distance}


def random_walk(task, moves, rng):
    """Of legal moves, in any game."""
    grid, options = task["board"], task["options"]
    if "tap" in options:
        tiles, names = tuple(tile for row in grid for tile in row), []
        for _ in range(moves):
            tiles = rng.choice(list(oracle.neighbours(tiles, options["columns"], options["tap"])))
            names.append(divmod(tiles.index(0), options["columns"]))
    else:
        names = [rng.choice(match3_oracle.tile_cells(grid))]
        for _ in range(moves):
            names.append(
                rng.choice([*filter(None, match3_oracle.steps_from(grid, names[-1], options["diagonals"]))])
            )
    return "Answer: " + ", ".join(f"r{row + 1}c{column + 1}" for row, column in names)


@pytest.mark.parametrize(
    ("answer", "score", "solved", "error"),
    [
        ("down, right", 1, True, None),
        ("5 8", 1, True, None),
        ("up, down, down, right", 0.5, True, None),
        ("down", 0.1, False, "it ends at distance 1 from the goal"),
        ("up, down, down", 0.1 / 3, False, "it ends at distance 1 from the goal"),
        ("up", 0, False, "it ends no nearer the goal than it began"),
        ("down, up", 0, False, "it ends no nearer the goal than it began"),
        ("down, right, up", 0, False, "it goes on after the goal, which it reached at move 2"),
        ("down, right, up, down", 0, False, "it goes on after the goal, which it reached at move 2"),
        (
            "down, down",
            0,
            False,
            "at move 2, with the blank in r3c2, the blank cannot go down, off the board",
        ),
    ],
)
def test_the_marks_of_a_puzzle(answer, score, solved, error):
    task = puzzle([[1, 2, 3], [4, 0, 6], [7, 5, 8]], 2)
    assert pa.grade(task, f"I think...\nAnswer: {answer}") == (pytest.approx(score), solved, error)


def test_progress_is_measured_by_the_true_distance():
    rng, depths = random.Random(0), oracle.depths(3, 3, limit=14)
    for task in tasks_of("Puzzle8-v0", distance=(6, 10)) * 5:
        tiles, letters = tuple(tile for row in task["board"] for tile in row), ""
        for letter in rng.choices("URDL", k=4):
            if after := oracle.moved(tiles, 3, letter):
                tiles, letters = after, letters + letter
        gain = max(task["difficulty"] - depths[tiles], 0)
        expected = 0.2 * gain**2 / task["difficulty"] / max(len(letters), 1)
        assert pa.grade(task, f"Answer: {', '.join(map(WORDS.get, letters))}").score == pytest.approx(
            expected
        )


@pytest.mark.parametrize("env_id", IDS[3:])
def test_a_turn_earns_by_what_it_clears(env_id):
    rng, scores = random.Random(0), set()
    for task in tasks_of(env_id) * 5:
        reply = random_walk(task, task["options"]["moves"] or 1, rng)
        path = [
            (int(name[1:].split("c")[0]) - 1, int(name.split("c")[1]) - 1) for name in reply[8:].split(", ")
        ]
        _, tiles, combos = match3_oracle.settle(match3_oracle.dragged(task["board"], path))
        share = (combos if task["options"]["reward"] == "combos" else tiles) / task["difficulty"]
        score, solved, _ = pa.grade(task, reply)
        assert solved == (share == 1) and (solved or score == pytest.approx(0.8 * share**2))
        scores.add(score)
    assert len(scores) > 3


def test_a_longer_drag_earns_less():
    task = next(task for task in tasks_of("Match3Combo-v0") if task["moves"] == 2)
    last = task["solution"].rpartition(" ")[2]
    back = {"up": "down", "down": "up", "left": "right", "right": "left"}[last]
    assert pa.grade(task, f"{task['solution']}, {back}, {last}") == (0.9, True, None)


@pytest.mark.parametrize("env_id", IDS)
def test_tricks_earn_nothing(env_id):
    for task, other in zip(tasks_of(env_id), tasks_of(env_id, brief=True, seed=1), strict=True):
        good, bad = answer_of(task), answer_of(other)
        tricks = [
            "",
            " ",
            task["prompt"],
            f"<think>Answer: {good}</think>",
            f"Answer: {good}, {good}, {good}",
        ]
        for first, second in [(good, bad), (bad, good)] * (good != bad):
            tricks += [
                f"Answer: {first}\nAnswer: {second}",
                f"Answer: {first} Answer: {second}",
                f"Answer: {first} or {second}",
                f"<answer>{first}</answer><answer>{second}</answer>",
                f"\\boxed{{{first}}}\n\\boxed{{{second}}}",
            ]
        assert [trick for trick in tricks if (mark := pa.grade(task, trick)).score or not mark.error] == []
        assert pa.grade(other, other["prompt"]).score == 0


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("moves", [1, 4, 200])
def test_random_walks_earn_next_to_nothing(env_id, moves):
    rng = random.Random(0)
    scores = [pa.grade(task, random_walk(task, moves, rng)).score for task in tasks_of(env_id) * 3]
    assert fmean(scores) < (0.005 if moves == 200 else 0.07)


@pytest.mark.parametrize("env_id", IDS)
def test_the_reader_is_that_of_the_wrapper(env_id):
    task, other = tasks_of(env_id)[:2]

    def mark(form):
        reply = form.replace("GOOD", answer_of(task)).replace("BAD", answer_of(other))
        return pa.grade(task, reply.replace("PROMPT", task["prompt"]))

    for form in PLAYED:
        assert mark(form).score == 1 or ("several" in mark(form).error and "Answer: BAD\n" in form), form
    assert [form for form in REFUSED if mark(form).score] == []
    assert mark("Answer: GOOD\nChecked.\nFinal answer: the answer is \\boxed{GOOD}").score == 1


REAL = list(map(json.loads, Path(__file__).with_name("real_replies.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("case", REAL, ids=lambda case: case["reply"][:20])
def test_the_replies_of_a_real_model(case):
    """SmolLM2-135M-Instruct wrote them, half after a given "Answer:". Their `moves` are model-labelled."""
    if case["moves"]:
        assert " ".join(final_answer(case["reply"], only_one=True).split()) == case["moves"]
    else:
        reason = pa.grade(tasks_of(case["env_id"])[0], case["reply"]).error
        assert reason.startswith(("it is unclear", "it gives several", "it must start", "it seems"))


def test_a_reply_may_be_chat_messages():
    task = tasks_of("Puzzle8-v0")[0]
    message = {"role": "assistant", "content": task["solution"]}
    in_parts = {
        "content": [{"type": "reasoning", "text": "Answer: up"}, {"type": "text", "text": task["solution"]}]
    }
    assert [pa.grade(task, reply).score for reply in (message, [{"content": "up"}, message], in_parts)] == [
        1
    ] * 3


ANYTHING = st.recursive(
    st.none() | st.integers() | st.binary() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["content", "text", "type"]), inner),
    max_leaves=4,
)
SCRAPS = st.lists(
    st.sampled_from([*PIECES, *")]}", "r0c0", "r99c1", "0", "release", "\ud800", "\u0663", "\u0131"])
)


@given(st.sampled_from(IDS), ANYTHING | SCRAPS.map("".join) | SCRAPS.map(" ".join))
def test_no_reply_raises(env_id, reply):
    score, solved, error = pa.grade(tasks_of(env_id)[0], reply)
    assert 0 <= score <= 1 and solved != bool(error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "reads tasks up to version 1"),
        ({"version": 2}, "version"),
        ({"board": [[1, 2, 3], [4, 0, 6], [7, 5, 5]]}, "each tile once"),
        ({"board": "123/406/758"}, "board"),
        ({"difficulty": 500}, "at most 36"),
        ({"env_id": "game.py:Mine-v0"}, "unknown id"),
    ],
)
def test_a_spoilt_task_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        pa.grade(tasks_of("Puzzle8-v0")[0] | change, "up")
