"""Match-3 boards as people write them."""

import json
from contextlib import suppress

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.cli.board_files import Board
from pocket_arcade.cli.solve_match3 import board_reader
from pocket_arcade.envs.match3.boards import read_board

ROWS = ["HDBGLD", "BGGGBL", "GGRDHH", "GLGRGH", "GHGGRL"]
LINE, GRID = "".join(ROWS), "\n".join(ROWS)
TILES = [["RBGLDH".index(letter) for letter in row] for row in ROWS]
DIGITS = "".join(str(tile) for row in TILES for tile in row)


def spread(between, around="{}"):
    return "\n".join(around.format(between.join(row)) for row in ROWS)


def boards_in(text):
    found = board_reader().boards(text)
    for note in (item for item in found if not isinstance(item, Board) and item.is_fault):
        raise ValueError(note.message)
    return [item.tiles.tolist() for item in found if isinstance(item, Board)]


@pytest.mark.parametrize(
    "text",
    [
        *(LINE, LINE.lower(), DIGITS, " ".join(LINE), ",".join(DIGITS), " ".join(ROWS), "/".join(ROWS)),
        *(GRID, GRID.replace("\n", "\r\n"), GRID.replace("\n", "\n\n"), str(TILES), str(np.array(TILES))),
        *(
            spread(" "),
            spread(","),
            spread("; "),
            spread("\t"),
            spread(" | ", "| {} |"),
            spread('","', '"{}"'),
        ),
        f"{LINE[:20]} {LINE[20:]}",
        f"https://pad.dawnglare.com/?patt={LINE}&replay=1|2",
        f"pad.dawnglare.com/?height=5&width=6&patt={LINE.lower()}#top",
        f"My best board\n{GRID}",
        f"Board 1\n{GRID}",
        f"```text\n{GRID}\n```",
        *("\n".join([*ROWS[:gap], " ", *ROWS[gap:]]) for gap in range(1, 5)),
        f"# a comment\n\n{LINE} 9 37 1.071  # another",
        *(f"easy {'/'.join(ROWS)}", f"Level 2: {' '.join(LINE)}", f"{' '.join(ROWS)} hard", ";".join(ROWS)),
        *(
            json.dumps({"id": 3, "board": TILES}),
            json.dumps({"board": LINE}),
            repr(np.array(TILES, np.int16)),
        ),
        *(str(np.array(TILES, float)), f"5 6\n{GRID}", f"Hard\n{GRID}", f"1\n{LINE}", f"// 5 x 6\n{GRID}"),
        *(f"0,1,2,3,4,5\n{rows}" for rows in (spread(","), "\n".join(str(row)[1:-1] for row in TILES))),
        ",0,1,2,3,4,5\n" + "\n".join(f"{number},{','.join(row)}" for number, row in enumerate(ROWS)),
        "\n".join(";".join(f"{tile},0" for tile in row) for row in TILES),
        "+---+---+\n" + spread(" | ", "| {} |\n+---+---+"),
        LINE.translate(str.maketrans("RBGLDH", "火水木光闇回")),
        "今日の盤面\n" + GRID.translate(str.maketrans("RBGLDH", "ＲＢＧＬＤＨ")),  # noqa: RUF001
        f"[https://pad.dawnglare.com/?patt={LINE}](https://pad.dawnglare.com/?patt={LINE})",
        f"see <https://pad.dawnglare.com/?height=5&amp;width=6&amp;patt={LINE}>, please",
        f"name,board,combos\nfirst,{LINE},9\n,,\n",
    ],
)
def test_every_pasted_form_is_the_same_board(text):
    assert boards_in(text) == [TILES]


@pytest.mark.parametrize(
    "board", [ROWS, list(LINE), [list(row) for row in ROWS], np.ravel(TILES), np.asfortranarray(TILES)]
)
def test_lists_and_arrays_are_read(board):
    assert read_board(board).tolist() == TILES


def test_a_line_takes_its_shape_from_its_length():
    assert [read_board("J" * 10 + "p" * more).shape for more in (10, 20, 32)] == [(4, 5), (5, 6), (6, 7)]


@pytest.mark.parametrize(
    ("text", "shapes", "remark"),
    [
        ("RRB GGB LLB\n" * 3, [(3, 3)] * 3, None),
        (f"6 5\n{LINE}\n{LINE}", [(6, 5)] * 2, "as a size"),
        (f"{GRID}\n{GRID}", [(10, 6)], "10 rows of 6 as one board"),
        (f"10x6\n{GRID}\n{GRID}", [(10, 6)], "as a size"),
        (f"{GRID}\n{GRID}\n\n{GRID}", [(10, 6), (5, 6)], None),
        (repr(np.array(TILES * 2)), [(10, 6)], None),
        ("[[0, 1, 2],\n [1, 2, 0],\n [2, 0, 1],\n [3, 1, 2]]", [(4, 3)], None),
        ("0 1 2\n1 2 0\n2 0 1\n1 1 2", [(4, 3)], None),
        ("0,1,2\n1,2,0\n1,0,1", [(3, 3)], None),
        ("0,1,2,3,4\n" + "1.0,2.0,0.0,0.0,1.0\n" * 3, [(3, 5)], "the numbers of the columns"),
        ("#0,1,2\n1,2,0\n2,0,1\n1,1,2", [(3, 3)], None),
        (f"Mine\n{GRID}\n---\n{GRID}", [(5, 6)] * 2, "'Mine' as a title"),
        (json.dumps([TILES, TILES]), [(5, 6)] * 2, None),
        (f"https://pad.dawnglare.com/?width=5&patt={LINE}", [(6, 5)], None),
        ("[[10 10 10]\n [10  2 10]\n [ 1  2  0]]", [(3, 3)], None),
    ],
)
def test_a_chosen_reading_is_said(text, shapes, remark):
    assert [np.shape(board) for board in boards_in(text)] == shapes
    notes = [item.message for item in board_reader().boards(text) if not isinstance(item, Board)]
    assert [remark in message for message in notes] == [True] * bool(remark)


def test_a_file_may_mix_lines_and_grids():
    text = f"Boards of the day\n{LINE}\n\n{GRID}\n\nSecond grid\n{GRID}\n{DIGITS}\n"
    assert [item.number for item in board_reader().boards(text) if isinstance(item, Board)] == [2, 4, 11, 16]
    assert boards_in(text) == [TILES] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,2,3,4\n" + "1,2,0,0,1\n" * 3, "tiles or pandas's header"),
        ("0,1,2\n1,2,0\n2,0,1\n1,1,2", "tiles or pandas's header"),
        ("".join(f"{row},1,2,0\n" for row in range(5)), "tiles or row numbers"),
        (LINE[:-1], "29 tiles, not 20, 30 or 42"),
        (LINE[:-1] + "X", r"'X' \(tile 30\)"),
        (LINE[:-1] + "1", "all letters or all digits"),
        (GRID[:-1], "row 5 has 5 tiles, but row 1 has 6"),
        ("XXXGLD\n" + GRID, r"'X' \(row 1, tile 1\)"),
        ("n/a" + spread(",")[1:], r"'N' \(row 1, tile 1\)"),
        (f"{GRID}\n\n{ROWS[0]}\n\n{GRID}", "6 tiles"),
        ("RB\nBR\nRB", "each side must be from 3 to 16"),
        ("1 2 11\n" * 3, "one digit"),
        ("G,G,,R\nB,G,,B\nR,G,,R", "cell is missing"),
        ("G\tG\tR\n\tB\tG\tB\nG\tR\tR", "cell is missing"),
        ("https://pad.dawnglare.com/?s=Ab3xZ0", "short link .* paste"),
        (f"https://pad.dawnglare.com/?height=5&width=5&patt={LINE}", "height and width"),
        (f"easy {LINE[:-1]}", "29 tiles"),
        ("RYY/YYB/GYY", "'Y'"),
        (f"easy {'/'.join(ROWS)[:-1]}", "row"),
        ("0,1,3,2\n1,3,0,0\n2,0,2,2", "tiles or row numbers"),
        (".../.../...", "no tiles"),
        (f"{LINE}\nnonsense", "'nonsense' is no board"),
    ],
)
def test_a_spoilt_board_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        boards_in(text)


@given(st.text() | st.text("RBGr012. ,/\n[]#x", max_size=80))
def test_any_text_gives_boards_or_a_value_error(text):
    boards = [item.tiles for item in board_reader().boards(text) if isinstance(item, Board)]
    with suppress(ValueError):
        boards.append(read_board(text))
    for tiles in boards:
        assert min(tiles.shape) >= 3 and tiles.min() >= 0 and tiles.max() <= 10


@pytest.mark.parametrize("shape", [(5, 6), (6, 5), (10, 3)])
def test_the_cells_of_an_observation_keep_their_shape(shape):
    observation, _ = gym.make("Match3Combo-v0", rows=shape[0], columns=shape[1]).reset(seed=0)
    assert read_board(observation[:30]).shape == shape
