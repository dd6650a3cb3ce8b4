"""Duel's "pixels": the id's own observation as a picture, so the opponent in it is as late as there."""

from typing import NamedTuple

import numpy as np
import pygame

from pocket_arcade.envs.command.cutouts import Cutouts, make_cutouts, place
from pocket_arcade.envs.command.fighters import GROUND, HERO, RIVAL, fighter_sprite
from pocket_arcade.envs.command.icons import ICON, button_icon, stick_icon
from pocket_arcade.envs.command.matcher import memory_sizes
from pocket_arcade.envs.command.pad import POSITIONS
from pocket_arcade.envs.command.scenery import BOARDS, FIRE, GOLD, ICE, SKY, WIDTH
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import BACKGROUND, GOOD, INK, MUTED, new_surface
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, fill, make_atlas, paste
from pocket_arcade.envs.duel import combat
from pocket_arcade.envs.duel.combat import ACTION, CROUCHING, FACING, FRAME, HEALTH, SHOT, X, Y
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.figures import UNITS_PER_PIXEL, Figure, action_figure, move_figure
from pocket_arcade.envs.duel.frame_data import MAX_FRAMES
from pocket_arcade.envs.duel.rules import CLOCK, OWN, SEEN, Rounds, Rules
from pocket_arcade.envs.jit.kernel import kernel, pinned

# Where each band begins, as a share of the height. The health bars are above them all.
PROGRESS, TIME, STAGE, FLOOR, PAD = range(5)
BANDS = 0.06, 0.1, 0.13, 0.83, 0.87
STRETCH = 1.4  # the stage is far wider than it is high, and the picture is square
GAUGE_FRAMES = 48
OWN_COLOR, OTHER_COLOR = HERO.suit, RIVAL.suit


class Layout(NamedTuple):
    backdrop: Atlas
    icons: Cutouts
    fighters: Cutouts  # [figure, player, facing left], flattened
    figures: Array  # [action, crouching, frame]
    bands: Array
    timer_lengths: Array
    scale: float  # pixels per unit of length, across


@kernel
def _draw_fighter(frame: Array, rules: Rules, layout: Layout, fighter: Array, player: int) -> None:
    middle, bands, scale = len(frame) // 2, layout.bands, layout.scale
    figure = layout.figures[fighter[ACTION], fighter[CROUCHING], fighter[FRAME]]
    row, column = bands[FLOOR] - int(fighter[Y] * scale * STRETCH), int(middle + fighter[X] * scale)
    place(frame, layout.fighters, 4 * figure + 2 * player + (fighter[FACING] < 0), row, column)
    if fighter[SHOT]:
        left, right, bottom, top = combat.shot_box(rules.tables, fighter)
        row, height = bands[FLOOR] - int(top * scale * STRETCH), int((top - bottom) * scale * STRETCH) + 1
        column, width = int(middle + left * scale), int((right - left) * scale) + 1
        fill(frame, FIRE if player else ICE, row, column, height, width)
        fill(frame, INK, row, column + (width - 1) * (fighter[combat.SHOT_WAY] > 0), height, 1)
    health = -(-(middle - 1) * fighter[HEALTH] // rules.tables.body.health)
    color = OTHER_COLOR if player else OWN_COLOR
    fill(frame, color, 0, middle + 1 if player else middle - 1 - health, bands[PROGRESS], health)
    frames = -(-(middle - 1) * min(fighter[FRAME], GAUGE_FRAMES) // GAUGE_FRAMES)
    left, color = middle + 1 if player else middle - 1 - frames, GOLD if fighter[combat.FREEZE] else INK
    fill(frame, color, bands[PROGRESS], left, bands[TIME] - bands[PROGRESS], frames)


@kernel
def _compose(rules: Rules, observations: Array, layout: Layout, frames: Array) -> None:
    size, bands = frames.shape[1], layout.bands
    cell = size - bands[PAD]
    for world in range(len(frames)):
        frame, own = frames[world], observations[world, OWN:]
        paste(frame, layout.backdrop, 0, 0, 0)
        left = -(-size * observations[world, CLOCK] // rules.round_frames)
        fill(frame, MUTED, bands[TIME], 0, bands[STAGE] - bands[TIME], left)
        for player in (1, 0):
            _draw_fighter(frame, rules, layout, observations[world, SEEN if player else OWN :], player)
        row = bands[PAD] + cell // 2
        place(frame, layout.icons, own[combat.PAD] % POSITIONS, row, cell // 2)
        for button in range(2):
            if own[combat.PAD] // POSITIONS >> button & 1:
                place(frame, layout.icons, POSITIONS + button, row, (3 + 2 * button) * cell // 2)
        timers = len(layout.timer_lengths)
        width = max((size - 3 * cell) // timers, 1)
        for timer in range(timers):
            height = -(-cell * own[combat.COLUMNS + timer] // layout.timer_lengths[timer])
            fill(frame, GOOD, size - height, 3 * cell + timer * width, height, max(width - 1, 1))


_compose_pinned = pinned(_compose)


def _sprite(figure: Figure, player: int, facing_left: bool) -> pygame.Surface:
    sprite = fighter_sprite((HERO, RIVAL)[player], figure.pose, facing_left, figure.tilt)
    moved = pygame.Surface(sprite.get_size(), pygame.SRCALPHA, 32)
    moved.blit(sprite, (-figure.ahead if facing_left else figure.ahead, figure.drop))
    return pygame.transform.scale_by(moved, (1, STRETCH))


class DuelPixels(PixelObservation[Duel, Rounds]):
    """Under each health bar is the frame of that fighter's action. The foot shows the pad and its motions."""

    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        size, matcher = self.size, game.rules.tables.matcher
        bands = [round(share * size) for share in BANDS]
        backdrop = new_surface((size, size))
        for color, top in (
            (BACKGROUND, 0),
            (SKY[0], bands[STAGE]),
            (BOARDS, bands[FLOOR]),
            (BACKGROUND, bands[PAD]),
        ):
            backdrop.fill(color, (0, top, size, size))
        icons = [stick_icon(position, INK) for position in range(POSITIONS)] + [*map(button_icon, "PK")]
        figures, table = self._figures()
        sprites = [
            _sprite(figure, player, left) for figure in figures for player in (0, 1) for left in (False, True)
        ]
        self._layout = Layout(
            make_atlas([backdrop]),
            make_cutouts(icons, (ICON // 2, ICON // 2), (size - bands[PAD]) / ICON),
            make_cutouts(sprites, (GROUND[0], round(GROUND[1] * STRETCH)), size / WIDTH),
            table,
            np.array(bands),
            np.maximum(np.array(memory_sizes(matcher)[: matcher.pad]) - 1, 1),
            size / WIDTH / UNITS_PER_PIXEL,
        )

    def _figures(self) -> tuple[list[Figure], Array]:
        moves, numbers = list(self.game.data.moves.values()), dict[Figure, int]()
        table = np.zeros((len(self.game.action_names), 2, 3 * MAX_FRAMES + 1), np.int64)
        for action in range(combat.FIRST_MOVE):
            for crouching, frame in np.ndindex(2, MAX_FRAMES + 1):
                figure = action_figure(action, frame, bool(crouching))
                table[action, crouching, frame] = numbers.setdefault(figure, len(numbers))
        for action, move in enumerate(moves, combat.FIRST_MOVE):
            for frame in range(move.startup + move.active + move.recovery):
                table[action, :, frame] = numbers.setdefault(
                    move_figure(move, frame, smooth=False), len(numbers)
                )
        return list(numbers), table

    def compose(self, state: Rounds, frames: Array) -> None:
        _compose_pinned(self.game.rules, state.observation, self._layout, frames)
