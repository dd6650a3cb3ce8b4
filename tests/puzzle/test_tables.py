"""The pattern databases' values, and their files under damage, kills and races."""

import errno
import os
import subprocess
import sys
from collections import deque

import numpy as np
import pytest

from pocket_arcade.agents.puzzle.exact import table_files
from pocket_arcade.agents.puzzle.exact.patterns import (
    WORD,
    build_table,
    group_distance,
    make_indexing,
    table_words,
    words_per_layout,
)
from pocket_arcade.agents.puzzle.exact.table_files import cached_table
from pocket_arcade.agents.puzzle.exact.tables import PARTITIONS

CONTENT = np.arange(64, dtype=np.uint8)
SLOW_BUILDER = """
import sys
import numpy as np
from pocket_arcade.agents.puzzle.exact.table_files import cached_table

def build():
    print("building", flush=True)
    sys.stdin.readline()
    return np.arange(64, dtype=np.uint8)

print(cached_table("test", "recipe", 64, build).sum())
"""


def true_distances(rows, columns, tiles, blank):
    """Over (the tiles' cells, the blank's cell), where only moves of these tiles count."""
    found, queue = {}, deque([(0, tuple(tile - 1 for tile in tiles), blank)])
    while queue:
        cost, cells, blank = queue.popleft()
        if (cells, blank) in found:
            continue
        found[cells, blank] = cost
        for cell in range(rows * columns):
            if abs(cell // columns - blank // columns) + abs(cell % columns - blank % columns) != 1:
                continue
            if cell in cells:
                queue.append((cost + 1, tuple(blank if at == cell else at for at in cells), cell))
            else:
                queue.appendleft((cost, cells, cell))
    return found


@pytest.mark.parametrize(
    ("rows", "columns", "tiles", "blank_home"),
    [(3, 3, (1, 2, 6, 8), 8), (4, 3, (2, 4, 11), 11), (4, 2, (1, 3, 4, 6, 7), 4), (5, 5, (2, 6), 0)],
)
def test_a_table_holds_the_true_distances(rows, columns, tiles, blank_home):
    indexing = make_indexing(rows, columns, len(tiles))
    table = np.zeros(table_words(indexing, len(tiles)), np.int64)
    build_table(indexing, tiles, blank_home, table, lambda positions: None)
    table.flags.writeable = False
    home, stride = sum(1 << (tile - 1) for tile in tiles), words_per_layout(len(tiles)) * WORD
    for (cells, blank), expected in true_distances(rows, columns, tiles, blank_home).items():
        reading = sorted(range(len(tiles)), key=cells.__getitem__)
        order = 0
        for place in reversed(range(len(tiles))):
            order = order * (place + 1) + sum(earlier > reading[place] for earlier in reading[:place])
        occupied = sum(1 << cell for cell in cells)
        assert group_distance(indexing, table, stride, home, occupied, order, blank) == expected


def test_every_partition_covers_its_board():
    for by_shape in PARTITIONS.values():
        for (rows, columns), partitions in by_shape.items():
            for letters in (partition.replace(" ", "") for partition in partitions):
                assert len(letters) == rows * columns - 1
                assert max(map(letters.count, letters)) <= 8


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("POCKET_ARCADE_CACHE", str(tmp_path))
    return tmp_path / "tables"


def builds_needed(recipe="recipe"):
    builds = []
    table = cached_table("test", recipe, len(CONTENT), lambda: builds.append(1) or CONTENT.copy())
    assert table.tolist() == CONTENT.tolist()
    assert not table.flags.writeable
    return len(builds)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data + b"0", lambda data: b"\1" + data[1:]],
)
def test_a_damaged_file_is_built_again(folder, damage, capsys):
    assert (builds_needed(), builds_needed()) == (1, 0)
    (path,) = folder.glob("*.bin")
    path.write_bytes(damage(path.read_bytes()))
    assert (builds_needed(), builds_needed()) == (1, 0)
    assert "damaged" in capsys.readouterr().err


def test_a_file_of_other_patterns_is_not_trusted(folder):
    assert (builds_needed(), builds_needed("another recipe")) == (1, 1)


def start_builder():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", SLOW_BUILDER], text=True, **pipes)


@pytest.mark.parametrize("killed", [False, True])
def test_a_second_process_waits_and_builds_only_if_the_first_dies(folder, killed):
    with start_builder() as first:
        assert first.stdout.readline() == "building\n"
        with start_builder() as second:
            assert "Waiting for another process" in second.stderr.readline()
            if killed:
                first.kill()
            first.communicate("\n")
            assert second.communicate("\n")[0] == "building\n" * killed + f"{CONTENT.sum()}\n"
    assert not list(folder.glob("*draft*"))
    assert builds_needed() == 0


def test_small_tables_work_without_a_cache_and_large_ones_are_refused_at_once(folder, capsys):
    folder.write_text("a file in the folder's place")
    assert builds_needed() == 1
    assert "cannot keep tables" in capsys.readouterr().err
    with pytest.raises(OSError, match=r"cannot keep tables.*POCKET_ARCADE_CACHE"):
        cached_table("test", "recipe", 200_000_000, pytest.fail)


def test_a_full_disk_leaves_the_earlier_file_whole(folder, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    builds_needed()
    with monkeypatch.context() as patch:
        patch.setattr(table_files, "_MAX_UNSAVED_BYTES", 0)
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space left"):
            builds_needed("another recipe")
    assert not list(folder.glob("*draft*"))
    assert builds_needed() == 0
