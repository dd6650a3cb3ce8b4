"""The dodge game's "pixels": the square around the ship. The whole box would leave a ball one pixel wide."""

from functools import cache
from itertools import product

import numpy as np

from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.balls.pictures import CYAN, FLOOR, ORANGE
from pocket_arcade.envs.balls.rules import Arenas, Rules
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import BAD, Color
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, fill, make_atlas, overlay, paste
from pocket_arcade.envs.jit.kernel import kernel

REACH = 84.0  # from the ship to each edge, in the game's pixels
PHASES = 4  # sprites per pixel along each axis, so that a place shows more finely than the pixels
SAMPLES = 4 * PHASES
WALL, TRAIL_COLOR = (84, 90, 124), (150, 40, 170)
TRAIL_LENGTH = 1.6 * RADIUS  # at the launch speed; it grows in proportion
BALL, TRAIL, SHIP, WRECK = range(4)
DISCS = ((ORANGE, RADIUS), (TRAIL_COLOR, 0.7 * RADIUS), (CYAN, RADIUS), (BAD, 1.5 * RADIUS))
FLOOR_SPRITE = len(DISCS) * PHASES**2


def _disc(color: Color, radius: float, phase_y: int, phase_x: int) -> Array:
    """Its opacity is the share of each pixel that it covers."""
    half = int(np.ceil(radius))
    side = 2 * half + 1
    samples = (np.arange(side * SAMPLES) + 0.5) / SAMPLES - half
    inside = np.hypot(samples[:, None] - phase_y / PHASES, samples - phase_x / PHASES) < radius
    cover = inside.reshape(side, SAMPLES, side, SAMPLES).mean(axis=(1, 3))
    return np.dstack([np.full((side, side, 3), color), np.rint(255 * cover)]).astype(np.uint8)


@cache
def _sprites(size: int) -> Atlas:
    scale, phases = size / (2 * REACH), list(product(range(PHASES), repeat=2))
    discs = [_disc(color, radius * scale, *phase) for color, radius in DISCS for phase in phases]
    return make_atlas([*discs, np.full((size, size, 3), FLOOR, np.uint8)])


@kernel
def _draw_disc(frame: Array, atlas: Atlas, kind: int, dx: float, dy: float) -> None:
    """`dx` and `dy` are from the ship, in the game's pixels."""
    if max(abs(dx), abs(dy)) < REACH + RADIUS:
        scale = len(frame) * PHASES / (2 * REACH)
        x, y = int(np.rint((dx + REACH) * scale)), int(np.rint((dy + REACH) * scale))
        sprite = (kind * PHASES + y % PHASES) * PHASES + x % PHASES
        half = atlas.sizes[sprite, 0] // 2
        overlay(frame, atlas, sprite, y // PHASES - half, x // PHASES - half)


@kernel
def _compose(rules: Rules, state: Arenas, atlas: Atlas, frames: Array) -> None:
    size = frames.shape[1]
    scale, trail_frames = size / (2 * REACH), TRAIL_LENGTH / rules.ball_speed
    for world in range(len(frames)):
        frame, x, y = frames[world], state.ship[world, 0], state.ship[world, 1]
        paste(frame, atlas, FLOOR_SPRITE, 0, 0)
        left, right = round((REACH - x) * scale), round((REACH + rules.box.width - x) * scale)
        top, bottom = round((REACH - y) * scale), round((REACH + rules.box.height - y) * scale)
        for row, column in ((top - size, 0), (bottom, 0), (0, left - size), (0, right)):
            fill(frame, WALL, row, column, size, size)
        positions, velocities = state.positions[world], state.velocities[world]
        for kind, ago in ((TRAIL, trail_frames), (TRAIL, trail_frames / 2), (BALL, 0.0)):
            for ball in range(state.launched[world]):
                dx = positions[ball, 0] - ago * velocities[ball, 0] - x
                _draw_disc(frame, atlas, kind, dx, positions[ball, 1] - ago * velocities[ball, 1] - y)
        _draw_disc(frame, atlas, WRECK if state.episodes.terminated[world] else SHIP, 0.0, 0.0)


class BallPixels(PixelObservation[Balls, Arenas]):
    """A trail behind each ball shows its velocity, so one frame is enough to play from."""

    def compose(self, state: Arenas, frames: Array) -> None:
        _compose(self.game.rules, state, _sprites(self.size), frames)
