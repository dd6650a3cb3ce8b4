"""Command input's "pixels": the record, the counter to enter, the fighters, the closing bar and the pad."""

from typing import NamedTuple

import numpy as np
import pygame

from pocket_arcade.envs.command import fighters as poses
from pocket_arcade.envs.command.choreography import ATTACK_STYLES
from pocket_arcade.envs.command.cutouts import Cutouts, make_cutouts, place
from pocket_arcade.envs.command.env import HIDDEN, Command, attack_name
from pocket_arcade.envs.command.fighters import GROUND, HERO, RIVAL, fighter_sprite
from pocket_arcade.envs.command.icons import ICON, button_icon, stick_icon
from pocket_arcade.envs.command.matcher import BUTTONS, FRAMES, STICK, TIMER, facing, memory_sizes
from pocket_arcade.envs.command.pad import AXES, BUTTON_NAMES, NUMPAD, POSITIONS
from pocket_arcade.envs.command.rules import (
    ATTACK,
    ATTACKS,
    COUNTERED,
    FACING_LEFT,
    IMPACT,
    LANDED,
    LATEST_IMPACT,
    LOCK,
    LOCK_FRAMES,
    SCENE,
    SCORE,
    Fights,
    Rules,
)
from pocket_arcade.envs.command.scenery import BOARDS, ICE, SKY
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import ACCENT, BACKGROUND, BAD, GOOD, INK, PANEL, new_surface
from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, fill, make_atlas, paste
from pocket_arcade.envs.jit.kernel import kernel, pinned

# Where each band begins, as a share of the height.
PROMPT, TIMERS, STAGE, FLOOR, BAR, FOOT = range(6)
BANDS = 0.07, 0.23, 0.28, 0.76, 0.82, 0.94
# The bar gives the last frames much of its width, so that each of them can be told from the next.
SLOW_FRAMES, SLOW_SHARE = 12, 0.5
# The fighters' sprites: the hero for each stick position, jabbing, kicking and locked; then the attacks.
JABBING, KICKING, LOCKED, FIRST_ATTACK = range(POSITIONS, POSITIONS + 4)
# Columns of `Layout.steps`. GAUGE is the column of the memory that fills the step's gauge, or -1.
PICTURE, GAUGE, FULL = range(3)
NO_STEP = -1


class Layout(NamedTuple):
    backdrop: Atlas
    icons: Cutouts
    fighters: Cutouts  # each facing right, then left
    bands: Array
    bar: Array  # [frames left]: half its width, in pixels
    styles: Array  # [kind of attack]: the opponent's sprite
    steps: Array  # [kind of attack, step of its counter]
    cell: int  # the width of a step


@kernel
def _draw_bar(frame: Array, layout: Layout, impact: int, window: int, color: tuple[int, int, int]) -> None:
    top, height, middle = layout.bands[BAR], layout.bands[FOOT] - layout.bands[BAR], len(frame) // 2
    whole, part = int(layout.bar[impact]), layout.bar[impact] % 1
    edge = (
        int(PANEL[0] + (color[0] - PANEL[0]) * part),
        int(PANEL[1] + (color[1] - PANEL[1]) * part),
        int(PANEL[2] + (color[2] - PANEL[2]) * part),
    )
    fill(frame, edge, top + 1, middle - whole - 1, height - 2, 2 * whole + 2)
    fill(frame, color, top + 1, middle - whole, height - 2, 2 * whole)
    reach = int(layout.bar[window] + 0.5)
    for row in (top, top + height - 1):
        fill(frame, INK, row, middle - reach, 1, 2 * reach)


@kernel
def _draw_prompt(frame: Array, layout: Layout, scene: Array, history: bool) -> None:
    steps, bands, cell = layout.steps[scene[ATTACK]], layout.bands, layout.cell
    count = 0
    while count < len(steps) and steps[count, PICTURE] != NO_STEP:
        count += 1
    for step in range(count):
        picture, left = steps[step, PICTURE], (len(frame) - count * cell) // 2 + step * cell
        if picture < POSITIONS:
            picture = facing(picture, scene[FACING_LEFT] != 0)
        place(frame, layout.icons, picture, (bands[PROMPT] + bands[TIMERS]) // 2, left + cell // 2)
        if history and steps[step, GAUGE] >= 0:
            filled = -(-scene[SCENE + steps[step, GAUGE]] * max(cell - 1, 1) // steps[step, FULL])
            fill(frame, GOOD, bands[TIMERS], left, max(bands[STAGE] - bands[TIMERS] - 1, 1), filled)


@kernel
def _compose(rules: Rules, state: Fights, window: int, layout: Layout, frames: Array) -> None:
    size, bands = frames.shape[1], layout.bands
    for world in range(len(frames)):
        frame, scene = frames[world], state.observation[world]
        paste(frame, layout.backdrop, 0, 0, 0)
        pip = size // ATTACKS
        for attack in range(scene[LANDED]):
            left = (size - pip * ATTACKS) // 2 + attack * pip
            fill(frame, GOOD if attack < scene[SCORE] else BAD, 0, left, bands[PROMPT] - 1, pip - 1)
        _draw_prompt(frame, layout, scene, rules.history)

        hero, left_facing, impact = 0, int(np.int64(scene[FACING_LEFT])), int(np.int64(scene[IMPACT]))
        if scene[LOCK]:
            hero = LOCKED
            fill(frame, ICE, bands[FOOT] + 1, 0, size, -(-size * scene[LOCK] // LOCK_FRAMES))
        elif rules.history and rules.matcher.arcade:
            pad = scene[SCENE + rules.matcher.pad :]
            stick = int(np.int64(pad[STICK]))
            hero = facing(stick, left_facing != 0)
            if pad[BUTTONS]:
                hero = JABBING if pad[BUTTONS] & 1 else KICKING
            side = layout.cell // 2
            place(frame, layout.icons, stick, bands[STAGE] + side, size // 2)
        away = (1 - 2 * left_facing) * int(size * 0.2 + layout.bar[impact] * 0.42)
        place(
            frame,
            layout.fighters,
            2 * layout.styles[scene[ATTACK]] + 1 - left_facing,
            bands[FLOOR],
            size // 2 + away,
        )
        place(frame, layout.fighters, 2 * hero + left_facing, bands[FLOOR], size // 2)
        _draw_bar(
            frame, layout, impact, window, ICE if scene[COUNTERED] else GOOD if impact <= window else ACCENT
        )


_compose_pinned = pinned(_compose)


class CommandPixels(PixelObservation[Command, Fights]):
    """With `history`, a gauge under each arrow shows that step's timer, or its charge."""

    def __init__(self, game: Command) -> None:
        super().__init__(game)
        size = self.size
        bands = np.array([round(share * size) for share in BANDS])
        steps = self._steps()
        cell = int(min(size // steps.shape[1], bands[TIMERS] - bands[PROMPT])) or 1
        icons = [stick_icon(position, INK) for position in range(POSITIONS)] + [*map(button_icon, "PK")]
        stances = [
            ((poses.STAND, poses.FORWARD, poses.BACK)[across], poses.REACH, poses.CROUCH)[up]
            for across, up in AXES
        ]
        cast = [(HERO, pose) for pose in (*stances, poses.JAB, poses.KICK, poses.THRUST)]
        cast += [(RIVAL, style.strike) for style in ATTACK_STYLES.values()]
        fighters = [fighter_sprite(outfit, pose, left, 0) for outfit, pose in cast for left in (False, True)]
        attacks = [*map(attack_name, game.moves), HIDDEN]
        shares = np.interp(range(LATEST_IMPACT + 1), [0, SLOW_FRAMES, LATEST_IMPACT], [0, SLOW_SHARE, 1])
        self._layout = Layout(
            make_atlas([self._backdrop(bands.tolist())]),
            make_cutouts(icons, (ICON // 2, ICON // 2), cell / ICON),
            make_cutouts(fighters, GROUND, size / 380),
            bands,
            shares * (size // 2 - 1),
            np.array([FIRST_ATTACK + list(ATTACK_STYLES).index(name) for name in attacks]),
            steps,
            cell,
        )

    def _backdrop(self, bands: list[int]) -> pygame.Surface:
        backdrop = new_surface((self.size, self.size))
        stripes = (BACKGROUND, 0), (SKY[1], bands[STAGE]), (BOARDS, bands[FLOOR]), (PANEL, bands[BAR])
        for color, top in (*stripes, (BACKGROUND, bands[FOOT])):
            backdrop.fill(color, (0, top, self.size, self.size))
        return backdrop

    def _steps(self) -> Array:
        matcher, rows = self.game.rules.matcher, []
        sizes, timers = memory_sizes(matcher), len(matcher.survives_button)
        for move in self.game.moves:
            first = self.game.first_timer(move)
            row = [
                [NUMPAD.index(digit), timer, sizes[timer] - 1]
                for timer, digit in enumerate(move.routes[0], first)
            ]
            for column, charge in enumerate(matcher.charges.tolist(), timers):
                if charge[TIMER] == first:
                    row[0][GAUGE:] = column, charge[FRAMES]
            rows.append(
                row + [[POSITIONS + "PK".index(letter), -1, 1] for letter in BUTTON_NAMES[move.buttons]]
            )
        rows.append([])  # for a hidden attack
        longest = max(map(len, rows))
        return np.array([row + [[NO_STEP, -1, 1]] * (longest - len(row)) for row in rows], np.int64)

    def compose(self, state: Fights, frames: Array) -> None:
        _compose_pinned(self.game.rules, state, self.game.window, self._layout, frames)
