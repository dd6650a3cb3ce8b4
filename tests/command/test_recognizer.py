"""The recogniser's rules, one example each. `test_naive_matcher.py` covers how they combine."""

import copy
import pickle

import numpy as np
import pytest
from support import reference_rows

from pocket_arcade.envs.command import Recognizer

MIRROR = str.maketrans("134679", "316497")


def fires(rules, moves, inputs, facing="right", **options):
    """What fires on inputs written as pad@frame. The last arcade pad is fed again, to end any wait."""
    moves = {move: move for move in moves.split()} if isinstance(moves, str) else moves
    recognizer = Recognizer(moves, rules, **options)
    feeds = [(int(frame), pad) for pad, frame in (given.split("@") for given in inputs.split())]
    if rules == "arcade":
        feeds.append((feeds[-1][0] + 5, feeds[-1][1]))
    if facing == "left":
        feeds = [(frame, pad.translate(MIRROR)) for frame, pad in feeds]
    return " ".join(filter(None, [recognizer.feed(frame, pad, facing) for frame, pad in feeds])) or "-"


@pytest.mark.parametrize("facing", ["right", "left"])
def test_the_reference_cases(facing):
    for row in reference_rows("command_cases.txt"):
        rules, moves, inputs, expected = (part.strip() for part in row.split("|"))
        assert fires(rules, moves, inputs, facing) == expected, row


CASES = """
press  | 623P            | 6@0 2@7 3@14 P@21                    | 623P
press  | 623P            | 6@0 2@7 3@14 P@22                    | -
press  | 623P            | 6@0 2@0 3@0 P@0                      | 623P
press  | 236P 41236P     | 4@0 1@1 2@2 3@3 6@4 P@5              | 41236P
press  | 236P 41236P     | 4@0 1@8 2@9 3@10 6@11 P@12           | 236P
press  | 66              | 6@0 6@1 6@2 P@2                      | 66 66
press  | 360P            | 8@0 4@1 2@2 6@3 P@4                  | 360P
press  | P 6P            | P@0 6@1 P@2 P@3                      | P 6P P
arcade | 236P            | 2@0 3@50 6@61 6P@72                  | 236P
arcade | 236P            | 2@0 3@50 6@62 6P@63                  | -
arcade | 236P            | 2@0 5@50 3@60 6P@61                  | 236P
arcade | 236P            | 2@0 5@50 3@61 6P@62                  | -
arcade | 623P            | 6@0 2@1 3@8 3P@15                    | 623P
arcade | 623P            | 6@0 2@1 3@9 3P@10                    | -
arcade | 236P            | 2@0 3@1 8K@2 6P@3                    | 236P
arcade | 236P            | 2@0 3@1 6@1 6P@1                     | 236P
arcade | [4]6P           | 4@0 6P@45                            | [4]6P
arcade | [4]6P           | 4@0 6P@44                            | -
arcade | [4]6P           | 4@0 5@30 4@31 6P@70                  | -
arcade | [4]6P           | 4@0 6P@1000000000000                 | [4]6P
arcade | [4]6P [2]8K     | 1@0 8K@45                            | [2]8K
arcade | [4]6P           | 4@0 6P@45 6@46 6P@47                 | [4]6P
arcade | 360P            | 4@0 1@1 2@2 3@3 6@4 9@5 8P@6         | 360P
arcade | 360P            | 2@0 4@1 8@2 6P@3                     | 360P
arcade | 360P            | 2@0 8@1 4@2 6P@3                     | -
arcade | 236P 623P 41236P | 6@0 4@1 1@2 2@3 3@4 6P@5            | 41236P
arcade | 41236P 360P     | 8@0 4@1 1@2 2@3 3@4 6P@5             | 360P
arcade | 6P 236P         | 2@0 3@1 6P@2                         | 236P
arcade | 6P 236P         | 6P@2                                 | 6P
arcade | 5K 2K           | 5@0 2K@3                             | 2K
arcade | 2K 5K           | 2@0 5@9 5K@11                        | 5K
arcade | 5K 2K           | 5@0 2@3 1K@5                         | 2K
arcade | K 2K            | 2K@0                                 | 2K
arcade | 63214K 632146K  | 6@0 3@1 2@2 1@3 4@4 6K@5             | 632146K
arcade | 63214K 632146K  | 6@0 3@1 2@2 1@3 4K@4                 | 63214K
arcade | 623P 6236P      | 6@0 2@1 3@2 6P@3                     | 6236P
arcade | 46P [4]6P       | 4@0 6P@45 4@50 6P@55                 | [4]6P 46P
arcade | 360P 720P       | 6@0 2@1 4@2 8@3 6@4 2@5 4@6 8P@7     | 720P
arcade | 360P 720P       | 6@0 2@1 4@2 8@3 6@4 2@5 4P@6         | 360P
arcade | 360P 6248P      | 6@0 2@1 4@2 8P@3                     | 6248P
arcade | [2]8P           | 1@0 7P@45 3@50 9P@95                 | [2]8P [2]8P
arcade | [2]8P [2]9P     | 2@0 9P@45 2@50 8P@95                 | [2]9P [2]8P
arcade | 28P             | 2@0 9P@5                             | -
arcade | st.K cr.K 3K    | 1@0 1K@30 3@31 3K@60 4@61 4K@62      | cr.K 3K st.K
arcade | 66              | 6@0 5@90 6@101 5@102 6@103           | 66 66
arcade | 66              | 6@0 5@1 5P@2 6@3                     | -
arcade | 22P             | 2@0 1@1 5@2 2P@3                     | 22P
arcade | 236P 623P       | 2@0 3@1 6P@2 2@3 3P@4                | 236P 623P
arcade | 236P 236PK      | 2@0 3@1 6PK@2                        | 236PK
arcade | 236P 236K 236PK | 2@0 3@1 6K@12 6PK@13                 | 236PK
arcade | 236P 236K 236PK | 2@0 3@1 6P@2 6PK@4                   | 236P
arcade | 236PK           | 2@0 3@1 6@2 6P@13 6PK@14             | 236PK
arcade | 236PK           | 2@0 3@1 6@2 6P@14 6PK@15             | -
arcade | 236P 236PK      | 2@0 3@1 6P@2 6P@2 6PK@3              | 236PK
arcade | 236P 236PK 6K   | 2@0 3@1 6P@2 6K@9                    | 236P 6K
"""


@pytest.mark.parametrize("facing", ["right", "left"])
@pytest.mark.parametrize("case", CASES.strip().splitlines(), ids=lambda case: " ".join(case.split()))
def test_each_rule(case, facing):
    rules, moves, inputs, expected = (part.strip() for part in case.split("|"))
    assert fires(rules, moves, inputs, facing) == expected


def test_only_a_move_that_a_chord_could_extend_waits_and_it_counts_from_its_first_button():
    recognizer = Recognizer({"plain": "236P", "chord": "236PK", "other": "214P"}, "arcade")
    assert [recognizer.feed(*fed) for fed in [(0, "2"), (1, "1"), (2, "4P")]] == [None, None, "other"]
    assert [recognizer.feed(*fed) for fed in [(3, "2"), (4, "3"), (5, "6P")]] == [None, None, None]
    assert (recognizer.feed(40, "6P"), recognizer.fired_at) == ("plain", 5)


def test_a_direction_keeps_the_facing_of_its_entry():
    for last, expected in [("1P", "shoryuken"), ("3P", None)]:
        recognizer = Recognizer({"shoryuken": "623P"}, "arcade")
        recognizer.feed(0, "6", "right")
        recognizer.feed(30, "6", "left")
        recognizer.feed(60, "2", "left")
        assert recognizer.feed(61, last, "left") == expected


def test_negative_edge_counts_a_release():
    assert fires("arcade", "236P", "2P@0 3P@2 6P@4 6@6") == "-"
    assert fires("arcade", "236P", "2P@0 3P@2 6P@4 6@6", negative_edge=True) == "236P"


@pytest.mark.parametrize("facing", ["right", "left"])
@pytest.mark.parametrize(
    ("inputs", "neutral", "last", "forward"),
    [
        ("4@0 46P@5", "5P", "6P", "6P"),
        ("6@0 46P@5", "5P", "4P", "6P"),
        ("8@0 28P@5", "5P", "2P", "8P"),
        ("2@0 246P@5", "2P", "2P", "3P"),
    ],
)
def test_opposite_keys(inputs, neutral, last, forward, facing):
    moves = {f"{digit}P": {"input": f"{digit}P", "windows": 0} for digit in range(1, 10)}
    for socd, expected in {"neutral": neutral, "last": last, "forward": forward}.items():
        assert fires("arcade", moves, inputs, facing, socd=socd) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((4, "3"), "backward"),
        ((6.0, "3"), "whole number"),
        ((6, "5"), "8 directions"),
        ((6, "3P"), "8 directions"),
        ((6, ""), "8 directions"),
        ((6, "X"), "numpad"),
        ((6, 3), "numpad"),
        ((6, "3", "up"), "facing"),
    ],
)
def test_a_bad_feed_is_refused_and_changes_nothing(arguments, message):
    recognizer = Recognizer({"move": "2P"})
    recognizer.feed(np.int64(5), "2")
    with pytest.raises(ValueError, match=message):
        recognizer.feed(*arguments)
    assert recognizer.feed(5, "p") == "move"


def test_copies_keep_the_inputs_and_reset_forgets_them():
    recognizer = Recognizer({"move": "[4]6P"}, "arcade")
    recognizer.feed(100, "4")
    for twin in (copy.deepcopy(recognizer), pickle.loads(pickle.dumps(recognizer))):
        assert twin.feed(150, "6P") == "move"
    recognizer.reset()
    assert recognizer.feed(50, "6P") is None
