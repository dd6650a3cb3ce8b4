"""Beam search over the routes of one drag. Python drives it a move at a time, so Ctrl-C gets through."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.match3.judge import every_third_bit, judge
from pocket_arcade.agents.match3.weights import Situation, Weights, fitted_factors, urgency, weights_in
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import (
    PLANES,
    Planes,
    Width,
    any_set,
    first_bit,
    lanes_for,
    load,
    load_many,
    store,
    store_numbers,
)
from pocket_arcade.envs.jit.intrinsics import count_bits, prefetch, stack_words
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import (
    EVERY_CELL,
    Layout,
    cell_set,
    exchange,
    make_layout,
    to_code_planes,
    to_words,
)
from pocket_arcade.envs.match3.rules import list_neighbours

# Nodes are words shaped [row, node, word]. After the board's planes come the held cell, and its next cells.
HELD_ROW, TARGETS_ROW = PLANES, PLANES + 1
_NO_CHILD, _ALWAYS_KEPT = np.iinfo(np.int32).min, np.iinfo(np.int32).max
_AT_ONCE = 32
PATIENCE = 60  # moves with no gain, after which a search gives up
CROWDING = 17  # the promise that routes lose for each eighth of a doubling of those that end in their cell
_MULTIPLIERS = np.random.PCG64(0).random_raw((PLANES, 4)) | np.uint64(1)


class Problem(NamedTuple):
    """A drag to search for."""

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

    @property
    def situation(self) -> Situation:
        """At the start of the search."""
        counts = np.bincount(self.tiles[self.tiles != self.colors])
        needed, largest = self.most * (3 if self.by_combos else 1) / counts.sum(), counts.max() / counts.sum()
        tightness, dominance = np.clip([(needed - 0.8) / 0.2, (largest - 0.3) / 0.2], 0, 1).tolist()
        return Situation(1.0, 0.0, tightness, dominance, urgency(self.max_moves))

    def width_for(self, nodes_per_move: int) -> int:
        """The beam whose moves cost about as much as judging so many boards of one word."""
        words = -(-self.tiles.size // 64)
        cost = 1 if words == 1 else 8 * words
        return max(1, nodes_per_move // (cost * (7 if self.diagonals else 3)))


def search_layout(rows: int, columns: int) -> Layout:
    return make_layout(rows, columns, 32 if rows * columns <= 32 else 64)


class Children(NamedTuple):
    """What one more move leads to. They come in groups of `lanes`, whose parents lie side by side."""

    first_parents: Array  # of each group
    cells: Array  # where the held tile has gone
    gains: Array  # the combos or tiles that a release would clear, or -1 in a place with no child
    promises: Array


class Level(NamedTuple):
    """The routes that the beam kept at one length."""

    parents: Array  # their places among those one move shorter
    cells: Array
    gains: Array


class Best(NamedTuple):
    """The first route that cleared the most so far."""

    gain: int
    moves: int
    place: int


@kernel(inline=True)
def load_planes(nodes: Array, node: int, width: Width) -> Planes:
    """The boards of several nodes, from one on."""
    room = nodes.shape[1]
    return (
        load_many(nodes, node, width),
        load_many(nodes, room + node, width),
        load_many(nodes, 2 * room + node, width),
        load_many(nodes, 3 * room + node, width),
    )


@kernel
def expand(
    layout: Layout,
    weights: Weights,
    colors: int,
    by_combos: bool,
    nodes: Array,
    size: int,
    lanes: int,
    children: Children,
) -> int:
    """Judges every move of every node, and returns the places that it filled. Some hold no child."""
    room, thirds, groups = nodes.shape[1], every_third_bit(layout), 0
    for first in range(0, size, lanes):
        planes = load_planes(nodes, first, layout.width)
        held = load_many(nodes, HELD_ROW * room + first, layout.width)
        targets = load_many(nodes, TARGETS_ROW * room + first, layout.width)
        while any_set(targets):
            target = targets & ~(targets - 1)
            targets ^= target
            moved = exchange(planes, held | target)
            gains, promises = judge(layout, weights, colors, by_combos, thirds, moved, target, held)
            children.first_parents[groups] = first
            store_numbers(children.cells, groups * lanes, first_bit(target))
            store_numbers(children.gains, groups * lanes, gains | (target == 0))
            store_numbers(
                children.promises, groups * lanes, promises & (target != 0) | (target == 0) & _NO_CHILD
            )
            groups += 1
    return groups * lanes


@kernel
def _penalize(children: Children, places: int, lanes: int, penalties: Array) -> None:
    """Takes each parent's penalty from its children's promises."""
    for group in range(places // lanes):
        promises, own = children.promises[group * lanes :], penalties[children.first_parents[group] :]
        for lane in range(lanes):
            promises[lane] -= own[lane] * (promises[lane] != _NO_CHILD)


@kernel
def _select(promises: Array, bar: int, ties: int, chosen: Array) -> int:
    """Lists the children over the bar, and some that tie with it."""
    passed = 0
    for child in range(len(promises)):
        chosen[np.uint64(passed)] = child
        passed += (promises[child] > bar) | (promises[child] == bar) & (ties > 0)
        ties -= promises[child] == bar
    return passed


@kernel(inline=True)
def _make_node(
    layout: Layout, neighbours: Array, parents: Array, parent: int, cell: int, nodes: Array, node: int
) -> np.uint64:
    """Moves a parent's held tile to a cell, and returns a hash of the new position."""
    width, room = layout.width, nodes.shape[1]
    came_from, held = (
        load(parents, HELD_ROW * room + parent, width),
        (cell_set(layout, EVERY_CELL) & 1) << cell,
    )
    planes = (
        load(parents, parent, width),
        load(parents, room + parent, width),
        load(parents, 2 * room + parent, width),
        load(parents, 3 * room + parent, width),
    )
    store(nodes, HELD_ROW * room + node, held)
    store(nodes, TARGETS_ROW * room + node, load(neighbours, cell, width) & ~came_from)
    moved, key = exchange(planes, came_from | held), np.uint64(cell)
    for plane in range(PLANES):
        store(nodes, plane * room + node, moved[plane])
        for word in range(len(width)):
            bits = np.uint64(nodes[plane, np.uint64(node), word])
            key += (bits ^ bits >> 29) * _MULTIPLIERS[plane, word]
    return mix(key)


@kernel
def _keep_unseen(
    layout: Layout,
    neighbours: Array,
    parents: Array,
    children: Children,
    lanes: int,
    chosen: Array,
    seen: Array,
    nodes: Array,
    level: Level,
) -> int:
    """Makes nodes of the chosen children but those that `seen` remembers, and returns how many.

    A few keys are worked out at a time, so that the processor can wait for many look-ups at once.
    """
    room, keys, lane_bits, size = nodes.shape[1], stack_words(_AT_ONCE), count_bits(np.uint64(lanes - 1)), 0
    for first in range(0, len(chosen), _AT_ONCE):
        some, start = chosen[first : first + _AT_ONCE], size
        for place in range(len(some)):
            child, node = np.uint64(some[place]), np.uint64(start + place)
            parent = level.parents[node] = children.first_parents[child >> lane_bits] + (
                some[place] & lanes - 1
            )
            cell = int(np.int64(children.cells[child]))
            keys[place] = _make_node(layout, neighbours, parents, parent, cell, nodes, start + place)
            prefetch(seen, int(np.int64(keys[place])) & len(seen) - 1)
        for place in range(len(some)):
            child, node = np.uint64(some[place]), np.uint64(size)
            for row in range(TARGETS_ROW + 1):
                store(nodes, row * room + size, load(nodes, row * room + start + place, layout.width))
            level.parents[node] = level.parents[np.uint64(start + place)]
            level.cells[node], level.gains[node] = children.cells[child], children.gains[child]
            slot, mark = keys[place] & np.uint64(len(seen) - 1), np.uint32(keys[place] >> 32)
            size += seen[slot] != mark  # otherwise the next one overwrites it
            seen[slot] = mark
    return size


@cache
def _neighbour_sets(rows: int, columns: int, diagonals: bool) -> Array:
    """[cell, other]: whether a held tile can go from one to the other."""
    flags = np.zeros((rows * columns,) * 2, np.bool_)
    np.put_along_axis(flags, list_neighbours(rows, columns, diagonals).astype(np.intp), True, axis=1)
    np.fill_diagonal(flags, False)
    return flags


class Beam:
    """The most promising routes of one length. The first `advance` picks a tile, and later ones move it.

    Left alone, a beam fills with variations of a few routes. With `spread` it favours those that hold their
    tile where few others do.
    """

    def __init__(
        self, problem: Problem, widest: int, factors: Array | None = None, spread: bool = True
    ) -> None:
        self._spread = spread
        self.problem, self.layout = problem, search_layout(*problem.tiles.shape)
        self.most, self.situation = problem.most, problem.situation
        self._factors = fitted_factors(problem.by_combos) if factors is None else factors
        tiles, word = problem.tiles.ravel(), self.layout.sets.dtype
        bits, words, filled = 8 * word.itemsize, len(self.layout.width), tiles != problem.colors
        self.lanes = lanes_for(words, bits)
        self._neighbours = to_words(_neighbour_sets(*problem.tiles.shape, problem.diagonals) & filled, bits)

        room = widest + self.lanes
        self._nodes, self._spare_nodes = np.zeros((2, TARGETS_ROW + 1, room, words), word)
        self._nodes[:PLANES, 0] = to_code_planes(tiles, problem.colors, bits)
        picks = filled if problem.held is None else np.arange(tiles.size) == problem.held
        self._nodes[TARGETS_ROW, 0] = to_words(picks, bits)
        self.size = 1

        # Only a tile just picked can go every way, since later moves never turn straight back.
        places = max(
            room * (7 if problem.diagonals else 3), tiles.size * max(self.lanes, 16) + 8 * self.lanes
        )
        self._children = Children(
            np.empty(places // self.lanes + 1, np.int32),
            *(np.empty(places, kind) for kind in (np.uint8, np.int16, np.int32)),
        )
        self._ranked, self._chosen = np.empty(places, np.int32), np.empty(room, np.int32)
        self._gains, self._seen = np.empty(room, np.int16), np.zeros(2 << widest.bit_length(), np.uint32)
        self.parents: list[Array] = []  # for each length, each route's place among those one move shorter
        self._cells: list[Array] = []
        self.best = Best(-1, 0, 0)
        self.is_exhaustive = True  # whether it has had room for every route so far

    @property
    def moves(self) -> int:
        return len(self.parents) - 1

    @property
    def is_spent(self) -> bool:
        return not self.size or self.moves in (self.problem.max_moves, self.best.moves + PATIENCE)

    @property
    def nodes(self) -> Array:
        """The routes' boards and held cells, until the next `advance`."""
        return self._nodes[:, : self.size]

    def advance(self, width: int) -> Array:
        """Keeps up to `width` routes one move longer. Returns what each clears, valid until the next call."""
        problem, layout, children = self.problem, self.layout, self._children
        self._nodes[TARGETS_ROW, self.size : self.size + self.lanes] = 0
        weights, nodes, lanes = weights_in(self.situation, self._factors), self._nodes, self.lanes
        places = expand(layout, weights, problem.colors, problem.by_combos, nodes, self.size, lanes, children)
        if self._spread and self.moves >= 0:
            _penalize(children, places, lanes, self._crowding())
        chosen = self._most_promising(places, width)
        level = Level(np.empty(len(chosen), np.int32), np.empty(len(chosen), np.uint8), self._gains)
        self._nodes, self._spare_nodes = self._spare_nodes, nodes
        self.size = _keep_unseen(
            layout, self._neighbours, nodes, children, lanes, chosen, self._seen, self._nodes, level
        )
        self.parents.append(level.parents[: self.size])
        self._cells.append(level.cells[: self.size])
        gains = self._gains[: self.size]
        if gains.max(initial=-1) > self.best.gain:
            self.best = Best(int(gains.max()), self.moves, int(gains.argmax()))
        sample = gains[:: 1 + self.size // 1024]
        self.situation = self.situation._replace(
            progress=int(sample.sum()) / max(len(sample) * self.most, 1),
            urgency=urgency(problem.max_moves - self.moves - 1),
        )
        return gains

    def _crowding(self) -> Array:
        """Each route's penalty. The logarithm is in whole numbers, so that every computer agrees."""
        cells = self._cells[-1]
        by_cell = [CROWDING * (routes**8).bit_length() for routes in np.bincount(cells).tolist()]
        return np.array(by_cell or [0], np.int32).take(np.append(cells, np.zeros(self.lanes, np.uint8)))

    def _most_promising(self, places: int, width: int) -> Array:
        promises, ranked = self._children.promises[:places], self._ranked[:places]
        if self.moves + 1 == self.problem.max_moves:  # after the last move, only what clears counts
            np.copyto(promises, self._children.gains[:places], where=promises != _NO_CHILD)
        if places:
            promises[self._children.gains[:places].argmax()] = _ALWAYS_KEPT
        bar, ties = _NO_CHILD, 0
        if places > width:
            ranked[:] = promises
            ranked.partition(places - width)
            bar = int(ranked[-width])
            ties = 0 if bar == _NO_CHILD else int(np.count_nonzero(ranked[-width:] == bar))
        self.is_exhaustive &= bar == _NO_CHILD
        return self._chosen[: _select(promises, bar, ties, self._chosen)]

    def route(self, moves: int, place: int) -> list[int]:
        """The cells of a route that was kept, the picked one first."""
        cells = []
        for length in range(moves, -1, -1):
            cells.append(int(self._cells[length][place]))
            place = self.parents[length][place]
        return cells[::-1]
