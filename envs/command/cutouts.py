"""Small sprites for pixel observations, cut to what they cover and placed by an anchor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.sprites import Atlas, make_atlas, overlay
from pocket_arcade.envs.jit.kernel import kernel


class Cutouts(NamedTuple):
    atlas: Atlas
    corners: Array  # [sprite]: its top and left, from its anchor


def make_cutouts(pictures: Sequence[pygame.Surface], anchor: tuple[int, int], scale: float) -> Cutouts:
    """`anchor` is a point of each picture, as (x, y) before scaling."""
    sprites, corners = [], []
    for picture in pictures:
        size = [max(round(length * scale), 1) for length in picture.get_size()]
        small = pygame.transform.smoothscale(picture, size)
        covered = small.get_bounding_rect(8) or small.get_rect()
        sprites.append(small.subsurface(covered))
        corners.append((covered.top - round(anchor[1] * scale), covered.left - round(anchor[0] * scale)))
    return Cutouts(make_atlas(sprites), np.array(corners, np.int64))


@kernel(inline=True)
def place(frame: Array, cutouts: Cutouts, sprite: int, row: int, column: int) -> None:
    overlay(
        frame, cutouts.atlas, sprite, row + cutouts.corners[sprite, 0], column + cutouts.corners[sprite, 1]
    )
