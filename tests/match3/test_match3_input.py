import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.match3.board_files import split_boards
from pocket_arcade.envs.match3.boards import read_board

ROWS = ["HDBGLD", "BGGGBL", "GGRDHH", "GLGRGH", "GHGGRL"]
LINE, GRID = "".join(ROWS), "\n".join(ROWS)
TILES = [["RBGLDH".index(letter) for letter in row] for row in ROWS]
DIGITS = "".join(str(tile) for row in TILES for tile in row)


def spread(between, around="{}"):
    return "\n".join(around.format(between.join(row)) for row in ROWS)


def boards_in(text):
    return [read_board(board).tolist() for _, board in split_boards(text)]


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


def test_a_file_may_mix_lines_and_grids():
    text = f"Boards of the day\n{LINE}\n\n{GRID}\n\nSecond grid\n{GRID}\n{DIGITS}\n"
    assert [line for line, _ in split_boards(text)] == [2, 4, 11, 16]
    assert boards_in(text) == [TILES] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINE[:-1], "29 tiles, not 20, 30 or 42"),
        (LINE[:-1] + "X", r"'X' \(tile 30\)"),
        (LINE[:-1] + "1", "all letters or all digits"),
        (GRID[:-1], "row 5 has 5 tiles, but row 1 has 6"),
        ("XXXGLD\n" + GRID, r"'X' \(row 1, tile 1\)"),
        ("n/a" + spread(",")[1:], r"'n' \(row 1, tile 1\)"),
        (f"{GRID}\n\n{ROWS[0]}\n\n{GRID}", "6 tiles"),
        ("RB\nBR\nRB", "each side must be from 3 to 16"),
        ("1.0,2.0,3.0\n" * 3, "one digit"),
        (".../.../...", "no tiles"),
        (f"{LINE}\nnonsense", "'n'"),
    ],
)
def test_a_spoilt_board_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        boards_in(text)


@given(st.text() | st.text("RBGr012. ,/\n[]#x", max_size=80))
def test_any_text_gives_boards_or_a_value_error(text):
    for _, board in [(0, text), *split_boards(text)]:
        with suppress(ValueError):
            tiles = read_board(board)
            assert min(tiles.shape) >= 3 and tiles.min() >= 0 and tiles.max() <= 10


def test_solve_scores_a_board_as_it_stands(cli):
    answer = json.loads(cli("solve", "match3", "RRR/BGB/GGG", "--max-moves", 0, "--json").out)
    assert list(answer) == ["path", "combos", "tiles", "seconds"]
    assert (len(answer["path"]), answer["combos"], answer["tiles"]) == (1, 2, 6)


def test_solve_shows_the_route_on_the_board(cli):
    summary, *rest = cli("solve", "match3", "001", "230", "456").out.splitlines()
    assert summary.startswith("1 combo, 3 tiles, 1 move")
    assert rest[0] in ("From row 2, column 3: up", "From row 1, column 3: down")
    assert [line.split()[-3:] for line in rest[2:7:2]] == [list("000"), list("231"), list("456")]
    assert rest[3].strip() in "^v" and "[" in rest[2] + rest[4]


def test_solve_answers_a_file_in_order_and_names_a_bad_line(cli):
    lines = "RRR/BGB/GGG\nRRR/BG/GGG\nRRB/BGB/GGR\n"
    result = cli("solve", "match3", "--file", "-", "--json", "--jobs", 2, "--max-moves", 0, stdin=lines)
    assert [json.loads(line).get("combos") for line in result.out.splitlines()] == [2, None, 0]
    assert result.status == 2
    assert "line 2: row 2 has 2 tiles" in result.err


def test_solve_animates_the_route(cli, tmp_path):
    assert cli("solve", "match3", "RRB/GLR/DHJ", "--diagonals", "--out", "route.gif").status == 0
    assert (tmp_path / "route.gif").read_bytes().startswith(b"GIF")
