"""Networks that are written once: they play on NumPy arrays, and train on torch's (see torch_networks.py).

A network holds no numbers until `bind` gives it weights. Its `__call__` may use arithmetic, indexing,
`reshape`, `swapaxes`, `sum` and `mean`, which the two libraries share, and the operations in this file.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import singledispatch
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pocket_arcade.envs.core.state import Array

Values: TypeAlias = Any  # a float32 NumPy array or torch tensor, with one row per world


@singledispatch
def relu(values: Values) -> Values:
    """May overwrite its argument."""
    return np.maximum(values, np.zeros(values.shape[-1], values.dtype), out=values)  # a scalar is slower


@singledispatch
def largest(values: Values, axis: int) -> Values:
    return values.max(axis=axis)


@singledispatch
def join(*parts: Values) -> Values:
    """Side by side, along the last axis."""
    return np.concatenate(parts, axis=-1)


@singledispatch
def as_array(values: Values) -> Array:
    """For a kernel to read. No gradient passes through it."""
    return np.ascontiguousarray(values)


@singledispatch
def like(values: Values, source: Array) -> Values:
    """A NumPy array as float32, in the library and on the device of `values`."""
    return np.asarray(source, np.float32)


@singledispatch
def linear(inputs: Values, weight: Values, bias: Values, is_head: bool) -> Values:
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
    outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(bias))


@singledispatch
def convolve(inputs: Values, weight: Values, bias: Values, stride: int, padding: int) -> Values:
    padded = np.pad(inputs, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    windows = sliding_window_view(padded, weight.shape[2:], axis=(1, 2))[:, ::stride, ::stride]
    return np.tensordot(windows, weight, axes=([3, 4, 5], [1, 2, 3])) + bias


class Network(ABC):
    """Its parts are those attributes that are networks too. Their names are the names of stored weights."""

    shapes: Mapping[str, tuple[int, ...]] = {}
    """The shapes of its own weights, by attribute."""

    @abstractmethod
    def __call__(self, inputs: Values) -> Values: ...

    def parts(self) -> dict[str, "Network"]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Network)}

    def _weights(self, prefix: str = "") -> Iterator[tuple[str, "Network", str]]:
        yield from ((prefix + name, self, name) for name in self.shapes)
        for name, part in self.parts().items():
            yield from part._weights(f"{prefix}{name}.")

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        return {path: owner.shapes[name] for path, owner, name in self._weights()}

    def bind(self, weights: Mapping[str, Values]) -> None:
        for path, owner, name in self._weights():
            setattr(owner, name, weights[path])


class Linear(Network):
    """Works on the last axis."""

    weight: Values
    bias: Values

    def __init__(self, inputs: int, outputs: int) -> None:
        self.shapes = {"weight": (outputs, inputs), "bias": (outputs,)}

    def __call__(self, inputs: Values) -> Values:
        return linear(inputs, self.weight, self.bias, isinstance(self, Head))


class Head(Linear):
    """A last layer. PPO starts it near zero, and it keeps full precision when others run in bfloat16."""


class Convolution(Network):
    """Works on (worlds, rows, columns, channels), and pads with zeros."""

    weight: Values
    bias: Values

    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 0) -> None:
        self.shapes = {"weight": (outputs, inputs, size, size), "bias": (outputs,)}
        self._size, self._stride, self._padding = size, stride, padding

    def side_after(self, side: int) -> int:
        return (side + 2 * self._padding - self._size) // self._stride + 1

    def __call__(self, inputs: Values) -> Values:
        return convolve(inputs, self.weight, self.bias, self._stride, self._padding)


class Relu(Network):
    def __call__(self, inputs: Values) -> Values:
        return relu(inputs)


class Sequential(Network):
    def __init__(self, *layers: Network) -> None:
        self._layers = layers

    def parts(self) -> dict[str, Network]:
        return {str(index): layer for index, layer in enumerate(self._layers)}

    def __call__(self, inputs: Values) -> Values:
        for layer in self._layers:
            inputs = layer(inputs)
        return inputs


def hidden_layers(inputs: int, layers: list[int]) -> list[Network]:
    return [part for before, after in pairwise([inputs, *layers]) for part in (Linear(before, after), Relu())]


def mlp(inputs: int, layers: list[int], outputs: int) -> Sequential:
    return Sequential(*hidden_layers(inputs, layers), Head([inputs, *layers][-1], outputs))


class Lstm(Network):
    """Plays what `torch.nn.LSTM` learned, one step per call, on NumPy alone."""

    weight_ih_l0: Array
    weight_hh_l0: Array
    bias_ih_l0: Array
    bias_hh_l0: Array

    def __init__(self, inputs: int, units: int) -> None:
        gates = 4 * units
        self.shapes = {
            "weight_ih_l0": (gates, inputs),
            "weight_hh_l0": (gates, units),
            "bias_ih_l0": (gates,),
            "bias_hh_l0": (gates,),
        }
        self._memory = np.zeros((2, 0, units), np.float32)  # the hidden state and the cell state

    def forget(self, worlds: Array) -> None:
        """Clears the memory of the marked worlds. It comes before each step."""
        if len(worlds) != self._memory.shape[1]:
            self._memory = np.zeros((2, len(worlds), self._memory.shape[2]), np.float32)
        self._memory[:, worlds] = 0.0

    def __call__(self, inputs: Array) -> Array:
        hidden, cell = self._memory
        gates = (
            inputs @ self.weight_ih_l0.T + hidden @ self.weight_hh_l0.T + self.bias_ih_l0 + self.bias_hh_l0
        )
        entering, keeping, _, leaving = np.split((1 + np.tanh(gates / 2)) / 2, 4, axis=1)  # the sigmoid
        cell[:] = keeping * cell + entering * np.tanh(np.split(gates, 4, axis=1)[2])
        hidden[:] = leaving * np.tanh(cell)
        return np.array(hidden)


class Recurrent(Network):
    """An LSTM, and an MLP on its output."""

    def __init__(self, inputs: int, units: int, layers: list[int], outputs: int) -> None:
        self.lstm, self.head = Lstm(inputs, units), mlp(units, layers, outputs)

    def __call__(self, inputs: Array) -> Array:
        return np.asarray(self.head(self.lstm(inputs)))
