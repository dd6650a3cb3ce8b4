"""Boards as people write them."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.agents.puzzle import distances, solve
from pocket_arcade.cli.board_files import Board
from pocket_arcade.cli.solve_puzzle import board_reader
from pocket_arcade.envs.puzzle.boards import read_tiles

FIFTEEN = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 0, 15]]
OTHER = [[5, 1, 3, 4], [9, 2, 7, 8], [0, 6, 10, 12], [13, 14, 11, 15]]
EIGHT = [[8, 6, 7], [2, 5, 4], [3, 0, 1]]
OBLONG = [[1, 2, 3, 4], [5, 0, 6, 7]]
BAD = None


def written(board, between_tiles=" ", between_rows=" ", blank="0"):
    return between_rows.join(between_tiles.join(str(tile or blank) for tile in row) for row in board)


def grid(board):
    return written(board, " ", "\n")


def read_boards(text):
    return [item for item in board_reader().boards(text) if isinstance(item, Board) or item.is_fault]


def found(text):
    return [item.tiles.tolist() if isinstance(item, Board) else BAD for item in read_boards(text)]


@pytest.mark.parametrize("between_tiles", [" ", ",", ", ", ";", "; ", "\t", " | ", "\xa0"])
@pytest.mark.parametrize("between_rows", [None, "/", " / ", "\n", "\r\n"])
def test_separators_and_blanks(between_tiles, between_rows):
    for board in (FIFTEEN, EIGHT):
        for blank in ("0", "_", "x", "X", len(board) ** 2):
            text = written(board, between_tiles, between_rows or between_tiles, blank)
            assert read_tiles(text).tolist() == board
            assert found(text) == [board]
            assert found(f"{text}\n{text}\n\n{text}") == [board] * 3


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(EIGHT),
        json.dumps({"board": EIGHT}),
        str(np.array(EIGHT)),
        str(np.array(EIGHT, float)),
        "(8, 6, 7, 2, 5, 4, 3, 0, 1)",
        "[8 6 7; 2 5 4; 3 0 1]",
        "8,6,7|2,5,4|3,0,1",
        '"8","6","7","2","5","4","3","0","1"',
        "867254301",
        "```text\n8 6 7 2 5 4 3 0 1\n```",
        "easy 867254301",
        json.dumps(EIGHT, indent=2),
        repr(np.array(EIGHT, np.int16)),
        repr(list(np.ravel(EIGHT))),
        "tensor([8, 6, 7, 2, 5, 4, 3, 0, 1], dtype=torch.int16)",
        "867/254/3_1",
        "867 254 301",
        "867\r\n254\r\n3x1",
        "Puzzle #1: 8 6 7 2 5 4 3 0 1 #2 is harder",
        "board = 8 6 7 2 5 4 3 0 1  # the hardest",
        "\ufeffThe hardest\r\n# a comment\r\n\r\n8 6 7\r\n2 5 4\r\n3 0 1\r\n",
        "\n".join("867254301"),
        "8 6 7\n\n2 5 4\n\n3 0 1",
        "+---+---+---+\n| 8 | 6 | 7 |\n+---+---+---+\n| 2 | 5 | 4 |\n| 3 | _ | 1 |\n+---+---+---+",
    ],
)
def test_other_ways_of_writing(text):
    assert read_tiles(text).tolist() == EIGHT
    assert found(text) == [EIGHT]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"name": "level 2", "board": EIGHT, "id": 7, "hard": True}),
        json.dumps({"board": written(EIGHT), "length": 31}),
        json.dumps({"id": 7, "board": np.ravel(EIGHT).tolist(), "length": 31}, indent=2),
        "3 3\n8 6 7\n2 5 4\n3 0 1",
        "3 x 3\n8 6 7\n2 5 4\n3 0 1",
        "3\n 8  6  7\n 2  5  4\n 3  0  1",
        "The 2 hardest 8-puzzles\n8 6 7\n2 5 4\n3 0 1",
        "a,b,c\n8,6,7,,\n2,5,4,,\n3,0,1,,",
        "7,8,6,7,2,5,4,3,0,1,2",
        "    c1  c2  c3\n r1   8   6   7\n r2   2   5   4\n r3   3   _   1",
    ],
)
def test_a_file_may_hold_more_than_the_board(text):
    assert found(text) == [EIGHT]


@pytest.mark.parametrize(
    "board",
    [
        EIGHT,
        np.array(EIGHT, np.uint8).ravel(),
        np.array(EIGHT, np.float32),
        np.asfortranarray(EIGHT),
        list(np.array(EIGHT)),
        (8, 6, 7, 2, 5, 4, 3, "_", 1),
        list(np.ravel(EIGHT)),
    ],
)
def test_lists_and_arrays(board):
    tiles = read_tiles(board)
    assert tiles.tolist() == EIGHT
    assert tiles.dtype == np.int16
    assert tiles.flags.c_contiguous


def test_a_flat_board_takes_the_shape_asked_for():
    assert read_tiles(written(OBLONG), (2, 4)).tolist() == OBLONG
    with pytest.raises(ValueError, match="is 2x4, but must be 4x2"):
        read_tiles(OBLONG, (4, 2))
    with pytest.raises(ValueError, match="has 9 tiles, but 4x4 needs 16"):
        read_tiles(np.ravel(EIGHT), (4, 4))


def test_parity_is_no_concern_of_the_reader():
    assert read_tiles("2 1 3 0").tolist() == [[2, 1], [3, 0]]


@pytest.mark.parametrize(
    ("board", "reason"),
    [
        ("1 2 3 4 5 6 7 7 0", "7 is repeated and 8 is missing"),
        ("1 2 3 4 5 6 7 0 0", "the blank is repeated and 8 is missing"),
        ("1 2 3 4 5 6 7 9 0", "9 is out of range and 8 is missing"),
        ("1 2 3 4 5 6 7 -8 0", "-8 is out of range"),
        ("1 2 3 4 5 6 7 8 10", "the blank is missing"),
        ("1 2 3 4 5 6 7 B 0", "'B' is not a tile"),
        ([1, 2, 3.5, 0], "'3.5' is not a tile"),
        ([True, 2, 3, 0], "'True' is not a tile"),
        ([1, 2, 3, 2**16], "65536 is out of range"),
        ([1, 2, float("nan"), 0], "'nan' is not a tile"),
        ("8,6,7\n2,5,4\n3,,1", "no blank: write it as 0"),
        ("8 6 7 2 5 4 3 1", "write the blank as 0"),
        ("1 2 3 4 5 0", "6 tiles, .* split the rows with /"),
        ("1 2 3 / 4 5 / 6 7 8 0", "row 2 has 2 tiles, but row 1 has 3"),
        ([[1], [0]], "2 tiles, which make no square"),
        (np.zeros((2, 2, 2)), "not a tile"),
        (range(121), "too large"),
        (np.zeros((1000, 1000)), "too large"),
        pytest.param("1 " * 10**6, "limited to", id="long text"),
        ("", "empty"),
        ([], "empty"),
        (None, "text, a list or an array"),
    ],
)
def test_a_refusal_gives_its_reason(board, reason):
    with pytest.raises(ValueError, match=reason):
        read_tiles(board)


@pytest.mark.parametrize(
    ("text", "boards"),
    [
        (f"Board 1\n{grid(FIFTEEN)}\nBoard 2\n{grid(OTHER)}", [FIFTEEN, OTHER]),
        (f"Easy ones\n{written(FIFTEEN)}\n\nHard ones\n{written(EIGHT)}", [FIFTEEN, EIGHT]),
        (f"{grid(FIFTEEN)}\n{grid(EIGHT)}\n{grid(OTHER)}", [FIFTEEN, EIGHT, OTHER]),
        (f"{grid(OBLONG)}\n{grid(OBLONG)}", [OBLONG, OBLONG]),
        (f"{written(EIGHT)}\n{grid(FIFTEEN)}", [EIGHT, FIFTEEN]),
        (f"{written(OBLONG, ' ', '/')}\n{written(EIGHT)}\n1 2 0 3", [OBLONG, EIGHT, [[1, 2], [0, 3]]]),
        (json.dumps([FIFTEEN, OTHER]), [FIFTEEN, OTHER]),
        (json.dumps(np.reshape([FIFTEEN, OTHER], (2, 16)).tolist()), [FIFTEEN, OTHER]),
        (f"id length tiles\n1 1 {written(FIFTEEN)}\n2 8 {written(OTHER)}", [FIFTEEN, OTHER]),
        (f"{written(FIFTEEN)} 1\n{written(OTHER)} 8", [FIFTEEN, OTHER]),
        (f"1 {written(EIGHT)}\n2 {written(EIGHT)}", [EIGHT, EIGHT]),
        (f"easy,{written(FIFTEEN, ',', ',')}", [FIFTEEN]),
        (f"1) {written(EIGHT)}\nsecond: {written(EIGHT)}", [EIGHT, EIGHT]),
        (json.dumps([FIFTEEN, OTHER], indent=4), [FIFTEEN, OTHER]),
        (json.dumps([{"board": OBLONG, "id": 1}, {"id": 2, "board": EIGHT}], indent=1), [OBLONG, EIGHT]),
        (f"[{grid(OBLONG)}]", [OBLONG]),
        (f"4 x 4\n{grid(FIFTEEN)}", [FIFTEEN]),
        ("A title\n# and a comment", []),
        ("easy 867254301\n867254301,31\nlevel 2: 867/254/301\n867254301 (hard)", [EIGHT] * 4),
        (f"easy {written(EIGHT)}\nlevel 2: {written(OBLONG, ' ', '/')} (hard)", [EIGHT, OBLONG]),
        (f'id,board\n1,"{written(OBLONG, " ", "/")}"\n2,"{EIGHT}"', [OBLONG, EIGHT]),
        ('{"id": 1, "board": "867254301"}\n{"board": 867254301, "day": "2024-05-01"}', [EIGHT] * 2),
        ("123456789abcde0f\n1234/5678/9ABC/DE0F\n1234\n5678\n9ABC\nDE_F", [FIFTEEN] * 3),
        ("1 2 3 4\n5 6 7 8\n9 A B C\nD E 0 F\n1 2 3 4 5 6 7 8 9 a b c d e 0 f", [FIFTEEN] * 2),
        (f"2x4\n{written(OBLONG)}\n{written(OBLONG)}\n{written(EIGHT)}", [OBLONG, OBLONG, EIGHT]),
        ("3 2\n0 1\n4 5\n3 2", [[[0, 1], [4, 5], [3, 2]]]),
        ("3 2\n0 1\n4 5\n3 2\n0 1\n4 5", [[[3, 2], [0, 1], [4, 5]]] * 2),
        ("\n".join(written(board, "\n", "\n") for board in (FIFTEEN, OTHER)), [FIFTEEN, OTHER]),
        ("3\n" + "\n".join("867254013"), [[[8, 6, 7], [2, 5, 4], [0, 1, 3]]]),
        ("2 4\n" + written(OBLONG, "\n", "\n"), [OBLONG]),
        (f"3\n{grid(EIGHT)}\n3\n{grid(EIGHT)}", [EIGHT] * 2),
        ("0,1,2\n3,4,5\n6,7,8\n0,1,2", [[[3, 4, 5], [6, 7, 8], [0, 1, 2]]]),
        (",0,1,2\n0,8,6,7\n1,2,5,4\n2,3,0,1", [EIGHT]),
        ("   0  1  2\n0  8  6  7\n1  2  5  4\n2  3  0  1", [EIGHT]),
        (f",0,1,2,3,4,5,6,7,8\n0,{written(EIGHT, ',', ',')}", [EIGHT]),
        ("８、６、７／２、５、４／３、０、１", [EIGHT]),  # noqa: RUF001
        (f"0,1,2,3,4,5,6,7,8\n{written(EIGHT, ',', ',')}", [BAD, EIGHT]),  # a header, or a board
        # A bad board is reported as one, and no part of it passes for a smaller board.
        (f"1 {written(FIFTEEN)}", [BAD]),
        ("867254301,123456780", [BAD]),
        ("easy 867254311\n\nhard 8 6 7 2 5 4 3 1 1", [BAD, BAD]),
        ("867\n254\n311", [BAD]),
        ("\n".join("867254311"), [BAD]),
        ("86725430\n867254301", [BAD, EIGHT]),
        (f"{written(OTHER, '-', '-')}\n{written(OTHER)}", [BAD, OTHER]),
        (f"#REF!{written(FIFTEEN)[1:]}\n{written(OTHER)}", [BAD, OTHER]),
        (f"{written(FIFTEEN)} length=1\n{written(OTHER)}\n{written(OTHER)}", [FIFTEEN, OTHER, OTHER]),
        (f"{written(FIFTEEN)}\nnot a board\n{written(OTHER)}", [FIFTEEN, BAD, OTHER]),
        (f"{written(FIFTEEN)}\n1 2 3\n{written(OTHER)}", [FIFTEEN, BAD, OTHER]),
        (f"{written(EIGHT)}\n{written(EIGHT)[2:]}\n{written(EIGHT)}", [EIGHT, BAD, EIGHT]),
        (f"{written(EIGHT)}\nnot a board\n{written(EIGHT)}", [EIGHT, BAD, EIGHT]),
        (f"{written(FIFTEEN).replace('10', '1O')}\n{written(OTHER)}", [BAD, OTHER]),
        (grid(FIFTEEN).replace("14", "13"), [BAD]),
        (grid(FIFTEEN).replace(" 0", ""), [BAD]),
        (grid(FIFTEEN).replace(" 2 ", " two "), [BAD]),
        (written(FIFTEEN, " ", "/").replace("14", "13"), [BAD]),
        (f"{grid(OTHER)}\n{grid(FIFTEEN).replace('14', '13')}\n{grid(OTHER)}", [OTHER, BAD, OTHER]),
        (f"{grid(OTHER)}\n{grid(FIFTEEN[:3])}\n{grid(OTHER)}", [BAD]),
    ],
)
def test_files_of_many_boards(text, boards):
    assert found(text) == boards


def test_boards_come_with_their_first_line():
    text = f"Title\n\n{grid(EIGHT)}\n# next\n{written(FIFTEEN)}\n1 2 3"
    assert [item.number for item in read_boards(text)] == [3, 7, 8]
    assert [item.number for item in read_boards(json.dumps([EIGHT, EIGHT], indent=1))] == [3, 20]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (f"{grid(EIGHT)}\n\nHard ones\n{grid(EIGHT)}", 5, "skipped 'Hard ones' as a title"),
        (f"0,1,2\n{grid(EIGHT)}", 1, "the numbers of the columns"),
        (f"{','.join(map(str, range(16)))}\n{written(OTHER, ',', ',')}", 1, "the numbers of the columns"),
        (f"2 4\n{written(OBLONG)}", 1, "as a size"),
        (f"# id, tiles\n1 {written(EIGHT)}\n2 {written(EIGHT)}", 2, "the numbers of the rows"),
        (json.dumps({"board": EIGHT, "rows": 3}), 1, "fields rows"),
    ],
)
def test_what_is_skipped_or_chosen_is_said(text, line, words):
    notes = [item for item in board_reader().boards(text) if not isinstance(item, Board)]
    assert (line, True) in [(note.number, words in note.message) for note in notes]
    assert not any(note.is_fault for note in notes)


@pytest.mark.parametrize("side", range(2, 11))
def test_a_printed_observation_can_be_pasted(side):
    observation = np.roll(np.arange(side * side, dtype=np.int16), -1)
    board = observation.reshape(side, side)
    for text in (str(observation), repr(observation), str(board), repr(board)):
        assert [read_tiles(text).tolist()] == found(text) == [board.tolist()]


@st.composite
def solvable_boards(draw):
    rows, columns = draw(st.integers(2, 10)), draw(st.integers(2, 10))
    tiles = list(draw(st.permutations(range(1, rows * columns))))
    if sum(later < tile for place, tile in enumerate(tiles) for later in tiles[place:]) % 2:
        tiles[:2] = tiles[1::-1]
    return np.reshape([*tiles, 0], (rows, columns)).tolist()


@given(st.lists(solvable_boards(), min_size=1, max_size=3), st.sampled_from(["\n", " / "]))
def test_any_shapes_come_back_as_written(boards, between_rows):
    assert found("\n\n".join(written(board, " ", between_rows) for board in boards)) == boards


PIECES = st.sampled_from(
    [*"0123456789 ,;/|[]():#_x\n\n\n", "1 2 3 0", "1 2 3", "4 5 0", "title", "1e99", "."]
)


@given(st.text() | st.lists(PIECES, max_size=60).map("".join))
def test_any_text_gives_boards_or_reasons(text):
    boards = [board for board in found(text) if board is not BAD]
    try:
        boards.append(read_tiles(text))
    except ValueError as error:
        assert "board" in str(error) or "tile" in str(error)
    assert all(sorted(np.ravel(board)) == list(range(np.size(board))) for board in boards)


@pytest.mark.parametrize("shape", [(2, 8), (8, 2), (4, 4), (4, 9)])
def test_an_observation_is_read_in_the_shape_of_its_board(shape):
    options = {"rows": shape[0], "columns": shape[1], "scramble": 5}
    one, _ = gym.make("Puzzle15-v0", **options).reset(seed=0)
    native, _ = gym.make_vec("Puzzle15-v0", 2, **options).reset(seed=0)
    stepped, _ = gym.make_vec("Puzzle15-v0", 2, "sync", **options).reset(seed=0)
    for observation in (one, native[0], stepped[0], np.array([one, one])[0], pickle.loads(pickle.dumps(one))):
        assert read_tiles(observation).tolist() == one.reshape(shape).tolist()
    if one.size == 16:
        assert solve(one).length == distances(native)[0] == distances([one])[0] == 5
