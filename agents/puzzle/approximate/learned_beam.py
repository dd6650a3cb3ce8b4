"""Beam search over the whole board, guided by the learned estimate."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.puzzle.approximate.estimate import (
    HIDDEN,
    MAX_CELLS,
    MOVE,
    Estimate,
    hidden_term,
    move_tile,
)
from pocket_arcade.agents.puzzle.moves import Shape, destinations
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.intrinsics import prefetch
from pocket_arcade.envs.jit.kernel import kernel

MAX_VISITED = 1 << 23
_VISITED_PER_PLACE = 32  # remembers a dozen steps, the length of the shortest circle
_BUCKETS, _BUCKET_SHIFT = 2048, 2
_CELL_BITS = 6
_CELL = MAX_CELLS - 1
_KEYS = np.random.default_rng(0).integers(1 << 63, size=(MAX_CELLS, MAX_CELLS))
_DEPTH, _FIRST, _SIZE, _GENERATED, _ARRIVED, _BEST = range(6)


class Frame(NamedTuple):
    """A board that lies in the bottom right corner of the estimate's square."""

    side: int
    ends: Array  # [blank, choice]: where it may go; a choice that it lacks leaves it in place
    strides: Array  # [blank, cell]: one step of the way there
    keys: Array  # [tile, cell]: 0 at home, so that the goal's key is 0


class Layer(NamedTuple):
    boards: Array
    words: Array  # the boards' memory, for copying
    sums: Array  # of the hidden layer
    terms: Array  # for singles and pairs, less the start's
    keys: Array
    banned: Array  # a stride: the last move's opposite


class Work(NamedTuple):
    layers: tuple[Layer, Layer]
    links: Array  # for every node ever kept: its parent's place in the layer before, and its blank
    firsts: Array  # [depth]: where its links begin
    visited: Array  # parts of recent keys; a newer one overwrites an older
    child_links: Array
    child_keys: Array
    child_terms: Array
    child_scores: Array
    buckets: Array
    progress: Array


class LearnedBeam:
    """Searches from a standard board. It keeps at most `width` boards per step, and `capacity` in all."""

    def __init__(
        self, estimate: Estimate, board: Array, tap: bool, width: int, max_depth: int, capacity: int
    ) -> None:
        self._estimate, self._tap, self._max_depth = estimate, tap, max_depth
        side = round(len(estimate.codes) ** 0.5)
        self._frame, self._cells = _frame(side, board.shape, tap)
        most_children = width * self._frame.ends.shape[1]
        even, odd = (
            Layer(
                boards,
                boards.view(np.uint64),
                np.empty((width, HIDDEN), np.int16),
                np.zeros(width, np.int32),
                np.empty(width, np.int64),
                np.zeros(width, np.int8),
            )
            for boards in np.zeros((2, width, 2 * MAX_CELLS), np.uint8)
        )
        self._work = Work(
            (even, odd),
            np.empty(capacity + 1, np.int32),
            np.zeros(max_depth + 1, np.int64),
            np.zeros(min(1 << (_VISITED_PER_PLACE * width).bit_length(), MAX_VISITED), np.uint32),
            np.empty(most_children, np.int32),
            np.empty(most_children, np.int64),
            np.empty(most_children, np.int32),
            np.empty(most_children, np.int32),
            np.zeros(_BUCKETS, np.int32),
            np.array([0, 0, 1, 0, 0, 0], np.int64),
        )
        cells = np.arange(side * side)
        tiles = (cells + 1) % len(cells)
        tiles[self._cells] = np.append(0, self._cells + 1)[board.ravel()]
        even.boards[0, cells], even.boards[0, MAX_CELLS + tiles] = tiles, estimate.codes[tiles, cells]
        even.sums[0] = estimate.bias + estimate.hidden[tiles, cells].sum(axis=0, dtype=np.int16)
        even.keys[0] = np.bitwise_xor.reduce(self._frame.keys[tiles, cells])
        self._work.links[0], self._work.progress[_ARRIVED] = tiles.argmin(), even.keys[0] == 0
        self.max_width = width

    def advance(self, width: int, steps: int) -> bool:
        """Goes so many steps deeper. Returns whether the search has ended, at the goal or not."""
        width, depth = min(width, self.max_width), min(self.depth + steps, self._max_depth)
        went_on = _advance(self._estimate, self._frame, self._work, self._tap, width, depth)
        return not went_on or self.depth == self._max_depth

    @property
    def depth(self) -> int:
        return int(self._work.progress[_DEPTH])

    @property
    def kept(self) -> int:
        return int(self._work.progress[_FIRST] + self._work.progress[_SIZE])

    @property
    def nodes(self) -> int:
        return int(self._work.progress[_GENERATED])

    @property
    def arrived(self) -> bool:
        return bool(self._work.progress[_ARRIVED])

    @property
    def best_score(self) -> float:
        """The least estimate of the last step, in moves, less a constant."""
        return (int(self._work.progress[_BEST]) << _BUCKET_SHIFT) / MOVE

    def path(self) -> list[int]:
        """The blank's cells on the way to the goal, or else to a board of the last step."""
        cells = np.empty(self.depth, np.int64)
        _trace(self._work.links, self._work.firsts, cells)
        path: list[int] = self._cells.searchsorted(cells).tolist()
        return path


@cache
def _frame(side: int, shape: Shape, tap: bool) -> tuple[Frame, Array]:
    """Also gives the square's cell for each of the board's."""
    square = np.arange(side * side)
    cells = square.reshape(side, side)[-shape[0] :, -shape[1] :].ravel()
    ends = np.tile(square[:, None], sum(shape) - 2 if tap else 4)
    for blank, choices in zip(cells, cells[destinations(shape, tap)], strict=True):
        ends[blank, : (choices != blank).sum()] = choices[choices != blank]
    apart = square - square[:, None]
    strides = np.sign(apart) * np.where(abs(apart) < side, 1, side)
    keys = _KEYS[: len(square), : len(square)].copy()
    keys[0] = keys[square[1:], square[:-1]] = 0
    return Frame(side, ends.astype(np.uint8), strides.astype(np.int8), keys), cells


@kernel
def _advance(estimate: Estimate, frame: Frame, work: Work, tap: bool, width: int, max_depth: int) -> bool:
    """Returns whether the search can go on."""
    progress = work.progress
    while progress[_DEPTH] < max_depth and not progress[_ARRIVED]:
        depth, first, size = progress[_DEPTH], progress[_FIRST], progress[_SIZE]
        layer, next_layer = work.layers[depth & 1], work.layers[~depth & 1]
        links, next_links = work.links[first : first + size], work.links[first + size :]
        count = _list_children(frame, work, layer, links, tap)
        progress[_GENERATED] += count
        count = _drop_visited(work, count)
        if count == 0 or len(next_links) == 0:
            return False
        if progress[_ARRIVED]:
            next_links[0], kept = work.child_links[0], 1
        else:
            # Children are built twice, since that is quicker than storing those that will not be kept.
            _build(estimate, frame, work, layer, next_layer, links, count, False)
            kept = _keep_best(work, count, min(width, len(next_links)))
            _build(estimate, frame, work, layer, next_layer, links, kept, True)
            for child in range(kept):
                next_links[child] = work.child_links[child]
        progress[_DEPTH], progress[_FIRST], progress[_SIZE] = depth + 1, first + size, kept
        work.firsts[depth + 1] = first + size
    return not progress[_ARRIVED]


@kernel(inline=True)
def _list_children(frame: Frame, work: Work, layer: Layer, links: Array, tap: bool) -> int:
    count = np.uint64(0)
    for place in range(np.uint64(len(links))):
        board, blank, banned = layer.boards[place], np.uint64(links[place] & _CELL), layer.banned[place]
        for cell in frame.ends[blank]:
            stride, key, hole = frame.strides[blank, cell], layer.keys[place], blank
            while True:
                origin = np.uint64(np.int64(hole) + stride)
                key ^= frame.keys[board[origin], hole] ^ frame.keys[board[origin], origin]
                hole = origin
                if hole == cell:
                    break
            work.child_links[count], work.child_keys[count] = place << np.uint64(_CELL_BITS) | cell, key
            # A tap along the last one's line could have been part of it.
            count += np.uint64((stride != 0) & (stride != banned) & (not tap or stride != -banned))
    return int(np.int64(count))


@kernel(inline=True)
def _drop_visited(work: Work, count: int) -> int:
    """Keeps the new children, or only the goal if that is among them."""
    kept, mask = np.uint64(0), len(work.visited) - 1
    for child in range(count):
        prefetch(work.visited, work.child_keys[min(child + 16, count - 1)] & mask)
        key, link = work.child_keys[child], work.child_links[child]
        if key == 0:
            work.child_links[0], work.progress[_ARRIVED] = link, 1
            return 1
        slot, check = np.uint64(key & mask), np.uint32(key >> 31)
        work.child_keys[kept], work.child_links[kept] = key, link
        kept += np.uint64(work.visited[slot] != check)
        work.visited[slot] = check
    return int(np.int64(kept))


@kernel(inline=True)
def _build(
    estimate: Estimate,
    frame: Frame,
    work: Work,
    layer: Layer,
    next_layer: Layer,
    links: Array,
    count: int,
    keep: bool,
) -> None:
    """Scores the children. Unless they are kept, each overwrites the one before."""
    for child in range(np.uint64(count)):
        link, slot = work.child_links[child], child if keep else np.uint64(0)
        place, cell = np.uint64(link >> _CELL_BITS), link & _CELL
        board, sums, before = next_layer.boards[slot], next_layer.sums[slot], layer.sums[place]
        for word in range(2 * MAX_CELLS // 8):
            next_layer.words[slot, word] = layer.words[place, word]
        blank = links[place] & _CELL
        stride = frame.strides[np.uint64(blank), np.uint64(cell)]
        hole = blank + stride
        terms = layer.terms[place] + move_tile(estimate, board, before, sums, hole, blank)
        while hole != cell:
            terms += move_tile(estimate, board, sums, sums, hole + stride, hole)
            hole += stride
        if keep:
            next_layer.terms[slot], next_layer.keys[slot] = work.child_terms[child], work.child_keys[child]
            next_layer.banned[slot] = -stride
        else:
            work.child_terms[child] = terms
            work.child_scores[child] = (terms + hidden_term(estimate, sums, cell)) >> _BUCKET_SHIFT


@kernel(inline=True)
def _keep_best(work: Work, count: int, width: int) -> int:
    """Keeps their order too, so that the next step reads its parents from front to back."""
    scores = work.child_scores[:count]
    lowest, highest = scores[0], scores[0]
    for score in scores:
        lowest, highest = min(lowest, score), max(highest, score)
    work.progress[_BEST] = lowest
    if count <= width:
        return count
    work.buckets[: highest - lowest + 1] = 0
    for score in scores:
        work.buckets[np.uint64(min(score - lowest, _BUCKETS - 1))] += 1
    last, room = 0, width
    while work.buckets[last] < room:
        last, room = last + 1, room - work.buckets[last]
    kept = np.uint64(0)
    for child in range(count):
        bucket = min(scores[child] - lowest, _BUCKETS - 1)
        work.child_keys[kept], work.child_links[kept] = work.child_keys[child], work.child_links[child]
        work.child_terms[kept] = work.child_terms[child]
        room -= bucket == last
        kept += np.uint64((bucket < last) | ((bucket == last) & (room >= 0)))
    return int(np.int64(kept))


@kernel
def _trace(links: Array, firsts: Array, cells: Array) -> None:
    place = 0
    for depth in range(len(cells), 0, -1):
        link = links[firsts[depth] + place]
        cells[depth - 1], place = link & _CELL, link >> _CELL_BITS
