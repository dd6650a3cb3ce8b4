import json


def test_solve_scores_a_board_as_it_stands(cli):
    answer = json.loads(cli("solve", "match3", "RRR/BGB/GGG", "--max-moves", 0, "--json").out)
    assert list(answer) == ["path", "combos", "tiles", "seconds", "line"]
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
