"""A first layer for inputs that are mostly zeros, such as one-hot ones. It skips their weights."""

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

GROUP = 4  # inputs that are added in one pass over a row
MAX_DENSITY, MIN_INPUTS = 0.25, 128  # beyond these, a dense product is faster
MIN_WORLDS = 64  # playing fewer does not repay compiling a kernel


def is_sparse(inputs: Array) -> bool:
    sample = inputs[:4]
    wide = inputs.ndim == 2 and inputs.shape[1] >= MIN_INPUTS
    return bool(wide and np.count_nonzero(sample) < MAX_DENSITY * sample.size)


@kernel(inline=True)
def _list_nonzero(row: Array, places: Array) -> int:
    count = 0
    for place in range(len(row)):
        places[np.uint64(count)] = place
        count += row[place] != 0
    return count


@kernel
def _multiply(inputs: Array, table: Array, bias: Array, places: Array, outputs: Array) -> None:
    for world in range(len(inputs)):
        row, out = inputs[world], outputs[world]
        count = _list_nonzero(row, places)
        for unit in range(len(out)):
            out[unit] = bias[unit]
        for first in range(0, count - GROUP + 1, GROUP):
            a, b, c, d = places[first], places[first + 1], places[first + 2], places[first + 3]
            row_a, row_b, row_c, row_d = table[a], table[b], table[c], table[d]
            x_a, x_b, x_c, x_d = row[a], row[b], row[c], row[d]
            for unit in range(len(out)):
                out[unit] += (x_a * row_a[unit] + x_b * row_b[unit]) + (x_c * row_c[unit] + x_d * row_d[unit])
        for index in range(count - count % GROUP, count):
            _add_scaled(row[places[index]], table[places[index]], out)


@kernel(inline=True)
def _add_scaled(scale: float, source: Array, target: Array) -> None:
    for unit in range(len(target)):
        target[unit] += scale * source[unit]


@kernel
def _accumulate(inputs: Array, gradients: Array, places: Array, table: Array) -> None:
    for world in range(len(inputs)):
        for index in range(_list_nonzero(inputs[world], places)):
            _add_scaled(inputs[world, places[index]], gradients[world], table[places[index]])


def multiply(inputs: Array, table: Array, bias: Array, outputs: Array) -> None:
    """Writes `inputs @ table + bias`. All are float32 and contiguous."""
    _multiply(inputs, table, bias, np.empty(inputs.shape[1] + 1, np.uint64), outputs)


def table_gradient(inputs: Array, gradients: Array) -> Array:
    """`inputs.T @ gradients`."""
    table = np.zeros((inputs.shape[1], gradients.shape[1]), np.float32)
    _accumulate(inputs, gradients, np.empty(inputs.shape[1] + 1, np.uint64), table)
    return table
