"""Which pattern databases each shape of board uses, and getting them ready."""

import sys
from functools import cache
from itertools import accumulate
from math import factorial
from threading import Lock
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.patterns import (
    WORD,
    Indexing,
    build_table,
    make_indexing,
    table_words,
    words_per_layout,
)
from pocket_arcade.agents.puzzle.table_files import cached_table
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.reading import MEGABYTE

VIEWS, GROUPS = 2, 3
_BUILD_ARRAYS = 4  # the table, the positions seen, the frontier, and the saved file's pages

# The goal, row by row, with a letter for each tile's group. The distances of one partition's groups add up,
# and the search takes the greater sum of two views: two partitions, or one and the board's reflection.
# Wide boards are solved as their tall reflections.
PARTITIONS: dict[str, dict[tuple[int, int], tuple[str, ...]]] = {
    "small": {
        (2, 2): ("aa a",),
        (3, 2): ("aa aa a",),
        (4, 2): ("aa aa aa a",),
        (5, 2): ("aa aa aa bb b", "aa bb bb bb b"),
        (6, 2): ("aa aa aa bb bb b", "aa aa bb bb bb b"),
        (7, 2): ("aa aa aa ab bb bb b", "aa aa aa bb bb bb b"),
        (8, 2): ("aa aa aa ab bb bb bb c", "cc aa aa aa bb bb bb b"),
        (3, 3): ("aaa aaa aa",),
        (4, 3): ("aaa aaa bbb bb", "abb abb abb aa"),
        (5, 3): ("aaa aaa abb bbb bb", "aaa aab aab bbb bb"),
        (4, 4): ("aaac aaaa bbbb bbb",),  # a fifth of the nodes of the best 6-6-3
    },
    "large": {
        (8, 2): ("aa aa aa aa bb bb bb b", "aa aa aa ab bb bb bb b"),
        (5, 3): ("aaa aaa aab bbb bb", "aaa aaa bbb bbb bb"),
        (4, 4): ("aaaa aaaa bbbb bbb",),
    },
}


class Tables(NamedTuple):
    indexing: Indexing
    bits: Array  # every group's table, end to end
    cell_in_view: Array  # [view, cell]
    homes: Array  # [view, group]: the set of cells where its tiles belong, in that view
    starts: Array  # [view, group]: its table's first bit
    strides: Array  # [view, group]: bits a layout


_loading = Lock()


def load_tables(rows: int, columns: int, size: str) -> Tables:
    """Builds them on first use. Shapes that the small tables solve at once have no large ones."""
    with _loading:
        return _load(rows, columns, size if (rows, columns) in PARTITIONS[size] else "small")


def _groups(partition: str) -> list[tuple[int, ...]]:
    letters = partition.replace(" ", "")
    return [tuple(cell + 1 for cell, at in enumerate(letters) if at == name) for name in sorted(set(letters))]


@cache
def _load(rows: int, columns: int, size: str) -> Tables:
    partitions = PARTITIONS[size][rows, columns]
    views = _groups(partitions[0]), _groups(partitions[-1])
    groups = sorted({*views[0], *views[1]})
    indexing = make_indexing(rows, columns, max(map(len, groups)))
    edges = [0, *accumulate(table_words(indexing, len(tiles)) for tiles in groups)]
    file_size = edges[-1] * WORD // 8

    def build() -> Array:
        if size == "large":
            _announce(file_size)
        return _build(indexing, groups, edges, f"Building the {size} {rows}x{columns} tables")

    bits = cached_table(f"puzzle-{rows}x{columns}-{size}", groups, file_size, build).view(np.int64)
    cells = np.arange(rows * columns)
    reflected = cells.reshape(rows, columns).T.ravel() if rows == columns else cells
    homes, starts, strides = np.zeros((3, VIEWS, GROUPS), np.int64)
    for view, view_groups in enumerate(views):
        for group, tiles in enumerate(view_groups):
            homes[view, group] = sum(1 << (tile - 1) for tile in tiles)
            starts[view, group] = edges[groups.index(tiles)] * WORD
            strides[view, group] = words_per_layout(len(tiles)) * WORD
    return Tables(indexing, bits, np.stack([cells, reflected]), homes, starts, strides)


def _announce(file_size: int) -> None:
    megabytes = file_size / MEGABYTE
    print(
        f"The large tables are built once. That takes under a minute, {_BUILD_ARRAYS * megabytes:.0f} MB of "
        f"memory, and {megabytes:.0f} MB of disk in {cache_folder() / 'tables'}.",
        file=sys.stderr,
        flush=True,
    )


def _build(indexing: Indexing, groups: list[tuple[int, ...]], edges: list[int], title: str) -> Array:
    from tqdm import tqdm

    bits = np.zeros(edges[-1], np.int64)
    positions = sum(int(indexing.layout_counts[len(tiles)]) * factorial(len(tiles)) for tiles in groups)
    # No time to go is shown: the first levels are tiny, and would predict years.
    with tqdm(desc=title, total=positions, bar_format="{l_bar}{bar}| {elapsed}", mininterval=0.25) as bar:
        for group, tiles in enumerate(groups):
            build_table(indexing, tiles, bits[edges[group] : edges[group + 1]], bar.update)
        bar.update(positions - bar.n)  # the rest cannot be reached
    return bits
