"""Ordinary networks that turn a picture, planes or a set of entities into one row for an MLP."""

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
    relu,
)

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


class PatchEncoder(Encoder):
    """One convolution whose windows do not overlap, so that it is a single product of matrices."""

    def __init__(self, height: int, width: int, channels: int) -> None:
        self._shape, self._rows, self._columns = (height, width * channels), height // PATCH, width // PATCH
        self._line = PATCH * channels
        self.each = Linear(PATCH * self._line, PATCH_CHANNELS)
        self.outputs = self._rows * self._columns * PATCH_CHANNELS

    def __call__(self, inputs: Values) -> Values:
        whole = inputs.reshape(-1, *self._shape)[:, : self._rows * PATCH, : self._columns * self._line]
        patches = whole.reshape(-1, PATCH, self._columns, self._line).swapaxes(1, 2)
        return relu(self.each(patches.reshape(-1, PATCH * self._line) / 128 - 1)).reshape(-1, self.outputs)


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
