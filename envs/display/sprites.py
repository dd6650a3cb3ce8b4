"""Pixel observations. pygame draws the sprites once per size, and kernels compose each frame from them.

To a kernel a frame is (height, 3 * width) bytes, so that a row of a sprite is one run of memory.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame
from gymnasium import spaces

from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.observation import Observation
from pocket_arcade.envs.core.state import Array, StateT
from pocket_arcade.envs.jit.kernel import kernel


class Atlas(NamedTuple):
    """Sprites of any sizes, padded to the largest."""

    colors: Array  # [sprite, row, 3 * column], already multiplied by the opacity
    clearness: Array  # likewise: 255 less the opacity
    sizes: Array  # [sprite]: height and width


def make_atlas(sprites: Sequence[pygame.Surface | Array]) -> Atlas:
    """From surfaces, or from (height, width, 3 or 4) bytes."""
    images = [_rgba(sprite) for sprite in sprites]
    sizes = np.array([image.shape[:2] for image in images], np.int64)
    height, width = sizes.max(axis=0)
    colors = np.zeros((len(images), height, width, 3), np.uint8)
    clearness = np.full_like(colors, 255)
    for number, image in enumerate(images):
        place, opacity = np.s_[number, : image.shape[0], : image.shape[1]], image[..., 3:].astype(np.uint16)
        colors[place], clearness[place] = image[..., :3] * opacity // 255, 255 - opacity
    shape = len(images), height, 3 * width
    return Atlas(colors.reshape(shape), clearness.reshape(shape), sizes)


def _rgba(sprite: pygame.Surface | Array) -> Array:
    if isinstance(sprite, pygame.Surface):
        colors, opacity = pygame.surfarray.array3d(sprite), pygame.surfarray.array_alpha(sprite)
        return np.dstack([colors, opacity]).swapaxes(0, 1)
    return sprite if sprite.shape[2] == 4 else np.dstack([sprite, np.full(sprite.shape[:2], 255, np.uint8)])


@kernel(inline=True)
def _visible(frame: Array, top: int, left: int, height: int, width: int) -> tuple[int, int, int, int]:
    """The rows and the bytes of each row that a rectangle covers, within the frame."""
    first, last = max(3 * left, 0), min(3 * (left + width), frame.shape[1])
    return max(top, 0), min(top + height, frame.shape[0]), first, max(first, last)


@kernel
def paste(frame: Array, atlas: Atlas, sprite: int, top: int, left: int) -> None:
    """Copies an opaque sprite. What lies outside the frame is cut off."""
    start, stop, first, last = _visible(frame, top, left, atlas.sizes[sprite, 0], atlas.sizes[sprite, 1])
    for row in range(start, stop):
        target, colors = frame[row, first:last], atlas.colors[sprite, row - top, first - 3 * left :]
        for byte in range(len(target)):
            target[byte] = colors[byte]


@kernel
def overlay(frame: Array, atlas: Atlas, sprite: int, top: int, left: int) -> None:
    """Draws a sprite that is clear in places."""
    start, stop, first, last = _visible(frame, top, left, atlas.sizes[sprite, 0], atlas.sizes[sprite, 1])
    for row in range(start, stop):
        target, colors = frame[row, first:last], atlas.colors[sprite, row - top, first - 3 * left :]
        clearness = atlas.clearness[sprite, row - top, first - 3 * left :]
        for byte in range(len(target)):
            behind = np.uint16(target[byte]) * (np.uint16(clearness[byte]) + np.uint16(1))
            target[byte] = colors[byte] + (np.uint16(behind) >> np.uint16(8))


@kernel
def fill(frame: Array, color: tuple[int, int, int], top: int, left: int, height: int, width: int) -> None:
    """Draws a rectangle of one colour."""
    start, stop, first, last = _visible(frame, top, left, height, width)
    for row in range(start, stop):
        for byte in range(first, last, 3):
            frame[row, byte], frame[row, byte + 1], frame[row, byte + 2] = color


class PixelObservation(Observation[GameT, StateT]):
    """The base of a game's "pixels". A subclass draws its sprites in the constructor, for `self.size`."""

    def __init__(self, game: GameT) -> None:
        super().__init__(game)
        self.size = game.common.observation_size
        self.space = spaces.Box(0, 255, (self.size, self.size, 3), np.uint8)

    @abstractmethod
    def compose(self, state: StateT, frames: Array) -> None:
        """Covers every frame of (worlds, size, 3 * size) bytes, with `paste`, `overlay` and `fill`."""

    def write(self, state: StateT, out: Array) -> None:
        self.compose(state, out.reshape(len(out), self.size, 3 * self.size))
