"""What a search keeps, for many roots at once. Entries are sorted by root, and no root affects another."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

SLOTS_PER_POSITION, FEWEST_SLOTS = 16, 256


@kernel
def _largest(scores: Array, count: int, rank: int) -> float:
    """Quickselect among the first `count`, which it reorders. Rank 0 is the largest."""
    low, high = 0, count - 1
    while low < high:
        pivot, left, right = scores[rank], low, high
        while left <= right:
            while scores[left] > pivot:
                left += 1
            while scores[right] < pivot:
                right -= 1
            if left <= right:
                scores[left], scores[right] = scores[right], scores[left]
                left, right = left + 1, right - 1
        low, high = left if right < rank else low, right if rank < left else high
    return float(scores[rank])


@kernel
def _mark_best(scores: Array, sizes: Array, quotas: Array, scratch: Array, marks: Array) -> None:
    first = 0
    for root, size in enumerate(sizes):
        own, kept, ties = scores[first : first + size], marks[first : first + size], quotas[root]
        first += size
        if size <= ties:
            continue
        for entry in range(size):
            scratch[entry] = own[entry]
        lowest = _largest(scratch, size, ties - 1)
        for entry in range(size):
            kept[entry] = own[entry] > lowest
            ties -= kept[entry]
        for entry in range(size):
            if ties and own[entry] == lowest:
                kept[entry], ties = True, ties - 1


def best_of_each(scores: Array, roots: Array, quota: Array | int) -> Array:
    """The places of each root's highest scores, in order. A quota is at least 1, and earlier ties win."""
    sizes, marks = np.bincount(roots), np.ones(len(scores), np.bool_)
    quotas = np.full(len(sizes), quota) if isinstance(quota, int) else quota
    _mark_best(scores, sizes, quotas, np.empty(len(scores)), marks)
    return np.flatnonzero(marks)


@kernel
def _mark_repeats(keys: Array, gains: Array, roots: Array, known: Array, best: Array, repeats: Array) -> None:
    last_slot = np.uint64(known.shape[1] - 1)
    for entry, key in enumerate(keys):
        root, slot = roots[entry], key & last_slot
        repeats[entry] = known[root, slot] == key and best[root, slot] >= gains[entry]
        if not repeats[entry]:
            known[root, slot], best[root, slot] = key, gains[entry]


class Transpositions:
    """The positions that each root has reached lately, with the rewards on the way to them."""

    def __init__(self, roots: int, width: int) -> None:
        slots = 1 << (max(SLOTS_PER_POSITION * width, FEWEST_SLOTS) - 1).bit_length()
        self._keys, self._gains = np.zeros((roots, slots), np.uint64), np.zeros((roots, slots))

    def repeats(self, keys: Array, gains: Array, roots: Array) -> Array:
        """True for each position that was reached before with as much reward. The others are noted."""
        repeats = np.empty(len(keys), np.bool_)
        _mark_repeats(np.array(keys), gains, roots, self._keys, self._gains, repeats)
        return repeats
