"""Which pattern databases each shape of board uses, and getting them ready."""

import sys
from functools import cache
from itertools import accumulate
from math import factorial
from threading import Lock
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.exact.patterns import (
    WORD,
    Indexing,
    build_table,
    make_indexing,
    table_words,
    words_per_layout,
)
from pocket_arcade.agents.puzzle.exact.pruning import move_machine
from pocket_arcade.agents.puzzle.exact.table_files import cached_table
from pocket_arcade.agents.puzzle.moves import Shape
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.reading import MEGABYTE

MAX_EXACT_CELLS = 16  # every search ends within minutes
MIN_GROUPS = 3  # the search is compiled once for each number of groups and views
DUPLICATE_MOVES = 8, 12  # the longest that are pruned, up to 16 cells and beyond
_BUILD_ARRAYS = 4  # the table, the positions seen, the frontier, and the saved file's pages
_PROCESS_MEGABYTES = 200  # Python, Numba and the tables' index

# The goal, row by row, with a letter for each tile's group. The distances of one partition's groups add up,
# and the search takes the greatest sum of its views: each partition, and on a square its reflection too.
# Wide boards are solved as their tall reflections.
PARTITIONS: dict[str, dict[Shape, tuple[str, ...]]] = {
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
        (5, 5): ("aaabb aaabb ccdbb ccddd ccdd",),  # Korf and Felner's
    },
}
# The moves that the hardest board needs (OEIS A151944).
LONGEST = {(5, 2): 55, (6, 2): 80, (7, 2): 108, (8, 2): 140, (4, 3): 53, (5, 3): 84, (4, 4): 80}


class Tables(NamedTuple):
    indexing: Indexing
    bits: Array  # every group's table, end to end
    cell_in_view: Array  # [view, cell]
    homes: Array  # [view, group]: the set of cells where its tiles belong, in that view
    starts: Array  # [view, group]: its table's first bit
    strides: Array  # [view, group]: bits per layout
    machine: Array  # see `move_machine`
    # Numbered in tuples, whose lengths the compiler knows:
    views: tuple[int, ...]
    groups: tuple[int, ...]


_loading = Lock()


@cache
def has_tables(shape: Shape) -> bool:
    return any(shape in by_shape for by_shape in PARTITIONS.values())


def load_tables(shape: Shape, size: str, blank: int) -> Tables:
    """For the standard goal whose blank is in the cell `blank`. Builds them on first use.

    A shape that has one set of tables uses it for both sizes.
    """
    if shape not in PARTITIONS[size]:
        size = next(name for name in PARTITIONS if shape in PARTITIONS[name])
    with _loading:
        return _load(shape, size, blank)


def _groups(partition: str, shape: Shape, blank: int, reflect: bool = False) -> list[tuple[int, ...]]:
    """Each group's tiles, once the blank has slid left and up from the last cell to its own."""
    letters = np.array([*partition.replace(" ", ""), ""]).reshape(shape)
    letters = letters.T if reflect else letters
    row, column = divmod(blank, shape[1])
    letters[-1, column:] = np.roll(letters[-1, column:], 1)
    letters[row:, column] = np.roll(letters[row:, column], 1)
    return [tuple((np.flatnonzero(letters == name) + 1).tolist()) for name in np.unique(letters)[1:]]


def _views(shape: Shape, size: str, blank: int) -> list[tuple[Array, list[tuple[int, ...]]]]:
    """For each view, where it sees each cell, and its groups."""
    cells = np.arange(shape[0] * shape[1])
    reflected = cells.reshape(shape).T.ravel()
    views = []
    for partition in PARTITIONS[size][shape]:
        views.append((cells, _groups(partition, shape, blank)))
        if shape[0] == shape[1] and reflected[blank] == blank:
            views.append((reflected, views[-1][1]))
        elif shape[0] == shape[1]:  # the goal is not its own reflection, so this view needs its own tables
            views.append((cells, _groups(partition, shape, blank, reflect=True)))
    return views if len(views) > 1 else views * 2


@cache
def _load(shape: Shape, size: str, blank: int) -> Tables:
    (rows, columns), views = shape, _views(shape, size, blank)
    groups = sorted({tiles for _, view_groups in views for tiles in view_groups})
    indexing = make_indexing(rows, columns, max(map(len, groups)))
    edges = [0, *accumulate(table_words(indexing, len(tiles)) for tiles in groups)]
    file_size = edges[-1] * WORD // 8

    def build() -> Array:
        if size == "large":
            _announce(file_size)
        return _build(indexing, groups, blank, edges, f"Building the {size} {rows}x{columns} tables")

    name = f"puzzle-{rows}x{columns}-{size}" + ("" if blank == rows * columns - 1 else f"-blank{blank}")
    bits = cached_table(name, groups, file_size, build).view(np.int64)
    most_groups = max(MIN_GROUPS, *(len(view_groups) for _, view_groups in views))
    homes, starts, strides = np.zeros((3, len(views), most_groups), np.int64)
    for view, (_, view_groups) in enumerate(views):
        for group, tiles in enumerate(view_groups):
            homes[view, group] = sum(1 << (tile - 1) for tile in tiles)
            starts[view, group] = edges[groups.index(tiles)] * WORD
            strides[view, group] = words_per_layout(len(tiles)) * WORD
    machine = move_machine(shape, DUPLICATE_MOVES[rows * columns > MAX_EXACT_CELLS])
    cell_in_view = np.stack([cells for cells, _ in views])
    numbers = tuple(range(len(views))), tuple(range(most_groups))
    return Tables(indexing, bits, cell_in_view, homes, starts, strides, machine, *numbers)


def _announce(file_size: int) -> None:
    megabytes = file_size / MEGABYTE
    memory = round(_PROCESS_MEGABYTES + _BUILD_ARRAYS * megabytes, -2)
    print(
        f"The large tables are built once. That takes under a minute, about {memory:.0f} MB of "
        f"memory, and {megabytes:.0f} MB of disk in {cache_folder() / 'tables'}.",
        file=sys.stderr,
        flush=True,
    )


def _build(
    indexing: Indexing, groups: list[tuple[int, ...]], blank: int, edges: list[int], title: str
) -> Array:
    from tqdm import tqdm

    bits = np.zeros(edges[-1], np.int64)
    positions = sum(int(indexing.layout_counts[len(tiles)]) * factorial(len(tiles)) for tiles in groups)
    # No time to go is shown: the first levels are tiny, and would predict years.
    with tqdm(desc=title, total=positions, bar_format="{l_bar}{bar}| {elapsed}", mininterval=0.25) as bar:
        for group, tiles in enumerate(groups):
            build_table(indexing, tiles, blank, bits[edges[group] : edges[group + 1]], bar.update)
        bar.update(positions - bar.n)  # the rest cannot be reached
    return bits
