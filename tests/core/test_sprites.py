"""The kernels that compose pixel observations, against pygame's own blits."""

import numpy as np
import pygame
import pytest

from pocket_arcade.envs.display.drawing import new_surface, pixels
from pocket_arcade.envs.display.sprites import fill, make_atlas, overlay, paste


@pytest.mark.parametrize("draw", [paste, overlay, fill])
def test_sprites_land_as_pygame_puts_them_wherever_they_are(draw):
    rng = np.random.default_rng(0)
    images = [rng.integers(0, 256, (*size, 4), np.uint8) for size in [(5, 9), (30, 2), (1, 1), (25, 25)]]
    for image in images if draw is paste else ():
        image[..., 3] = 255
    sprites = [pygame.image.frombytes(image.tobytes(), image.shape[1::-1], "RGBA") for image in images]
    atlas, expected = make_atlas(sprites), new_surface((20, 16))
    for _ in range(300):
        number, top, left = (int(value) for value in rng.integers([0, -32, -32], [4, 24, 24]))
        frame = pixels(expected).reshape(16, 60)
        if draw is fill:
            color = tuple(rng.integers(256, size=3).tolist())
            fill(frame, color, top, left, 30, 25)
            pygame.draw.rect(expected, color, (left, top, 25, 30))
        else:
            draw(frame, atlas, number, top, left)
            expected.blit(sprites[number], (left, top))
        assert np.abs(frame.reshape(16, 20, 3) - pixels(expected).astype(int)).max() <= 2 * (draw is overlay)


def test_arrays_and_opaque_surfaces_make_the_same_atlas():
    surface = new_surface((4, 3))
    surface.fill((9, 8, 7))
    for mine, theirs in zip(make_atlas([surface]), make_atlas([pixels(surface)]), strict=True):
        assert (mine == theirs).all()
