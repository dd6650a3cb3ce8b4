"""Move lists as fighting games' wikis write them: more buttons, motions by name, the air and alternatives."""

import random
import re
from itertools import combinations

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.command import Recognizer
from pocket_arcade.envs.command.movelist import read_moves

SIX = ["LP", "MP", "HP", "LK", "MK", "HK"]
FIGHTER = """
version = 2
buttons = ["LP", "MP", "HP", "LK", "MK", "HK"]
chord_window = 2

[moves]
jab = "5LP"
"low forward" = "cr.MK"
throw = "LP+LK"
fireball = "QCF+P"
"heavy fireball" = "236HP"
"ex fireball" = "236PP"
uppercut = "DP + P"
"ex uppercut" = "623PP"
teleport = "623PPP"
hurricane = "214K"
"air hurricane" = "j.214K"
slam = "720P"
"flash kick" = ["[2]8K", "22K"]
"""


def fired(recognizer, inputs):
    """Inputs are pad@frame, with ^ for airborne. The last is fed again, to end any wait."""
    feeds = [(int(frame), pad) for pad, frame in (given.split("@") for given in inputs.split())]
    feeds.append((feeds[-1][0] + 20, feeds[-1][1]))
    names = (recognizer.feed(frame, pad.strip("^"), airborne="^" in pad) for frame, pad in feeds)
    return [(name, recognizer.fired_at) for name in names if name]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ("5LP@4", [("jab", 4)]),
        ("1@0 1MK@30", [("low forward", 30)]),
        ("5LK@0 5LP+LK@2", [("throw", 0)]),
        ("5LP@0 5LPLK@3", [("jab", 0)]),
        ("2@0 3@1 6MP@2", [("fireball", 2)]),
        ("2@0 3@1 6HP@2", [("heavy fireball", 2)]),
        ("2@0 3@1 6HP@2 6HP+LP@4", [("ex fireball", 2)]),
        ("6@0 2@1 3LP@2 3LP+MP@3", [("ex uppercut", 2)]),
        ("6@0 2@1 3LP@2 3LP+MP@3 3LP+MP+HP@4", [("teleport", 2)]),
        ("6@0 2@1 3LP@2 3LP+MP@3 3LP+MP+HP@5", [("ex uppercut", 2)]),
        ("2@0 1@1 4HK@2", [("hurricane", 2)]),
        ("2@0 1@1 4HK^@2", [("air hurricane", 2)]),
        ("2^@0 3^@1 6MP^@2", []),
        ("8@0 4@1 2@2 6@3 8@4 4@5 2@6 6LP@7", [("slam", 7)]),
        ("1@0 9HK@45 2@60 5@61 2LK@62", [("flash kick", 45), ("flash kick", 62)]),
    ],
)
def test_a_six_button_fighter(tmp_path, inputs, expected):
    (tmp_path / "moves.toml").write_text(FIGHTER)
    assert fired(Recognizer(tmp_path / "moves.toml", "arcade"), inputs) == expected


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("QCF+P", "236P"),
        ("qcb k", "214K"),
        ("DP+P", "623P"),
        ("DP", "623"),
        ("HCB + K", "63214K"),
        ("HCF, P", "41236P"),
        ("RDP+K", "421K"),
        ("QCFx2+P", "236236P"),
        ("QCF, QCF + P", "236236P"),
        ("QCF, HCB + P", "2363214P"),
        ("↓↘→ + P", "236P"),
        ("⬇️↘️➡️P", "236P"),
        ("[←]→P", "[4]6P"),
        ("J214K", "j.214K"),
        ("236P/K", "236P 236K"),
        ("j.236P or K", "j.236P j.236K"),
        ("236P or 214K", "236P 214K"),
        ("214K (Air OK)", "214K j.214K"),
    ],
)
def test_other_spellings(written, plain):
    assert read_moves({"a": written}, True).moves == read_moves({"a": plain.split()}, True).moves


def test_buttons_and_groups_in_a_dict_and_under_press_rules():
    moves = {"buttons": ["L", "M", "H"], "groups": {"X": ["L", "M"]}, "heavy": "41236H", "light": "236X"}
    recognizer = Recognizer(moves)
    assert [recognizer.feed(0, pad) for pad in "41236H236m236H"].count(None) == 12
    assert Recognizer({"a": "2LP"}, "arcade", buttons=SIX).feed(0, "2lp") == "a"


def test_version_1_may_name_a_move_as_a_setting():
    moves = read_moves({"buttons": "236P", "groups": {"input": "2K"}, "chord_window": 66}, True)
    assert moves.names == ["buttons", "groups", "chord_window"]


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ({"a": "236LP"}, 'declares other buttons as in buttons = ["LP", "HP"]'),
        ({"buttons": SIX, "a": "236PPPP"}, "P has too few buttons"),
        ({"buttons": list("ABCDEFGHI"), "a": "2A"}, "1 to 8 names"),
        ({"buttons": ["A", "a"], "a": "2A"}, "comes twice"),
        ({"buttons": ["P", "D"], "a": "DP"}, "write 623 or D+P"),
        ({"groups": {"X": ["Q"]}, "a": "2P"}, "hold only buttons"),
        ({"moves": {"buttons": ["P", "K"], "a": "2P"}}, "stands above the [moves] line"),
        ({"a": "4/6P"}, "too short"),
        ({"a": "236/214P"}, "each alternative"),
        ({"a": "2j.P"}, "must come first"),
        ({"a": "236P", "b": "QCF+P"}, "'b' has the same input as 'a'"),
        ({"a": "236P/K", "b": "236K"}, "'b' has the same input as 'a'"),
        ({"buttons": ["LP", "HP"], "a": "2P", "b": "2LP", "c": "2HP"}, "'a' has the same input as 'b'"),
        ({"a": "23", "b": "236P"}, "'b' passes through 'a'"),
        ({f"m{n}": {"input": "720P", "windows": n} for n in range(1, 66)}, "at most 512 inputs"),
    ],
)
def test_refusals(moves, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Recognizer(moves, "arcade")


def test_the_same_input_with_tighter_timing_comes_first():
    moves = {"plain": "236P", "just frame": {"input": "236P", "windows": [11, 11, 0]}}
    assert fired(Recognizer(moves, "arcade"), "2@0 3@1 6P@2 2@30 3@31 6@32 6P@33") == [
        ("just frame", 2),
        ("plain", 33),
    ]


@given(
    st.lists(
        st.from_regex(r"[2346]{0,5}(P|K|PK)|[2346]{2,3}", fullmatch=True), min_size=2, max_size=6, unique=True
    )
)
def test_a_list_is_refused_only_if_a_perfect_input_fires_another_move(notations):
    def first_fired(recognizer, notation):
        digits = re.sub(r"(\d)(?=\1)", r"\g<1>5", notation.strip("PK")) or "5"
        pads = [*digits[:-1], digits[-1] + notation.lstrip("2346")]
        recognizer.reset()
        return fired(recognizer, " ".join(f"{pad}@{frame}" for frame, pad in enumerate(pads)))[0][0]

    try:
        recognizer = Recognizer({notation: notation for notation in notations}, "arcade")
    except ValueError as error:
        lost, taker = re.findall(r"'(\w+)'", str(error))
        assert first_fired(Recognizer({taker: taker}, "arcade"), lost) == taker
    else:
        if all(notation[-1] in "PK" for notation in notations):
            assert [first_fired(recognizer, notation) for notation in notations] == notations


@given(st.integers(0, 4), st.integers(0, 2**32))
def test_a_chord_is_the_buttons_that_land_within_the_window(window, seed):
    """With every set of four buttons listed, the presses fall into groups by their frames alone."""
    rng, names = random.Random(seed), "ABCD"
    moves = {"".join(chord): "".join(chord) for size in range(1, 5) for chord in combinations(names, size)}
    frames = {name: rng.randrange(7) for name in names}
    expected, left = [], dict(frames)
    while left:
        first = min(left.values())
        expected.append(("".join(name for name in left if left[name] <= first + window), first))
        left = {name: frame for name, frame in left.items() if frame > first + window}
    for fed in (range(7), sorted(set(frames.values()))):
        recognizer = Recognizer(moves, "arcade", buttons=list(names), chord_window=window)
        pads = [
            f"5{''.join(name for name in names if frames[name] <= frame)}@{frame}" for frame in [*fed, 12]
        ]
        assert fired(recognizer, " ".join(pads)) == expected


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ({"buttons": SIX, "a": "236LP"}, "the buttons P and K"),
        ({"a": "j.214K"}, "does not jump"),
        ({"a": "66", "b": "66P"}, "'b' passes through 'a'"),
    ],
)
def test_the_game_refuses_what_its_pad_cannot_enter(moves, message):
    with pytest.raises(ValueError, match=message):
        gym.make("CommandInput-v0", moves=moves)


@pytest.mark.slow
def test_the_sizes_of_a_very_large_list_add_up_in_their_own_type():
    moves = {f"m{n}": {"input": "360P", "windows": 120 - n} for n in range(12)}
    env = gym.make("CommandInputArcade-v0", moves=moves)
    sizes = env.observation_space.nvec
    assert sum(sizes) == sum(sizes.tolist()) > 2**15
    assert env.observation_space.contains(env.reset(seed=0)[0])
