"""Pictures of Duel: the fight as it is now, the health bars, the clock and each side's inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame

from pocket_arcade.envs.command import fighters as poses
from pocket_arcade.envs.command.fighters import HERO, RIVAL, between, draw_fighter
from pocket_arcade.envs.command.icons import ICON, button_icon, shout, stick_icon
from pocket_arcade.envs.command.pad import BUTTON_NAMES, MIRRORED, POSITIONS
from pocket_arcade.envs.command.scenery import (
    FIRE,
    FLOOR,
    GOLD,
    HEIGHT,
    ICE,
    STAGE_SIZE,
    WIDTH,
    draw_crescent,
    draw_orb,
    draw_shadow,
    draw_spark,
    stage,
)
from pocket_arcade.envs.core.state import Array, copy_state
from pocket_arcade.envs.display.drawing import (
    ACCENT,
    BACKGROUND,
    BAD,
    GOOD,
    HEADER_HEIGHT,
    INK,
    MARGIN,
    MUTED,
    PANEL,
    Color,
    Point,
    write,
)
from pocket_arcade.envs.display.view import View
from pocket_arcade.envs.duel import combat, rules
from pocket_arcade.envs.duel.combat import ACTION, CROUCHING, FACING, FRAME, FREEZE, HEALTH, SHOT, X, Y
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.figures import UNITS_PER_PIXEL, Figure, action_figure, move_figure
from pocket_arcade.envs.duel.frame_data import FRAMES_PER_SECOND, Attack
from pocket_arcade.envs.duel.rules import CLOCK, Rounds
from pocket_arcade.envs.duel.scripts import KIND, SCRIPTS, unpacked
from pocket_arcade.envs.jit.kernel import uncompiled

INPUTS_Y = HEADER_HEIGHT + HEIGHT + 20
SIZE = WIDTH, INPUTS_Y + 20
HEALTH_BAR = pygame.Rect(MARGIN, 12, WIDTH // 2 - MARGIN - 34, 18)
FADE_LENGTH = 300  # a projectile shrinks over the end of its range
OUTFITS, SHOT_COLORS = (HERO, RIVAL), (ICE, FIRE)
WAYS = 1, -1  # from each player's own coordinates to the screen's
LONGEST_NAME = 24
STRIDE_LENGTH = 520
ONE_WORLD = np.ones(1, np.bool_)


def _spot(player: int, across: float, height: float) -> Point:
    return WIDTH / 2 + WAYS[player] * across / UNITS_PER_PIXEL, FLOOR - height / UNITS_PER_PIXEL


class DuelView(View[Duel, Rounds]):
    fps = FRAMES_PER_SECOND

    def __init__(self, game: Duel) -> None:
        super().__init__(game, SIZE)
        self.shows_boxes = game.show_boxes
        self._stage = self.surface.subsurface((0, HEADER_HEIGHT), STAGE_SIZE)
        self._moves = list(game.data.moves.values())

    def animate(self, before: Rounds, action: Any, after: Rounds) -> Iterator[pygame.Surface]:
        """The frames inside a step come from playing it again, cut short."""
        pads = after.fighters[0, :, combat.PAD].astype(np.int64)
        for frames in range(1, self.game.rules.frames_per_step):
            partway = copy_state(before)
            rules.step(
                self.game.rules._replace(frames_per_step=frames), partway, pads[:1], pads[1:], ONE_WORLD
            )
            partway.episodes.terminated[:] = partway.episodes.truncated[:] = False
            yield self.still(partway)
        yield self.still(after)

    def still(self, state: Rounds) -> pygame.Surface:
        pair, clock = state.fighters[0], int(state.observation[0, CLOCK])
        fighters, over = pair.tolist(), bool(state.episodes.terminated[0])
        lead = fighters[0][HEALTH] - fighters[1][HEALTH]
        self.surface.fill(BACKGROUND)
        self._stage.blit(stage(), (0, 0))
        for player, fighter in enumerate(fighters):
            draw_shadow(self._stage, _spot(player, fighter[X], 0)[0], fighter[Y] / UNITS_PER_PIXEL)
        # Whoever attacks is in front.
        for player in sorted((1, 0), key=lambda player: fighters[player][ACTION] >= combat.FIRST_MOVE):
            self._draw_fighter(player, fighters[player], clock, has_won=over and lead * WAYS[player] > 0)
        for player, fighter in enumerate(fighters):
            self._draw_effects(player, fighter, fighters[1 - player], clock)
            if self.shows_boxes:
                self._draw_boxes(player, pair[player])
            self._draw_health(player, state)
            self._draw_inputs(player, state)
        write(self.surface, str(-(-clock // FRAMES_PER_SECOND)), 44, center=(WIDTH / 2, 26))
        if over:
            verdict = f"{self._name(int(lead < 0), state)} WINS" if lead else "DRAW"
            knocked_out = not (fighters[0][HEALTH] and fighters[1][HEALTH])
            shout(self._stage, "K.O." if knocked_out else "TIME", 72, ACCENT, WIDTH / 2, 44)
            shout(self._stage, verdict, 32, INK, WIDTH / 2, 86)
        return self.surface

    def show_message(self, text: str, color: Color) -> None:
        shout(self._stage, text, 24, color, WIDTH / 2, 20)

    def _name(self, player: int, state: Rounds) -> str:
        if player and self.game.opponent is None:
            return SCRIPTS[state.script[0, KIND]].upper()
        name: str = getattr(self.game.opponent, "name", "player 2") if player else "player 1"
        return name[-LONGEST_NAME:].upper()

    def _move(self, fighter: list[int]) -> Attack | None:
        return (
            self._moves[fighter[ACTION] - combat.FIRST_MOVE] if fighter[ACTION] >= combat.FIRST_MOVE else None
        )

    def _figure(self, fighter: list[int], clock: int, has_won: bool) -> Figure:
        if move := self._move(fighter):
            if move.pose == "throw" and fighter[combat.CONNECTED] and not fighter[FREEZE]:
                return Figure(poses.HEAVE)
            return move_figure(move, fighter[FRAME], smooth=True)
        if has_won and not fighter[Y]:
            return Figure(poses.VICTORY)
        if fighter[ACTION] != combat.FREE or fighter[CROUCHING]:
            return action_figure(fighter[ACTION], fighter[FRAME], bool(fighter[CROUCHING]))
        if speed := fighter[combat.SPEED_X] * fighter[FACING]:
            stride = abs(2 * (fighter[X] % STRIDE_LENGTH) / STRIDE_LENGTH - 1)
            return Figure(between(poses.FORWARD if speed > 0 else poses.BACK, poses.STRIDE, stride))
        return Figure(between(poses.STAND, poses.BREATHE, abs(clock % 48 - 24) / 24))

    def _draw_fighter(self, player: int, fighter: list[int], clock: int, has_won: bool) -> None:
        figure, way = self._figure(fighter, clock, has_won), fighter[FACING] * WAYS[player]
        across, down = _spot(player, fighter[X], fighter[Y])
        shake = (fighter[FREEZE] % 2 * 4 - 2) * (fighter[FREEZE] > 0 and fighter[ACTION] < combat.FIRST_MOVE)
        feet = across + way * figure.ahead + shake, down + figure.drop
        draw_fighter(self._stage, OUTFITS[player], figure.pose, feet, (way < 0) != figure.turned, figure.tilt)

    def _draw_effects(self, player: int, fighter: list[int], other: list[int], clock: int) -> None:
        if fighter[SHOT]:
            shot = self._moves[fighter[SHOT] - 1]
            near, far, bottom, top = shot.box
            way, radius = fighter[combat.SHOT_WAY], min(max((top - bottom) // 2 // UNITS_PER_PIXEL, 4), 60)
            to_go = shot.range - abs(fighter[combat.SHOT_X] - fighter[X])
            radius = round(radius * min(0.5 + to_go / (2 * FADE_LENGTH), 1))
            across, height = fighter[combat.SHOT_X] + way * (near + far) / 2, (bottom + top) / 2
            centre = _spot(player, across, fighter[combat.SHOT_Y] + height)
            draw_orb(self._stage, centre, radius + 2, SHOT_COLORS[player], way * WAYS[player] < 0, clock)
        if fighter[FREEZE] and fighter[ACTION] in (combat.BLOCK_STUN, combat.HIT_STUN, combat.FALLING):
            body, move = self.game.data.fighter, self._move(other)
            height = other[Y] + (move.box[2] + move.box[3]) // 2 if move else fighter[Y] + body.height // 2
            tallest = body.crouching_height if fighter[CROUCHING] else body.height
            height = min(max(height, fighter[Y]), fighter[Y] + tallest)
            spot = _spot(player, fighter[X] + fighter[FACING] * body.width, height)
            if fighter[ACTION] == combat.BLOCK_STUN:
                draw_crescent(self._stage, spot, 24, ICE, fighter[FACING] * WAYS[player] < 0)
            else:
                draw_spark(self._stage, spot, 1 - fighter[FREEZE] / body.hit_freeze, GOLD)

    def _draw_boxes(self, player: int, fighter: Array) -> None:
        """Thin green boxes can be hit, and thick red ones hit."""
        tables, boxes = self.game.rules.tables, []
        if not combat.is_invulnerable(tables, fighter):
            boxes.append((combat.body_box(tables.body, fighter), GOOD, 1))
        for applies, shorter, color, width in (
            (combat.has_limb_out, combat.LIMB_MARGIN, GOOD, 1),
            (combat.is_striking, 0, BAD, 3),
        ):
            if applies(tables, fighter):
                move = tables.moves.view(np.recarray)[fighter[ACTION] - combat.FIRST_MOVE]
                x, y, way = fighter[[X, Y, FACING]].tolist()
                boxes.append((uncompiled(combat.attack_box)(move, x, y, way, shorter), color, width))
        if fighter[SHOT]:
            boxes.append((combat.shot_box(tables, fighter), BAD, 3))
        for (left, right, bottom, top), color, width in boxes:
            corners = [
                _spot(player, *corner)
                for corner in ((left, top), (right, top), (right, bottom), (left, bottom))
            ]
            pygame.draw.lines(self._stage, color, True, corners, width)

    def _draw_health(self, player: int, state: Rounds) -> None:
        """What was lost in the latest frames shows in red."""
        now, lately = int(state.fighters[0, player, HEALTH]), int(state.past[0, :, player, HEALTH].max())
        full = self.game.data.round.health
        for health, color in ((full, PANEL), (lately, BAD), (now, GOOD if 4 * now > full else ACCENT)):
            bar = HEALTH_BAR.copy()
            bar.width = -(-bar.width * health // full)
            bar.left = WIDTH - HEALTH_BAR.right if player else HEALTH_BAR.right - bar.width
            pygame.draw.rect(self.surface, color, bar, border_radius=4)
        anchor = {"midright": (WIDTH - MARGIN, 44)} if player else {"midleft": (MARGIN, 44)}
        write(self.surface, self._name(player, state), 20, OUTFITS[player].suit, **anchor)
        action = state.fighters[0, player, ACTION]
        if (
            action >= combat.FIRST_MOVE
            and self.game.rules.tables.moves["special"][action - combat.FIRST_MOVE]
        ):
            name = self.game.action_names[action][:LONGEST_NAME].upper()
            shout(self._stage, f"{name}!", 26, SHOT_COLORS[player], WIDTH / 2 - WAYS[player] * 210, 56)

    def _draw_inputs(self, player: int, state: Rounds) -> None:
        """The newest is at the picture's edge. Arrows point the way that the fighter now faces."""
        leftward, used = state.fighters[0, player, FACING] * WAYS[player] < 0, MARGIN
        for age, pad in enumerate(unpacked(state.inputs[0, player])):
            buttons, stick = divmod(pad, POSITIONS)
            icons = [button_icon(letter) for letter in BUTTON_NAMES[buttons]]
            if stick or not buttons:
                icons.insert(0, stick_icon(MIRRORED[stick] if leftward else stick, MUTED if age else INK))
            width = len(icons) * ICON
            if used + width > WIDTH // 2 - MARGIN:
                break
            left = WIDTH - used - width if player else used
            self.surface.blits(
                [(icon, (left + ICON * place, INPUTS_Y - ICON // 2)) for place, icon in enumerate(icons)]
            )
            used += width + 6
