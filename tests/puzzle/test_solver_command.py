"""`pocket-arcade solve puzzle`."""

import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

from pocket_arcade.agents.puzzle.exact import tables
from pocket_arcade.envs.display import drawing

HARDEST_EIGHT = "8 6 7 2 5 4 3 0 1"


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_one_board(cli):
    result = cli("solve", "puzzle", "1", "2", "3", "/", "_", "4", "5", "--json")
    (record,) = records(result)
    assert result.status == 0
    assert list(record) == ["moves", "length", "optimal", "nodes", "seconds", "lower_bound", "line"]
    assert (record["moves"], record["length"], record["optimal"]) == ("RR", 2, True)
    assert cli("solve", "puzzle", HARDEST_EIGHT).out.startswith("31 moves, optimal")
    assert cli("solve", "puzzle", "1 2 3/_ 4 5", "--tap").out.startswith("1 tap, optimal")


def test_blank_first_moves_fit_the_board_as_given(cli):
    board = "1 5 2 3 4 0 6 7 8 9 10 11 12 13 14 15"
    assert records(cli("solve", "puzzle", board, "--goal", "blank-first", "--json"))[0]["moves"] == "UL"
    assert "--goal blank-first" in cli("solve", "puzzle", board).err


def test_goals_shapes_and_searches_reach_the_solver(cli):
    def answer(*arguments):
        return records(cli("solve", "puzzle", *arguments, "--json"))[0]

    assert answer("2 8 3/1 6 4/7 0 5", "--goal", "SNAIL")["moves"] == "UULDR"
    assert answer("1 2 3 0 4 5", "--goal", "1 2 3/4 0 5")["moves"] == "R"
    assert answer("1 2 3 0 5 4", "--shape", "3x2")["moves"] == "D"
    assert answer(HARDEST_EIGHT, "--optimal", "--jobs", 2, "--seconds", 5)["lower_bound"] == 31
    assert (
        answer("1 2 3/_ 4 5", "--algorithm", "bfs")["nodes"]
        > answer("1 2 3/_ 4 5", "--heuristic", "misplaced")["nodes"]
    )


@pytest.mark.parametrize("jobs", [1, 3])
def test_answers_keep_their_order_around_a_bad_board(cli, jobs):
    text = "\ufeffMy boards\r\n" + f"{HARDEST_EIGHT}\r\n1 2 3 4 5 6 7 7 0\r\n1 2 3 4 5 6 7 0 8\r\n" * 100
    result = cli("solve", "puzzle", "--file", "-", "--json", "--jobs", jobs, stdin=text)
    assert result.status == 2
    assert [record.get("length") for record in records(result)] == [31, None, 1] * 100
    assert "standard input, line 3: " in records(result)[1]["error"]
    assert result.err.count("7 is repeated") == 100


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "either a board or --file"),
        (["1 2 0"], "3 tiles"),
        (["1 2 3"], "write the blank"),
        (["two.txt"], "--file two.txt"),
        (["--file", "absent.txt"], "absent.txt: No such file"),
        (["--file", "-"], "no board found"),
        (["--file", "two.txt", "--out", "a.gif"], "one board"),
        (["1 2 3 0", "--out", "a.gif"], "no moves"),
        ([HARDEST_EIGHT, "--beam", "8"], "--agent value"),
        ([HARDEST_EIGHT, "--agent", "value", "--tap"], "for the expert"),
        ([HARDEST_EIGHT, "--agent", "value", "--seconds", "0"], "--seconds is for the expert"),
        (["--file", "two.txt", "--goal", "spiral"], "blank-first, snail, or a board"),
        (["--file", "two.txt", "--seconds", "nan"], "seconds must be a number"),
        (["--file", "two.txt", "--algorithm", "bfs", "--heuristic", "manhattan"], "no heuristic"),
        (["--file", "two.txt", "--algorithm", "bfs", "--tap"], "tap is for the tuned solver"),
        ([HARDEST_EIGHT, "--shape", "3"], "such as 2x8"),
        ([HARDEST_EIGHT, "--goal", "1 2/3 0"], "must be 3x3"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, arguments, reason):
    (tmp_path / "two.txt").write_text(f"{HARDEST_EIGHT}\n{HARDEST_EIGHT}")
    result = cli("solve", "puzzle", *arguments)
    assert result.status == 2
    assert reason in result.err.splitlines()[-1]
    assert result.err.count("pocket-arcade: error") == 1


def test_large_tables_are_announced_and_built_only_on_request(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path))
    monkeypatch.setitem(tables.PARTITIONS["large"], (4, 2), ("aa aa bb b",))  # a stand-in that builds at once
    board = "0 7 / 6 5 / 4 3 / 2 1"
    small = cli("solve", "puzzle", board, "--json")
    assert not list(tmp_path.glob("tables/*large*"))
    large = cli("solve", "puzzle", board, "--json", "--tables", "large")
    assert large.err.index("MB of disk") < large.err.index("Building the large 4x2 tables")
    assert records(large)[0]["length"] == records(small)[0]["length"]
    assert list(tmp_path.glob("tables/*large*.bin"))


@pytest.mark.parametrize("flags", [[], ["--tap"], ["--goal", "1 2 3/4 0 5"]])
def test_out_animates_the_solution(cli, tmp_path, flags):
    assert cli("solve", "puzzle", "1 2 3/_ 4 5", "--out", "a.gif", *flags).status == 0
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames > 10


def test_an_animation_counts_the_tiles_in_place_for_the_given_goal(cli, monkeypatch):
    readings = []
    monkeypatch.setattr(drawing, "draw_header", lambda surface, shown: readings.append(shown["in place"]))
    assert cli("solve", "puzzle", "2 8 3/1 6 4/7 0 5", "--goal", "snail", "--out", "a.gif").status == 0
    assert (readings[0], readings[-1]) == ("4 / 8", "8 / 8")


def test_ctrl_c_stops_a_long_search(tmp_path):
    boards = tmp_path / "boards.txt"
    easy, hard = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 0 15\n", "0 12 9 13 15 11 10 14 3 7 2 5 4 8 6 1\n"
    boards.write_text(easy + hard * 1000)
    command = [sys.executable, "-m", "pocket_arcade", "solve", "puzzle", "--file", boards]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("1 move,")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert "Traceback" not in err
