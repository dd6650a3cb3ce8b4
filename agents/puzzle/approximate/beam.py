"""Beam search that brings some tiles home. A beam as wide as their positions are many cannot fail."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.moves import slide_line, stride_toward
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.rules import MAX_SIDE

_ASTRAY = 1 << 32  # a score's high half counts the wanted tiles not at home; its low half is the cost
_COST = _ASTRAY - 1
_PLACE, _BLANK, _SCORE, _KEY = range(4)
_KEYS = np.random.default_rng(0).integers(1, 1 << 63, (MAX_SIDE**2, MAX_SIDE**2))


class Task(NamedTuple):
    columns: int
    destination: Array  # [blank, choice]: where it may go; a choice that it lacks leaves it in place
    scores: Array  # [tile, cell]
    keys: Array  # [tile, cell]: 0 for unwanted tiles, so boards that differ only in those count as one


class Layer(NamedTuple):
    boards: Array
    scores: Array
    keys: Array


class Beam(NamedTuple):
    layers: tuple[Layer, Layer]
    parents: Array  # of every node ever kept
    blanks: Array
    visited: Array  # a hash set of keys
    children: Array  # [child]: its parent's place in the layer, and its own blank, score and key
    ranking: Array
    buckets: Array


def bring_home(
    tiles: Array, columns: int, destination: Array, wanted: Array, costs: Array, width: int, capacity: int
) -> tuple[list[int] | None, int]:
    """The blank's path, or None if `capacity` nodes do not find one; and the nodes generated.

    It keeps the `width` boards a step whose `costs[tile, cell]` have the least sum.
    """
    cells = len(tiles)
    scores, keys = costs.astype(np.int64), np.zeros((cells, cells), np.int64)
    scores[wanted] += _ASTRAY * (np.arange(cells) != wanted[:, None] - 1)
    keys[0], keys[wanted] = _KEYS[0, :cells], _KEYS[wanted, :cells]
    children = width * destination.shape[1]
    even, odd = (Layer(np.empty((width, cells), np.uint8), *np.empty((2, width), np.int64)) for _ in range(2))
    beam = Beam(
        (even, odd),
        parents=np.empty(capacity + width, np.int32),
        blanks=np.empty(capacity + width, np.uint8),
        visited=np.zeros(1 << (3 * (capacity + width) // 2).bit_length(), np.int64),
        children=np.empty((children, 4), np.int64),
        ranking=np.empty(children, np.int32),
        buckets=np.empty(int(costs.max(axis=1).sum()) + 2, np.int32),
    )
    even.boards[0], beam.blanks[0] = tiles, tiles.argmin()
    even.scores[0] = scores[tiles, np.arange(cells)].sum()
    even.keys[0] = np.bitwise_xor.reduce(keys[tiles, np.arange(cells)])
    node, generated = _search(Task(columns, destination, scores, keys), beam, capacity)
    if node < 0:
        return None, generated
    path = []
    while node:
        path.append(int(beam.blanks[node]))
        node = beam.parents[node]
    return path[::-1], generated


@kernel
def _search(task: Task, beam: Beam, capacity: int) -> tuple[int, int]:
    """Returns the node that arrives, or -1, and the nodes generated."""
    layer, next_layer = beam.layers
    _visit(beam.visited, layer.keys[0])
    first, size, generated = 0, 1, 0
    while size and first + size <= capacity:
        for place in range(size):  # best first
            if layer.scores[place] < _ASTRAY:
                return first + place, generated
        count = _list_children(task, beam, layer, first, size)
        generated += count
        _rank(beam, count)
        first, size = first + size, _select(task, beam, layer, next_layer, first, size, count)
        layer, next_layer = next_layer, layer
    return -1, generated


@kernel
def _list_children(task: Task, beam: Beam, layer: Layer, first: int, size: int) -> int:
    count = 0
    for place in range(size):
        tiles, blank = layer.boards[place], int(np.int64(beam.blanks[first + place]))
        came_from = np.int64(beam.blanks[beam.parents[first + place]]) if first else blank
        for choice in range(task.destination.shape[1]):
            cell = int(np.int64(task.destination[blank, choice]))
            if cell in (blank, came_from):
                continue
            score, key = layer.scores[place], layer.keys[place] ^ task.keys[0, blank] ^ task.keys[0, cell]
            stride, hole = stride_toward(blank, cell, task.columns), blank
            while hole != cell:
                tile = tiles[hole + stride]
                score += task.scores[tile, hole] - task.scores[tile, hole + stride]
                key ^= task.keys[tile, hole] ^ task.keys[tile, hole + stride]
                hole += stride
            child = beam.children[count]
            child[_PLACE], child[_BLANK], child[_SCORE], child[_KEY] = place, cell, score, key
            count += 1
    return count


@kernel
def _rank(beam: Beam, count: int) -> None:
    """A counting sort of the children by cost."""
    scores, lowest, highest = beam.children[:count, _SCORE], _COST, 0
    for score in scores:
        lowest, highest = min(lowest, score & _COST), max(highest, score & _COST)
    beam.buckets[lowest : highest + 2] = 0
    for score in scores:
        beam.buckets[(score & _COST) + 1] += 1
    for cost in range(lowest, highest):
        beam.buckets[cost + 1] += beam.buckets[cost]
    for child in range(count):
        cost = scores[child] & _COST
        beam.ranking[beam.buckets[cost]] = child
        beam.buckets[cost] += 1


@kernel
def _select(
    task: Task, beam: Beam, layer: Layer, next_layer: Layer, first: int, size: int, count: int
) -> int:
    kept = 0
    for child in beam.ranking[:count]:
        place, cell, score, key = beam.children[child]
        if not _visit(beam.visited, key):
            continue
        tiles = next_layer.boards[kept]
        for index in range(len(tiles)):
            tiles[index] = layer.boards[place, index]
        slide_line(tiles, task.columns, int(np.int64(beam.blanks[first + place])), cell)
        next_layer.scores[kept], next_layer.keys[kept] = score, key
        beam.parents[first + size + kept], beam.blanks[first + size + kept] = first + place, cell
        kept += 1
        if kept == len(next_layer.scores):
            break
    return kept


@kernel(inline=True)
def _visit(visited: Array, key: int) -> bool:
    """Adds a key to the set, and returns whether it is new."""
    slot = key & (len(visited) - 1)
    while visited[slot] != 0 and visited[slot] != key:
        slot = (slot + 1) & (len(visited) - 1)
    is_new = visited[slot] == 0
    visited[slot] = key
    return bool(is_new)
