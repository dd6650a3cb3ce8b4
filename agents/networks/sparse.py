"""Matrix products that skip zeros, such as those of one-hot inputs and of units that a ReLU has turned off.

A table has one row for each input. All arrays are contiguous float32, and widths are multiples of `LANES`.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.float_rows import LANES, add_scaled, load, nonzero_bits, store, where_positive
from pocket_arcade.envs.jit.intrinsics import lowest_bit
from pocket_arcade.envs.jit.kernel import kernel

WORD = 64
_ONE, _NARROW = np.uint64(1), (0,)
Width = tuple[int, ...]


def width_for(units: int) -> Width:
    """How many lanes the kernels work on at once."""
    return (0,) * next(count for count in (4, 2, 1) if units % (count * LANES) == 0)


class Bags(NamedTuple):
    """A sparse matrix by rows. Bag i has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: Array  # int64
    inputs: Array  # int32: the number of each entry's input
    amounts: Array

    def some(self, bags: slice) -> "Bags":
        return self._replace(starts=self.starts[bags.start : bags.stop + 1])


def empty_bags(count: int, capacity: int) -> Bags:
    """Room for `capacity` entries in each, and for one more, which `put` may write and not keep."""
    entries = count * capacity + 1
    return Bags(np.zeros(count + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.float32))


@kernel(inline=True)
def put(bags: Bags, filled: int, number: int, amount: float | np.float32) -> int:
    """Adds an entry unless it is zero, with no branch to mispredict. Returns the new count of entries."""
    bags.inputs[np.uint64(filled)], bags.amounts[np.uint64(filled)] = number, amount
    return filled + bool(amount != 0)


@kernel
def _list_nonzero(rows: Array, bags: Bags) -> None:
    filled = 0
    for row in range(len(rows)):
        for column, amount in enumerate(rows[row]):
            filled = put(bags, filled, column, amount)
        bags.starts[row + 1] = filled


def bags_of(rows: Array) -> Bags:
    bags = empty_bags(*rows.shape)
    _list_nonzero(rows, bags)
    return bags


@kernel
def multiply_bags(bags: Bags, table: Array, bias: Array, width: Width, out: Array) -> None:
    """Writes `relu(bags @ table + bias)`."""
    units = len(bias)
    for bag in range(len(out)):
        for first in range(0, units, LANES * len(width)):
            total = load(bias, first, width)
            for entry in range(np.uint64(bags.starts[bag]), np.uint64(bags.starts[bag + 1])):
                row = load(table, bags.inputs[entry] * units + first, width)
                total = add_scaled(total, bags.amounts[entry], row)
            store(out, bag * units + first, where_positive(total, total))


@kernel
def add_bag_gradients(bags: Bags, gradients: Array, width: Width, table: Array) -> None:
    """Adds `bags.T @ gradients`."""
    units = table.shape[1]
    for bag in range(len(gradients)):
        for first in range(0, units, LANES * len(width)):
            gradient = load(gradients, bag * units + first, width)
            for entry in range(np.uint64(bags.starts[bag]), np.uint64(bags.starts[bag + 1])):
                place = bags.inputs[entry] * units + first
                store(table, place, add_scaled(load(table, place, width), bags.amounts[entry], gradient))


@kernel(inline=True)
def _nonzero_word(rows: Array, row: int, word: int) -> np.uint64:
    bits = np.uint64(0)
    for lane in range(0, min(WORD, rows.shape[1] - word), LANES):
        bits |= nonzero_bits(load(rows, row * rows.shape[1] + word + lane, _NARROW)) << np.uint64(lane)
    return bits


@kernel
def multiply(rows: Array, table: Array, bias: Array, gates: Array, width: Width, out: Array) -> None:
    """Writes `rows @ table + bias`, but 0 where a gate is not positive. `out` as gates is a ReLU."""
    units = len(bias)
    for block in range(0, len(out), WORD):  # so that a part of the table stays in the fastest cache
        for first in range(0, units, LANES * len(width)):
            for word in range(0, len(table), WORD):
                for row in range(block, min(block + WORD, len(out))):
                    place, amounts = row * units + first, rows[np.uint64(row)]
                    total = load(out, place, width) if word else load(bias, first, width)
                    bits = _nonzero_word(rows, row, word)
                    while bits:
                        column = word + lowest_bit(bits)
                        weights = load(table, column * units + first, width)
                        total = add_scaled(total, amounts[np.uint64(column)], weights)
                        bits &= bits - _ONE
                    store(out, place, total)
                    if len(gates) and word + WORD >= len(table):
                        store(out, place, where_positive(load(gates, place, width), total))


@kernel
def add_gradients(rows: Array, gradients: Array, users: Array, width: Width, table: Array) -> None:
    """Adds `rows.T @ gradients`. `users` is zeros, with a word for each input."""
    units = table.shape[1]
    for block in range(0, len(rows), WORD):
        for row in range(block, min(block + WORD, len(rows))):
            amounts, bit = rows[np.uint64(row)], _ONE << np.uint64(row - block)
            for column in range(len(users)):
                users[column] |= bit if amounts[column] != 0 else np.uint64(0)
        for first in range(0, units, LANES * len(width)):
            for column in range(len(users)):
                total, bits = load(table, column * units + first, width), users[column]
                while bits:
                    row = block + lowest_bit(bits)
                    gradient = load(gradients, row * units + first, width)
                    total = add_scaled(total, rows[np.uint64(row), column], gradient)
                    bits &= bits - _ONE
                store(table, column * units + first, total)
        users[:] = 0
