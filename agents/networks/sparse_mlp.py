"""An MLP on the kernels of sparse.py: its pass forward, and on a CPU its pass back."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import pairwise

import numpy as np

from pocket_arcade.agents.networks import sparse
from pocket_arcade.agents.networks.layers import Network, Values, as_array
from pocket_arcade.agents.networks.sparse import Bags, bags_of, width_for
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.float_rows import LANES

_NO_GATES = np.empty((0, 0), np.float32)
_LINE = 16  # floats in a line of the processor's cache


def aligned(rows: int, columns: int) -> Array:
    """NumPy aligns to 16 bytes, so each of the kernels' loads would straddle two lines."""
    room = np.empty(rows * columns + _LINE, np.float32)
    first = -room.ctypes.data // room.itemsize % _LINE
    return room[first : first + rows * columns].reshape(rows, columns)


def _zeros(rows: int, columns: int) -> Array:
    zeros = aligned(rows, columns)
    zeros.fill(0)
    return zeros


def forward(bags: Bags, weights: Sequence[Array]) -> list[Array]:
    """Each layer's outputs. `weights` has each layer's table and then its bias."""
    outputs: list[Array] = []
    for table, bias in zip(weights[::2], weights[1::2], strict=True):
        out, width = aligned(len(bags.starts) - 1, len(bias)), width_for(len(bias))
        if outputs:
            sparse.multiply(outputs[-1], table, bias, _NO_GATES if table is weights[-2] else out, width, out)
        else:
            sparse.multiply_bags(bags, table, bias, width, out)
        outputs.append(out)
    return outputs


def backward(bags: Bags, weights: Sequence[Array], outputs: list[Array], gradient: Array) -> list[Array]:
    """The gradients of `weights`, from that of the last outputs."""
    found: list[Array] = []
    for table, inputs in reversed(list(zip(weights[2::2], outputs, strict=False))):
        count, units = table.shape
        # Most of the last layer's outputs are padding, so there the gradient is the sparser of the two.
        total = _transposed_product(inputs, gradient) if found else _transposed_product(gradient, inputs).T
        found += [_column_sums(gradient), total]
        flipped, earlier = aligned(units, count), aligned(*inputs.shape)
        flipped[:] = table.T
        sparse.multiply(gradient, flipped, np.zeros(count, np.float32), inputs, width_for(count), earlier)
        gradient = earlier
    total = _zeros(*weights[0].shape)
    sparse.add_bag_gradients(bags, gradient, width_for(gradient.shape[1]), total)
    return [total, _column_sums(gradient), *reversed(found)]


def _transposed_product(left: Array, right: Array) -> Array:
    """`left.T @ right`, which skips the zeros of `left`."""
    total = _zeros(left.shape[1], right.shape[1])
    sparse.add_gradients(left, right, np.zeros(len(total), np.uint64), width_for(right.shape[1]), total)
    return total


def _column_sums(rows: Array) -> Array:
    return np.ones(len(rows), np.float32) @ rows


@singledispatch
def run_layers(first: Values, bags: Bags, weights: list[Values]) -> Values:
    return forward(bags, weights)[-1]


class SparseLayer(Network):
    """`spread` is the standard deviation of its first weights."""

    table: Values
    bias: Values

    def __init__(self, inputs: int, outputs: int, spread: float) -> None:
        self.shapes, self.spread = {"table": (inputs, outputs), "bias": (outputs,)}, spread

    def __call__(self, inputs: Values) -> Values:
        return inputs @ self.table + self.bias


class SparseMlp(Network):
    """It has at least one hidden layer, and their sizes are rounded up to a multiple of 16."""

    def __init__(self, inputs: int, layers: list[int], outputs: int, spread: float) -> None:
        sizes, self._outputs = [-(-units // LANES) * LANES for units in (*layers, outputs)], outputs
        self.layers = [SparseLayer(inputs, sizes[0], spread)]
        self.layers += [SparseLayer(before, after, (2 / before) ** 0.5) for before, after in pairwise(sizes)]
        self.layers[-1].spread *= 0.01  # so that first choices are even

    def parts(self) -> dict[str, Network]:
        return {str(index): layer for index, layer in enumerate(self.layers)}

    def __call__(self, inputs: Bags) -> Values:
        weights = [part for layer in self.layers for part in (layer.table, layer.bias)]
        return run_layers(weights[0], inputs, weights)[:, : self._outputs]


class FlatMlp(Network):
    """A `SparseMlp` on plain rows."""

    def __init__(self, inputs: int, layers: list[int], outputs: int) -> None:
        self.layers = SparseMlp(inputs, layers, outputs, spread=min(2.5 * inputs**-0.5, 1.0))

    def __call__(self, inputs: Values) -> Values:
        return self.layers(bags_of(as_array(inputs)))
