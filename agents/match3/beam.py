"""Beam search over the routes of one drag. Python drives it a move at a time, so Ctrl-C gets through."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.match3.bitboards import MAX_LANES, WORD_BITS, Width
from pocket_arcade.agents.match3.judge import (
    COLOR_PLANES,
    FOR_COMBOS,
    FOR_TILES,
    HELD_PLANE,
    Layout,
    as_words,
    judge,
    make_layout,
)
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import NONE, ONE
from pocket_arcade.envs.match3.rules import list_neighbours

PATIENCE = 60  # moves with no gain, after which the search gives up
_ALWAYS_KEPT = np.iinfo(np.int32).max


class Problem(NamedTuple):
    tiles: Array  # (rows, columns)
    colors: int  # which also stands for an empty cell
    by_combos: bool
    diagonals: bool
    max_moves: int
    held: int | None = None  # the cell to start from, if a tile is already held

    @property
    def most(self) -> int:
        """No route clears more without refills."""
        counts = np.bincount(self.tiles[self.tiles != self.colors])
        return int((counts // 3).sum() if self.by_combos else counts[counts >= 3].sum())


class Level(NamedTuple):
    """The routes that the beam kept at one length."""

    parents: Array  # their places in the level before
    bits: Array  # where they end
    gains: Array  # the combos or tiles that they clear


def beam_for(problem: Problem, nodes_per_move: int) -> int:
    """The beam whose moves cost about as much as judging so many boards of one word."""
    words = -(-problem.tiles.size // WORD_BITS)
    cost = 1 if words == 1 else 8 * words
    return max(1, nodes_per_move // (cost * (7 if problem.diagonals else 3)))


@cache
def _geometry(rows: int, columns: int, diagonals: bool) -> tuple[Layout, Array, Array]:
    """The layout, each bit's cell, and each bit's neighbouring bits."""
    cells = np.arange(rows * columns).reshape(rows, columns)[::-1].T.ravel()
    neighbours = cells.argsort()[list_neighbours(rows, columns, diagonals)[cells]]
    return make_layout(rows, columns), cells, neighbours.astype(np.uint8)


@kernel(inline=True)
def _move(width: Width, nodes: Array, node: int, here: int, there: int, children: Array, child: int) -> None:
    """Writes the child in which the tiles at two bits have changed places."""
    words = len(width)
    here_word, there_word = (here // WORD_BITS, there // WORD_BITS) if words > 1 else (0, 0)
    here, there = here % WORD_BITS, there % WORD_BITS
    for word in range(words):
        source, target = np.uint64(node * words + word), np.uint64(child * words + word)
        held = np.uint64(word == there_word) << there
        both = held | np.uint64(word == here_word) << here
        children[HELD_PLANE, target] = held
        for plane in range(COLOR_PLANES):
            leaving = nodes[plane, np.uint64(node * words + here_word)] >> here
            entered = nodes[plane, np.uint64(node * words + there_word)] >> there
            children[plane, target] = nodes[plane, source] ^ both * ((leaving ^ entered) & ONE)


@kernel
def _expand(
    width: Width,
    neighbours: Array,
    nodes: Array,
    beam: tuple[Array, Array, Array],
    children: Array,
    links: Array,
) -> int:
    """Makes every move but the one back. The rows of `links` get each child's parent and held bit."""
    kept, bits, came_from = beam
    size = 0
    for parent in range(len(kept)):
        here = int(np.int64(bits[parent]))
        for there in neighbours[here]:
            _move(width, nodes, kept[parent], here, int(np.int64(there)), children, size)
            links[0, np.uint64(size)], links[1, np.uint64(size)] = parent, there
            size += (there != here) & (there != came_from[parent])  # otherwise the next one overwrites it
    return size


@kernel
def _select(promises: Array, bar: int, ties: int, listed: Array) -> int:
    """Lists the nodes over the bar, and some that tie with it."""
    passed = 0
    for node, promise in enumerate(promises):
        listed[np.uint64(passed)] = node
        passed += (promise > bar) | (promise == bar) & (ties > 0)
        ties -= promise == bar
    return passed


@kernel
def _drop_seen(width: Width, nodes: Array, listed: Array, keys: Array, seen: Array) -> int:
    """Closes up the list over the nodes that `seen` remembers, and returns how many are left.

    The keys are all worked out first, so that the processor can wait for many look-ups at once.
    """
    keys[: len(listed)] = NONE
    for word in range(len(width)):
        for plane in range(HELD_PLANE + 1):
            for place, node in enumerate(listed):
                keys[place] = mix(keys[place] ^ nodes[plane, np.uint64(node * len(width) + word)])
    fresh = 0
    for place, node in enumerate(listed):
        key = keys[place]
        slot = key & np.uint64(len(seen) - 1)
        listed[np.uint64(fresh)] = node
        fresh += seen[slot] != key
        seen[slot] = key
    return fresh


def _plant(problem: Problem, cells: Array, nodes: Array) -> Array:
    """Writes a node for each tile that the drag may start from, and returns their bits."""
    tiles = problem.tiles
    codes = np.where(tiles == problem.colors, 0, tiles + 1)
    bits = np.flatnonzero(codes.ravel()[cells] if problem.held is None else cells == problem.held)
    for plane in range(COLOR_PLANES):
        words = as_words(codes >> plane & 1)
        nodes[plane, : len(bits) * len(words)] = np.tile(words, len(bits))
    word, bit = np.divmod(bits, WORD_BITS)
    nodes[HELD_PLANE, np.arange(len(bits)) * len(words) + word] = ONE << bit.astype(np.uint64)
    return bits


def _levels(problem: Problem, beam: int) -> Iterator[Level]:
    layout, cells, neighbours = _geometry(*problem.tiles.shape, problem.diagonals)
    empty = problem.tiles.ravel()[cells] == problem.colors
    neighbours = np.where(empty[neighbours], np.arange(len(cells), dtype=np.uint8)[:, None], neighbours)
    colors = int(problem.tiles.max(initial=0, where=problem.tiles != problem.colors)) + 1
    weights = FOR_COMBOS if problem.by_combos else FOR_TILES

    room = max(beam * neighbours.shape[1], len(cells)) + MAX_LANES
    nodes, children = np.zeros((2, HELD_PLANE + 1, room * len(layout.width)), layout.top.dtype)
    links, verdicts = np.zeros((2, 2, room), np.int32)
    listed, keys = np.zeros(room, np.int32), np.zeros(beam, np.uint64)
    seen = np.zeros(1 << (2 * beam).bit_length(), np.uint64)

    bits = _plant(problem, cells, nodes)
    size = len(bits)
    links[:, :size] = np.arange(size), bits  # a first node is its own parent
    bits = bits.astype(np.uint8)
    while size:
        judge(layout, weights, colors, problem.by_combos, nodes, size, verdicts)
        gains, promises = verdicts[:, :size]
        promises[gains.argmax()] = _ALWAYS_KEPT
        dropped = max(size - beam, 0)
        bar = np.partition(promises, dropped)[dropped]
        ties = beam - int(np.count_nonzero(promises > bar))
        passed = listed[: _select(promises, bar, ties, listed)]
        kept = passed[: _drop_seen(layout.width, nodes, passed, keys, seen)]
        parents = links[0].take(kept)
        came_from, bits = bits.take(parents), links[1].take(kept).astype(np.uint8)
        yield Level(parents, bits, gains.take(kept).astype(np.int16))
        size = _expand(layout.width, neighbours, nodes, (kept, bits, came_from), children, links)
        nodes, children = children, nodes


def best_routes(problem: Problem, beam: int, wanted: int = 1) -> list[list[int]]:
    """Up to `wanted` routes as lists of cells: those that clear most first, and of those the shortest."""
    levels: list[Level] = []
    most, best, best_at, perfect = problem.most, 0, 0, 0
    for moves, level in enumerate(_levels(problem, beam)):
        levels.append(level)
        if level.gains.max(initial=0) > best:
            best, best_at = level.gains.max(), moves
        perfect += int(np.count_nonzero(level.gains == most))
        if perfect >= wanted or moves in (problem.max_moves, best_at + PATIENCE):
            break

    gains = np.concatenate([level.gains for level in levels])
    bar = best if wanted == 1 else np.sort(gains, kind="stable")[-wanted:][0]
    chosen = np.flatnonzero(gains >= bar)
    chosen = chosen[np.argsort(-gains[chosen], kind="stable")[:wanted]]
    starts = np.cumsum([0, *(len(level.gains) for level in levels)])
    lengths = np.searchsorted(starts, chosen, side="right")
    places = chosen - starts[lengths - 1]
    bits = np.zeros((len(chosen), len(levels)), np.uint8)
    for moves, level in reversed(list(enumerate(levels))):
        reached = lengths > moves
        bits[reached, moves] = level.bits[places[reached]]
        places[reached] = level.parents[places[reached]]
    cells = _geometry(*problem.tiles.shape, problem.diagonals)[1]
    return [route[:length] for route, length in zip(cells[bits].tolist(), lengths, strict=True)]
