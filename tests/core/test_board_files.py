"""Board files as people bring them, through the `solve` commands."""

import csv
import io
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from pocket_arcade.cli import solve_match3, solve_puzzle
from pocket_arcade.cli.board_files import Board

CASES = tomllib.loads(Path(__file__).with_name("board_files.toml").read_text(encoding="utf-8"))["case"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_board_gets_its_answer_and_its_line(cli, case, line_end):
    lines = case["input"].splitlines()
    Path("boards.txt").write_bytes(line_end.join(lines).encode(case.get("encoding", "utf-8")))
    result = cli(*case["command"].split(), "--file", "boards.txt", "--json")
    answers = [json.loads(line) for line in result.out.splitlines()]
    assert all(1 <= answer["line"] <= len(lines) for answer in answers)
    if not case["answers"]:
        assert result.status == 2
        assert "a cell is missing" in result.err
        return
    assert result.status == 0, result.err
    found = [
        answer["length"] if "puzzle" in case["command"] else [answer["combos"], answer["tiles"]]
        for answer in answers
    ]
    assert found == case["answers"]


BOARDS = {
    "puzzle": np.array([[[8, 6, 7], [2, 5, 4], [3, 0, 1]], [[1, 2, 3], [4, 0, 6], [7, 5, 8]]]),
    "match3": np.random.default_rng(0).integers(0, 6, (2, 5, 6)),
}
READERS = {"puzzle": solve_puzzle.board_reader, "match3": solve_match3.board_reader}
NAMES = ['45\N{DEGREE SIGN}, "\N{FIRE}"', "盤面 #2; b"]


def savetxt(array, **options):
    np.savetxt(file := io.StringIO(), array, **options)
    return file.getvalue()


def table(rows, **options):
    csv.writer(file := io.StringIO(), **options).writerows(rows)
    return file.getvalue()


def frame(rows, header=True, index=True, **options):
    """As pandas writes it."""
    rows = [[at] * index + list(row) for at, row in enumerate(rows)]
    return table([[""] * index + list(range(len(rows[0]) - index))] * header + rows, **options)


def by_column(rows):
    """As `to_json` writes it."""
    return json.dumps({at: dict(enumerate(column)) for at, column in enumerate(rows.T.tolist())})


def flat(boards):
    return boards.reshape(len(boards), -1)


def named(boards):
    header = ["name", *(f"t{cell + 1}" for cell in range(boards[0].size)), "length"]
    return [header, *([name, *tiles, 3] for name, tiles in zip(NAMES, flat(boards).tolist(), strict=True))]


TABLES = {
    "savetxt": savetxt,
    "floats": lambda rows: savetxt(rows, fmt="%.1f", delimiter=",", header="mine"),
    "pandas": frame,
    "no index": lambda rows: frame(rows, index=False),
    "no header": lambda rows: frame(rows, header=False),
    "quoted": lambda rows: frame(rows, quoting=csv.QUOTE_ALL),
    "doubled line ends": lambda rows: frame(rows, index=False, lineterminator="\n\n"),
    "decimal commas": lambda rows: "Mine;;\n;;\n" + frame(rows * 1.0, delimiter=";").replace(".", ","),
    "to_json": by_column,
    "indented": lambda rows: json.dumps(rows.tolist(), indent=2),
    "records": lambda rows: "\n".join(json.dumps(dict(enumerate(row))) for row in rows.tolist()),
    "split": lambda rows: json.dumps({"columns": [*range(rows.shape[1])], "data": rows.tolist()}),
    "printed": repr,
}
TWO_READINGS = {
    ("puzzle", "grid"): ["to_json"],
    ("puzzle", "rows"): ["no index", "doubled line ends"],
    ("match3", "grid"): ["to_json", "no index", "no header", "doubled line ends"],
}
COLLECTIONS = {
    "named": lambda boards: table(named(boards)),
    "named, no header": lambda boards: table(row[:-1] for row in named(boards)[1:]),
    "sorted keys": lambda boards: "\n".join(
        json.dumps(dict(zip(named(boards)[0], row, strict=True)), sort_keys=True) for row in named(boards)[1:]
    ),
    "arrays in cells": lambda boards: table([["name", "board"], *zip(NAMES, boards, strict=True)]),
    "by name": lambda boards: json.dumps(dict(zip(NAMES, boards.tolist(), strict=True)), indent=1),
    "lines": lambda boards: "\n".join(json.dumps({"id": 1, "board": board}) for board in boards.tolist()),
    "printed": str,
}


def read(game, text):
    found = READERS[game]().boards(text.replace("\r\n", "\n"))
    return [item.tiles.tolist() if isinstance(item, Board) else item for item in found if is_kept(item)]


def is_kept(item):
    return isinstance(item, Board) or item.is_fault


@pytest.mark.parametrize("game", BOARDS)
@pytest.mark.parametrize("name", TABLES)
def test_a_saved_table_is_one_board_or_a_board_in_each_row(game, name):
    boards = BOARDS[game]
    for kind, saved, expected in [("grid", boards[0], boards[:1]), ("rows", flat(boards), boards)]:
        found = read(game, TABLES[name](saved))
        if name in TWO_READINGS.get((game, kind), ()):
            assert " may be " in found[0].message
        else:
            assert found == expected.tolist()


def test_a_random_grid_is_read_as_it_was_saved_or_refused():
    """Narrow grids in three colours often look as if they had a header or an index."""
    rng, refused = np.random.default_rng(0), 0
    for _ in range(500):
        grid = rng.integers(0, 3, rng.integers(3, (9, 5)))
        if rng.random() < 0.5:
            grid[rng.integers(2, size=len(grid)) == 0, :3] = 0, 1, 2
        for text in (table(grid), repr(grid), table(grid, lineterminator="\n\n")):
            found = read("match3", text)
            refused += found != [grid.tolist()]
            assert found == [grid.tolist()] or not any(isinstance(item, list) for item in found), text
    assert 0 < refused < 500


@pytest.mark.parametrize("game", BOARDS)
def test_json_by_row_is_read_where_it_cannot_be_by_column(game):
    assert read(game, by_column(flat(BOARDS[game]).T)) == BOARDS[game].tolist()


@pytest.mark.parametrize("game", BOARDS)
@pytest.mark.parametrize("name", COLLECTIONS)
def test_boards_beside_names(game, name):
    assert read(game, COLLECTIONS[name](BOARDS[game])) == BOARDS[game].tolist()


@pytest.mark.parametrize("game", BOARDS)
def test_a_missing_tile_is_not_blamed_on_the_name(game):
    rows = named(BOARDS[game])
    rows[1][3] = ""
    fault, board = read(game, table(rows))
    assert (fault.number, fault.message[:17], board) == (2, "a cell is missing", BOARDS[game][1].tolist())


@pytest.mark.parametrize("game", BOARDS)
@pytest.mark.parametrize("indent", [None, 1])
def test_json_that_is_cut_short_gives_no_board(game, indent):
    (fault,) = read(game, json.dumps(BOARDS[game][0].tolist(), indent=indent).rpartition("[")[0])
    assert fault.is_fault


@pytest.mark.parametrize("game", BOARDS)
@pytest.mark.parametrize("cell", ["#DIV/0!", "NaN", "", "about 2"])
def test_no_part_of_a_spoilt_grid_passes_for_a_board(game, cell):
    rows = (BOARDS[game][0] * 1.0).tolist()
    rows[0][0] = cell
    (fault,) = read(game, table(rows))
    assert fault.is_fault


def test_a_broken_json_line_spoils_no_other():
    first, fault, last = read("puzzle", '{"board": [1, 2, 0, 3]}\n{"board": [1, 2\n{"board": "1 0/3 2"}')
    assert (first, last) == ([[1, 2], [0, 3]], [[1, 0], [3, 2]])
    assert "not valid JSON" in fault.message


def test_a_stated_shape_is_used(cli):
    record = {"rows": 2, "columns": 8, "tiles": [*range(16)]}
    assert np.shape(read("puzzle", json.dumps(record))) == (1, 2, 8)
    answer = cli("solve", "match3", "RRRBGLDHJ", "--shape", "3x3", "--max-moves", 0, "--json")
    assert json.loads(answer.out)["tiles"] == 3
