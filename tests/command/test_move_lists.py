"""Move lists as people write them, and what is said about the bad ones."""

import re

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.command import Recognizer
from pocket_arcade.envs.command.movelist import parse_move_list

CLEAN = 'version = 1\n[moves]\nfireball = "236P"\nboom = { input = "[4]6P", windows = [3, 0], charge = 10 }\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("version = 1", "# My moves"),
        CLEAN.replace("[moves]", ""),
        'title = "My moves"\n' + CLEAN,
        CLEAN.replace("version", "Version").replace("moves", "MOVES").replace("input", "Input"),
        CLEAN.replace("236P", " 2, 3, 6 + p").replace("[4]6P", "[ 4 ] 6\u00a0p"),
        CLEAN.replace("236P", "\uff12\uff13\uff16\uff30"),
        '[fireball]\ninput = "236P"\n[boom]\ninput = "[4]6P"\nwindows = [3, 0]\ncharge = 10',
    ],
)
def test_every_form_gives_the_same_moves(tmp_path, text):
    path = tmp_path / "moves.toml"
    path.write_bytes(text.encode())
    moves = gym.make("CommandInputArcade-v0", moves=path).unwrapped.game.moves
    assert [(move.name, move.notation, move.windows, move.charge) for move in moves] == [
        ("fireball", "236P", (11, 11, 11), 0),
        ("boom", "[4]6P", (3, 0), 10),
    ]


@pytest.mark.parametrize(
    ("rules", "text", "message"),
    [
        ("arcade", 'a = "23XP"', "move 'a': character 3 of '23XP': 'X' is not a direction"),
        ("arcade", 'a = "2P6"', "character 3 of '2P6': directions must come before"),
        ("arcade", 'a = "236PP"', "character 5 of '236PP': P comes twice"),
        ("arcade", 'a = "6[4]P"', "character 2 of '6[4]P': a charge must come first"),
        ("arcade", 'a = "[46P"', "character 1 of '[46P'"),
        ("arcade", 'a = "3602P"', "360 takes no other directions"),
        ("arcade", 'a = "6556"', "neutral cannot follow neutral"),
        ("arcade", 'a = ""', "too short"),
        ("arcade", f'a = "{"23" * 9}P"', "limit of 16 directions"),
        ("press", 'a = "[4]6P"', "move 'a': character 1 of '[4]6P': press rules have no holding"),
        ("press", 'a = "236PK"', "character 5 of '236PK': press rules have no chords"),
        ("press", 'a = "656"', "press rules have no neutral"),
        (
            "arcade",
            'a = { input = "236P", windows = [5, 5] }',
            "needs 3: one for each step after the first (3, 6, P)",
        ),
        (
            "arcade",
            'a = { input = "236P", windows = [5, 0, 5] }',
            "move 'a': the window of step 3 (6) must be",
        ),
        ("arcade", 'a = { input = "236P", windows = 7.5 }', "windows must be a whole number"),
        ("arcade", 'a = { input = "236P", charge = 5 }', "does not start with a charge"),
        ("arcade", 'a = { input = "236P", widnows = 5 }', "unknown key 'widnows'"),
        ("arcade", "a = { windows = 5 }", "move 'a': it has no input"),
        ("arcade", "a = true", "move 'a': the input must be short text"),
        ("arcade", 'a = "2P"\nb = 236P', "(at line 2, column 8), in 'b = 236P'"),
        ("arcade", 'low kick = "2K"', 'a move reads "hurricane kick" = "214K"'),
        ("arcade", 'a = "2P"\na = "3P"', "line 2"),
        ("arcade", 'a = "2P"\n[moves]\nb = "3P"', "'a' stands outside the [moves] table"),
        ("arcade", '[[moves]]\ninput = "3P"', "one [moves] table"),
        ("arcade", 'version = 3\na = "2P"', "up to version 2"),
        ("arcade", "", "1 to 128 moves, not 0"),
        ("arcade", "\n".join(f'm{number} = "2P"' for number in range(129)), "1 to 128 moves, not 129"),
        ("arcade", "a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_list_is_refused_with_the_file_the_move_and_the_place(tmp_path, rules, text, message):
    path = tmp_path / "moves.toml"
    path.write_text(text)
    with pytest.raises(ValueError, match=f"moves.toml: .*{re.escape(message)}"):
        Recognizer(path, rules)


def test_a_dash_may_be_written_as_a_number():
    assert parse_move_list("dash = 66", arcade=True).moves[0].routes == ("656",)


def test_the_game_refuses_a_counter_that_could_never_fire():
    with pytest.raises(ValueError, match="'b' has the same input as 'a'"):
        gym.make("CommandInput-v0", moves={"a": "236P", "b": "236p"})


@given(st.text() | st.text("0123456789[]PK ", max_size=8).map('a = "{}"'.format), st.booleans())
def test_any_text_gives_moves_or_a_value_error(text, arcade):
    try:
        moves = parse_move_list(text, arcade).moves
    except ValueError as error:
        assert str(error)
    else:
        assert all(len(move.windows) == len(move.steps(move.routes[0])) - 1 for move in moves)
