"""Ordinary networks that turn a picture, planes or a set of entities into one row for an MLP."""

import numpy as np

from pocket_arcade.agents.networks.layers import (
    Convolution,
    Linear,
    Network,
    Relu,
    Sequential,
    Values,
    hidden_layers,
    join,
    largest,
    linear,
    relu,
)
from pocket_arcade.envs.core.state import Array

PIXEL_LAYERS = ((16, 8, 4), (32, 4, 2))  # channels, size and stride: those of the first Atari DQN
SMALL_PICTURE = 40  # pixels on a side. Those layers would leave almost nothing of it.
PATCH, PATCH_CHANNELS = 4, 16
PLANE_CHANNELS = 32
ENTITY_UNITS = 32


class Encoder(Network):
    """Takes an observation that is flattened to a row."""

    outputs: int


class PixelEncoder(Encoder):
    def __init__(self, height: int, width: int, channels: int) -> None:
        self._shape = height, width, channels
        layers: list[Network] = []
        for after, size, stride in PIXEL_LAYERS:
            layer = Convolution(channels, after, size, stride)
            height, width, channels = layer.side_after(height), layer.side_after(width), after
            layers += [layer, Relu()]
        self.layers, self.outputs = Sequential(*layers), height * width * channels

    def __call__(self, inputs: Values) -> Values:
        return self.layers(inputs.reshape(-1, *self._shape) / 255).reshape(-1, self.outputs)


def in_patches(pictures: Array) -> Array:
    """A row for each picture, with one patch after another. Pixels beyond the last patch are left out."""
    worlds, height, width, channels = pictures.shape
    height, width = height - height % PATCH, width - width % PATCH
    lines = pictures[:, :height, :width].reshape(worlds, height // PATCH, PATCH, width * channels)
    patches = lines.view(f"V{PATCH * channels}").swapaxes(2, 3).copy()  # a patch's line moves as one item
    return patches.view(np.uint8).reshape(worlds, height * width * channels)


class PatchEncoder(Encoder):
    """A convolution whose windows do not overlap, so that it is one product of matrices. See `in_patches`."""

    def __init__(self, height: int, width: int, channels: int) -> None:
        self._patch = PATCH * PATCH * channels
        self.each = Linear(self._patch, PATCH_CHANNELS)
        self.outputs = (height // PATCH) * (width // PATCH) * PATCH_CHANNELS

    def __call__(self, inputs: Values) -> Values:
        weight, bias = self.each.weight / 128, self.each.bias - self.each.weight.sum(axis=1)  # from -1 to 1
        return relu(linear(inputs.reshape(-1, self._patch), weight, bias, False)).reshape(-1, self.outputs)


class PlaneEncoder(Encoder):
    def __init__(self, channels: int, rows: int, columns: int) -> None:
        self._shape = channels, rows, columns
        first, second = (
            Convolution(before, PLANE_CHANNELS, 3, padding=1) for before in (channels, PLANE_CHANNELS)
        )
        self.layers, self.outputs = Sequential(first, Relu(), second, Relu()), rows * columns * PLANE_CHANNELS

    def __call__(self, inputs: Values) -> Values:
        planes = inputs.reshape(-1, *self._shape)
        return self.layers(planes.swapaxes(1, 2).swapaxes(2, 3)).reshape(-1, self.outputs)


class SetEncoder(Encoder):
    """A deep set: one MLP reads every row, and the results are pooled, so the rows' order does not matter."""

    def __init__(self, rows: int, columns: int) -> None:
        self._shape, self.outputs = (rows, columns), 2 * ENTITY_UNITS
        self.each = Sequential(*hidden_layers(columns, [ENTITY_UNITS] * 2))

    def __call__(self, inputs: Values) -> Values:
        read = self.each(inputs.reshape(-1, *self._shape))
        return join(largest(read, 1), read.mean(axis=1))


def encoder_for(observation: str, shape: tuple[int, ...]) -> Encoder | None:
    """None for "flat", and for any kind of observation that a plug-in invents: an MLP reads those."""
    kinds = {"pixels": PixelEncoder, "planes": PlaneEncoder, "entities": SetEncoder}
    return kinds[observation](*shape) if observation in kinds else None
