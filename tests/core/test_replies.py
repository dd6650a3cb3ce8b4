"""Made-up replies, in the forms that language models write."""

import multiprocessing

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pocket_arcade as pa
from pocket_arcade.envs.match3.text import read_route
from pocket_arcade.envs.puzzle.text import read_moves
from pocket_arcade.envs.replies import MAX_REPLY, final_answer

PUZZLE, GRID = [1, 2, 3, 4, 0, 6, 7, 5, 8], "RBGL/GRRB/LGBD/DLDH"
SMALL = {"rows": 4, "columns": 4, "colors": 6, "refill": False}
# The id and its options, the board, the right answer, and another that is legal too.
GAMES = {
    "slides": ("Puzzle8-v0", {}, PUZZLE, "down, right", "up, left"),
    "tiles": ("Puzzle8-v0", {}, PUZZLE, "5, 8", "2, 1"),
    "taps": ("Puzzle15Tap-v0", {"rows": 3, "columns": 3}, PUZZLE, "r3c2, r3c3", "r1c2, r1c1"),
    "drag": ("Match3-v0", SMALL, GRID, "r1c1, down-right, down", "r2c2, up, left"),
    "combo": ("Match3Combo-v0", SMALL, GRID, "r1c1, down, down, right", "r2c2, up, left"),
    "swap": ("Match3Swap-v0", SMALL, "RBGL/GRRB/LGBD/GLDH", "r1c1-r2c1", "r3c1-r3c2"),
}
PLAYED = [
    "GOOD",
    "GOOD.",
    "**GOOD**",
    "`GOOD`",
    "```\nGOOD\n```",
    "Move: GOOD",
    "Answer: GOOD",
    "ANSWER: GOOD",
    "answer:GOOD",
    "Answer\uff1a GOOD",
    "Final answer: GOOD",
    "**Final Answer:** GOOD",
    "**Answer**: **GOOD**",
    "__Answer:__ GOOD",
    "Answer: [GOOD]",
    'Answer: "GOOD"',
    "Answer: `GOOD` \u2705",
    "Answer:\nGOOD",
    "Answer:\r\n\r\nGOOD\r\n\r\nGood luck!",
    "Answer:\n```text\nGOOD\n```\nIt is right.",
    "```\nAnswer: GOOD\n```",
    "BAD fails.\n\n### Final Answer\nGOOD",
    "BAD fails.\n\n**Answer**\n\nGOOD",
    "BAD fails, so my final answer is: GOOD",
    "BAD fails. Answer: GOOD",
    "BAD fails.\nSo the answer is GOOD.",
    "BAD fails. Therefore, the best move is **GOOD**.",
    "Thought: BAD fails.\nAction: GOOD",
    "<think>BAD</think>\nGOOD",
    "<think>Answer: BAD</think>GOOD",
    "<THINKING>\n\\boxed{BAD}\n</THINKING>\n\nAnswer: GOOD",
    "Perhaps BAD.\nAnswer: BAD\n</think>\n\nGOOD",
    "<think>BAD</think><think>BAD</think>GOOD",
    "Answer: GOOD\n<think>Answer: BAD</think>",
    "[THINK]BAD[/THINK]GOOD",
    "<reasoning>BAD</reasoning>\n<answer>\nGOOD\n</answer>",
    "<answer>GOOD</answer> BAD is worse.",
    "<answer>Answer: GOOD</answer>",
    "<|channel|>analysis<|message|>BAD<|end|><|start|>assistant<|channel|>final<|message|>GOOD<|return|>",
    "Answer: GOOD<|im_end|>",
    "GOOD</s>",
    "Answer: BAD\nWait, that is wrong.\nAnswer: GOOD",
    "Answer: BAD\nWait, no. The final answer is \\boxed{GOOD}",
    "Answer: GOOD\n\nI am sure that this answer is correct.",
    "Answer: GOOD\nChecking again, the answer is right.",
    "Answer: GOOD\nExplanation of the answer: BAD is longer.",
    "Answer: GOOD\nWrong answer: BAD",
    "Answer: GOOD\nNote: BAD instead would be wrong.",
    "Answer: GOOD\nIt takes \\boxed{2} moves.",
    "Answer: GOOD\n1 2 3\n4 5 6\n7 8 _",
    "Answer: GOOD\n- First it goes down.\n- Nothing is left.",
    'Answer: GOOD\n(I began the line with "Answer:" as you asked.)',
    "Answer: GOOD. That is all, right?",
    "Answer: GOOD (this is the best that is left)",
    "Answer: GOOD, which leaves 3 tiles in the right place",
    "Answer: GOOD - this is right",
    "\\boxed{GOOD}",
    "Answer: \\boxed{GOOD}",
    "Answer: $\\boxed{\\text{GOOD}}$",
    "Answer: $\\left(\\text{GOOD}\\right)$",
    "Answer: \\(\\mathrm{GOOD}\\)",
    "BAD fails.\n\\[\n\\boxed{\\text{Answer: GOOD}}\n\\]",
    "**Final Answer**\n$$\n\\boxed{GOOD}\n$$",
    "Final Answer: The final answer is $\\boxed{GOOD}$. I hope it is correct.",
    "BAD fails, so we play \\boxed{GOOD}.",
    '{"answer": "GOOD"}',
    '{"reasoning": "BAD fails", "final_answer": "GOOD", "confidence": 1}',
    '```json\n{\n  "answer": "GOOD",\n  "why": "BAD is left"\n}\n```',
]
REFUSED = [
    "",
    "<think>GOOD",
    "<think>Answer: GOOD",
    "<think>GOOD</think>",
    "<think>Answer: GOOD</think>\nI give up.",
    "GOOD would be a mistake.",
    "I could play GOOD",
    "I must avoid GOOD.",
    "Do not play GOOD.",
    "GOOD is illegal",
    "GOOD?",
    "~~GOOD~~",
    "GOOD, ...",
    "GOOD or BAD",
    "Legal moves: GOOD",
    "Moves to avoid:\nGOOD",
    "The options:\n- GOOD\n- BAD",
    "I don't think the answer is GOOD.",
    "If the answer is GOOD, then I lose.",
    "At first, the answer is GOOD.\nBut that fails.",
    "The answer is right.",
    "I think the answer is right here in the middle.",
    "All right",
    "the right move",
    "$\\left( x \\right)$",
    "Answer:",
    "Answer: none",
    "Answer: not GOOD",
    "Answer: GOOD or BAD",
    "Answer: GOOD / BAD",
    "Answer: GOOD (or BAD)",
    "Answer: GOOD\nOr maybe BAD.",
    "Answer: GOOD, which is wrong",
    "Answer: GOOD twice",
    "Answer: GOOD\nWait, that is wrong.",
    "Answer: GOOD\nActually, it should be BAD.",
    "Answer: GOOD. Then hop over to the left.",
    "Wrong answer: GOOD",
    "\\boxed{GOOD} or \\boxed{BAD}",
    "\\boxed{GOOD} would be a mistake.",
    "First \\boxed{GOOD}\nSecond \\boxed{BAD}",
    "We must not play \\boxed{GOOD}.",
    "PROMPT",
]


def play(game, reply):
    env_id, options, board, good, bad = GAMES[game]
    env = pa.TextWrapper(gym.make(env_id, **options))
    prompt, _ = env.reset(seed=0, options={"board": board})
    info = env.step(reply.replace("GOOD", good).replace("BAD", bad).replace("PROMPT", prompt))[4]
    return env.unwrapped.batch.first_observation.tolist(), info["reply_error"]


@pytest.mark.parametrize("game", GAMES)
def test_the_final_answer_is_played(game):
    expected, other = play(game, "GOOD"), play(game, "BAD")
    assert expected != other and expected[1] == other[1] == ""
    assert {reply: result[1] for reply in PLAYED if (result := play(game, reply)) != expected} == {}


@pytest.mark.parametrize("game", GAMES)
def test_any_other_reply_moves_nothing(game):
    start, _ = play(game, "")
    assert [reply for reply in REFUSED if (result := play(game, reply))[0] != start or not result[1]] == []


def moves(reply, tap=False):
    return [action for action, _ in read_moves(final_answer(reply), PUZZLE, 3, tap)]


@pytest.mark.parametrize(
    "reply",
    [
        "I'll move the blank down, then to the right.",
        "Answer: Down. Then right.",
        "Answer: down,\nright",
        "Answer: down\nright",
        "Answer: DOWN -> RIGHT",
        "Answer: down \u2192 right",
        r"Answer: $\text{down} \rightarrow \text{right}$",
        r"Answer: $\left(\text{down}, \text{right}\right)$",
        r"\boxed{down}, \boxed{right}",
        "Answer: down (slides 5 up), right (tile 8)",
        "Answer: down, right (2 moves)",
        "Answer: 1. down 2. right",
        "Answer:\n1. Down\n\n2. Right\n\nNothing is left.",
        "Answer:\nStep 1: move down\nStep 2: move right",
        "Answer:\n* **down**\n* **right**",
        '{\n  "answer": [\n    "down",\n    "right"\n  ]\n}',
        "Answer: [5, 8]",
        "Answer:\n1. 5\n2. 8",
        "Answer: slide tile 5, then tile 8",
        "Answer: (3, 2), (3, 3)",
        r"Answer: $r_3c_2, r_{3}c_{3}$",
    ],
)
def test_the_moves_of_a_puzzle(reply):
    assert moves(reply) == [2, 1]


@pytest.mark.parametrize(
    ("reply", "tap"),
    [
        ("Answer: down (2 moves)", False),
        ("Answer: move the left tile", False),
        ("Answer: move r3c2 to r2c2", False),
        ("Answer: down\nMove the blank down.", False),
        ("Answer:\n1. down\n2. hop right", False),
        ("Answer: down, \u2192", False),
        ("Answer: down, ri", False),
        ("Answer: r3c2 (5)", True),
        ("Answer: 5 up", True),
    ],
)
def test_no_part_of_an_unclear_route_is_played(reply, tap):
    with pytest.raises(ValueError):
        moves(reply, tap)


@pytest.mark.parametrize(
    "reply",
    [
        "1,1 2,1",
        "row 1, col 1 down",
        r"\boxed{r1c1 \leftrightarrow r2c1}",
        "r1c1 (R) with r2c1 (G)",
        "r1c1 d",
    ],
)
def test_a_route_is_read_with_no_environment(reply):
    assert read_route(final_answer(reply), 4, 4, diagonals=False).cells == [0, 4]


PIECES = [
    *"\n ([{.,-*\\1",
    "Answer:",
    "answer is ",
    "\\boxed{",
    "<think>",
    "</think>",
    "up ",
    "r1c1",
    "wait ",
]


@given(st.lists(st.sampled_from([*PIECES, *")]}"]), max_size=30).map("".join))
def test_any_reply_gives_moves_or_a_reason(reply):
    try:
        assert set(moves(reply)) <= {0, 1, 2, 3}
    except ValueError as error:
        assert str(error).startswith(("it", "at move", "there is no", "r"))


@pytest.mark.slow
@pytest.mark.parametrize("piece", PIECES)
def test_the_longest_replies_are_read(piece):
    """A pattern that took quadratic time would not finish."""
    filler = piece * (MAX_REPLY // len(piece) - 30)
    assert moves(f"{filler}</think>\n\nAnswer: up") == [0]
    with pytest.raises(ValueError):
        moves(f"Answer: {filler}?")


# A spawned worker cannot import this module, and a lambda is sent whole.
make_text_env = lambda: pa.TextWrapper(gym.make("Puzzle8-v0"), repeat_rules=False)  # noqa: E731


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_prompts_cross_shared_memory(context):
    if context not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {context}")
    together = gym.vector.SyncVectorEnv([make_text_env] * 2)
    apart = gym.vector.AsyncVectorEnv([make_text_env] * 2, context=context)
    try:
        first, _ = apart.reset(seed=0)
        expected, _ = together.reset(seed=0)
        assert apart.step(("up", "?"))[0] == together.step(("up", "?"))[0]
        assert first == expected and first in apart.observation_space
    finally:
        apart.close()


def test_the_wrapper_is_rebuilt_from_its_spec():
    env = make_text_env()
    again = gym.make(env.spec)
    assert (again.reset(seed=0)[0], again.step("?")[0]) == (env.reset(seed=0)[0], env.step("?")[0])
