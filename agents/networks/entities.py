"""The network for "entities": one MLP reads every row, and its outputs are added up."""

import numpy as np

from pocket_arcade.agents.networks.layers import Network, Values, as_array
from pocket_arcade.agents.networks.sparse import Bags, empty_bags, put
from pocket_arcade.agents.networks.sparse_mlp import SparseMlp
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

RANKED_ROWS = 5  # where the first rows matter most, no more are read
KNOTS = 10  # on each side of zero, and closest together near it
PER_COLUMN = 2 * KNOTS + 2
GAIN, SPREAD = 3.0, 0.15


@kernel
def _interpolate(rows: Array, bags: Bags) -> None:
    """A number is given as it is, and as the shares of its two nearest knots. So the first layer can bend."""
    filled = 0
    for row in range(len(rows)):
        for column, value in enumerate(rows[row]):
            size = abs(value) if abs(value) < 1 else 1 - 1e-6
            place = KNOTS * (1 + np.copysign(np.sqrt(size), value))
            knot, first = int(place), column * PER_COLUMN
            filled = put(bags, filled, first + knot, np.float32(knot + 1 - place))
            filled = put(bags, filled, first + knot + 1, np.float32(place - knot))
            filled = put(bags, filled, first + PER_COLUMN - 1, np.float32(GAIN * value))
        bags.starts[row + 1] = filled


class DeepSet(Network):
    def __init__(self, shape: tuple[int, ...], ranked: bool, layers: list[int], outputs: int) -> None:
        self._shape, self._rows = shape, min(shape[0], RANKED_ROWS) if ranked else shape[0]
        self.each = SparseMlp(shape[1] * PER_COLUMN, layers, outputs, SPREAD)

    def __call__(self, inputs: Values) -> Values:
        rows = as_array(inputs).reshape(-1, *self._shape)[:, : self._rows].reshape(-1, self._shape[1])
        bags = empty_bags(len(rows), 3 * self._shape[1])
        _interpolate(np.ascontiguousarray(rows), bags)
        return self.each(bags).reshape(len(inputs), self._rows, -1).sum(axis=1) * self._rows**-0.5
