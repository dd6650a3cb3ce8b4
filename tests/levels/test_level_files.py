import gymnasium as gym
import pytest
from levels.levels_boards import ID

from pocket_arcade.envs.levels.level_files import read_level, shipped_files

LEVEL = '''format_version = 1
name = "Pond"
moves = 12
colors = 4
board = """
# . . . #
. - | * @
. 1 2 3 .
"""
ice = """
# . . . #
. . . . 2
1 1 . . .
"""

[goals]
red = 20
ice = true
crates = true
'''


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "pond.toml").write_bytes(text.encode(encoding))
    return read_level(tmp_path / "pond.toml")


def test_a_level_is_played_as_it_is_drawn(tmp_path):
    assert read(tmp_path, LEVEL).name == "Pond"
    assert read(tmp_path, LEVEL.replace("Pond", "Étang\xa0\u200d池")).name == "Étang\xa0\u200d池"
    observation, info = gym.make(ID, level=str(tmp_path / "pond.toml")).reset(seed=0)
    pieces, colors, ice = observation[:432].reshape(3, 12, 12)
    assert pieces[:3, :5].tolist() == [[6, 1, 1, 1, 6], [1, 2, 3, 4, 5], [1, 7, 8, 9, 1]]
    assert (pieces[3:] == 6).all() and (pieces[:, 5:] == 6).all()
    assert ((colors > 0) == (pieces < 5)).all() and colors.max() <= 4
    assert ice[:3, :5].tolist() == [[0] * 5, [0, 0, 0, 0, 2], [1, 1, 0, 0, 0]]
    assert observation[432:].tolist() == [20, 0, 0, 0, 0, 0, 4, 6, 12, 4, 30] and info["moves_left"] == 12


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LEVEL.replace("\n", "\r\n"), "utf-8-sig"),
        (LEVEL, "utf-16"),
        (LEVEL.replace("\n", "\n\n\t"), "utf-8"),
        (LEVEL.replace(" ", ""), "utf-8"),
        (LEVEL.replace("colors", "Colours").replace("red", "RED").replace("[goals]", "[Goals]"), "utf-8"),
        (LEVEL.replace("format_version = 1", "# My first level").replace('"""', "'''"), "utf-8"),
    ],
)
def test_a_level_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    clean, other = read(tmp_path, LEVEL), read(tmp_path, text, encoding)
    assert (clean.board == other.board).all() and (clean.counters == other.counters).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "line 1: format_version is 2"),
        ('"Pond"', "Pond", "line 2"),
        ("Pond", r"Po\nd", "line 2: name must be one line"),
        ('"Pond"', "7", "line 2: name must be"),
        ("moves = 12", "moves = 0", "line 3: moves must be a whole number from 1 to 500"),
        ("moves = 12", "mvoes = 12", "line 3: unknown key 'mvoes'"),
        ("moves = 12\n", "", "moves is missing"),
        ("colors = 4", "colours = 2", "line 4: colors must be"),
        ("colors = 4", "colors = 4\nColors = 5", "colors is given twice"),
        (". - | * @", ". - x * @", "line 7: 'x' has no meaning"),
        (". 1 2 3 .", ". 1 2 3", "line 8: this row has 4 cells"),
        ('d = """\n# . . . #', 'd = """\n# . . #', "line 6: this row has 4 cells, and another has 5"),
        ('1 1 . . .\n"""', "1 1 . . .", "line 10: the drawing that starts here lacks its closing quotes"),
        ("ice = true", "ice = True", "line 18.*ice = true below"),
        (". 1 2 3 .", "." * 13, "line 8: a board has at most 12"),
        (". 1 2 3 .", "\n".join(["....."] * 11), "line 18: a board has at most 12"),
        ('d = """\n# . . . #', 'd = """\n1 1 1 1 1', "line 5: the board has no room"),
        ('e = """\n# . . . #', 'e = """\n1 . . . #', "line 11: the ice in column 1 lies in a hole"),
        ("1 1 . . .\n", "", "line 10: the ice is 2x5, and the board is 3x5"),
        (". . . . 2", ". . . . 4", "line 12: '4' has no meaning"),
        ("red = 20", "pink = 20", "line 17: pink needs colors = 6"),
        ("red = 20", "red = true", "line 17: red must be a whole number"),
        ("red = 20", "orange = 20", "line 17: unknown goal 'orange'"),
        ("red = 20", "moves = 20", r"line 17: unknown goal 'moves'; move moves above \[goals\]"),
        ("ice = true", "ice = 4", "line 18: the goal ice must be true or false"),
        (". 1 2 3 .", ". . . . .", "line 19: the level has no crates"),
        ("red = 20\nice = true\ncrates = true", "", "line 16: a level needs a goal"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, old, new, message):
    assert old in LEVEL
    with pytest.raises(ValueError, match=f"pond.toml.*{message}"):
        read(tmp_path, LEVEL.replace(old, new))


@pytest.mark.parametrize("level", [0, 37, True, 1.5, "missing.toml", "", [], [1, None], range(1, 10**9)])
def test_what_is_no_level_is_refused(level):
    with pytest.raises(ValueError, match="level"):
        gym.make(ID, level=level)


def test_the_shipped_levels_differ():
    levels = [read_level(number) for number in range(1, len(shipped_files()) + 1)]
    assert len({level.name for level in levels}) == len(levels) == 36
    assert len({level.board.tobytes() for level in levels}) == 36
