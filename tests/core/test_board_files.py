"""Board files as people bring them, through the `solve` commands."""

import json
import tomllib
from pathlib import Path

import pytest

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
