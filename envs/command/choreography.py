"""Acts out a state on the stage: where each fighter is, in what pose, and what flies between them."""

import math
from typing import NamedTuple

import pygame

from pocket_arcade.envs.command import fighters as poses
from pocket_arcade.envs.command import rules
from pocket_arcade.envs.command.env import HIDDEN, Command, attack_name
from pocket_arcade.envs.command.fighters import HERO, RIVAL, Pose, between, draw_fighter
from pocket_arcade.envs.command.pad import AXES, PUNCH
from pocket_arcade.envs.command.rules import ATTACKS, LOCK_FRAMES, Fights
from pocket_arcade.envs.command.scenery import (
    FIRE,
    FLOOR,
    GOLD,
    ICE,
    WIDTH,
    draw_crescent,
    draw_orb,
    draw_shadow,
    draw_spark,
    stage,
)
from pocket_arcade.envs.display.drawing import BAD, Point, ease

RANGE = 215  # between the fighters, before an attack
# The opponent recoils from one attack, takes its place, and makes the next; together these fit the shortest.
RECOIL_FRAMES, TRAVEL_FRAMES, STRIKE_FRAMES = 14, 22, 34
SPARK_FRAMES, POKE_FRAMES = 9, 8
CHEST = 78


class Figure(NamedTuple):
    pose: Pose
    across: float  # from the middle of the stage
    altitude: float
    facing_left: bool
    tilt: float = 0


class Attack(NamedTuple):
    ready: Pose
    strike: Pose
    reach: int  # how far away the opponent is at impact
    contact: int  # the height at which it hits


ATTACK_STYLES = {
    "jump-in": Attack(poses.CROUCH, poses.FLYING_KICK, 64, 112),
    "fireball": Attack(poses.WIND_UP, poses.THRUST, RANGE, CHEST),
    "sweep": Attack(poses.CROUCH, poses.SWEEP, 78, 30),
    "guard": Attack(poses.GUARD, poses.GUARD, 70, CHEST),
    "rush": Attack(poses.BACK, poses.BARGE, 76, CHEST),
    "super": Attack(poses.HEAVE, poses.THRUST, RANGE, CHEST),
    HIDDEN: Attack(poses.STAND, poses.FORWARD, 70, CHEST),
}
ORB_RADII = {"fireball": 17, "super": 26}
JUMP_IN_ALTITUDE = 84


def _hop(progress: float, height: float) -> float:
    return 4 * height * progress * (1 - progress)


def _spot(across: float, altitude: float) -> Point:
    return WIDTH / 2 + across, FLOOR - altitude


class Choreography:
    def __init__(self, game: Command, state: Fights) -> None:
        scene, story = state.observation[0].tolist(), state.story[0].tolist()
        styles = [*map(attack_name, game.moves), HIDDEN]
        self.now = int(state.episodes.steps[0])
        self.over = scene[rules.LANDED] == ATTACKS
        self.score, self.countered = scene[rules.SCORE], scene[rules.COUNTERED]
        self.attack, self.impact = styles[scene[rules.ATTACK]], scene[rules.IMPACT]
        self.side = -1 if scene[rules.FACING_LEFT] else 1

        self.earlier_attack = styles[story[rules.EARLIER_ATTACK]]
        self.earlier_side = -1 if story[rules.EARLIER_FACING] else 1
        self.earlier_won = bool(story[rules.WINS] << 1 >> scene[rules.LANDED] & 1)
        self.since_impact = self.now - story[rules.SHOWN_AT]
        if not scene[rules.LANDED]:  # the first attack has nothing to recover from
            self.since_impact += RECOIL_FRAMES + TRAVEL_FRAMES

        self.since_move = self.now - story[rules.FIRED_AT]
        performing = story[rules.LAST_MOVE] >= 0 and self.since_move <= LOCK_FRAMES
        self.move = styles[story[rules.LAST_MOVE]] if performing else None
        self.move_side = -1 if story[rules.FIRED_FACING] else 1
        frame, stick, buttons = (game.recent_inputs(state) or [(0, 0, 0)])[-1]
        fresh = self.now - frame < POKE_FRAMES
        self.stick, self.buttons = stick * (fresh or game.arcade), buttons * fresh

    def draw(self, surface: pygame.Surface) -> None:
        surface.blit(stage(), (0, 0))
        cast = (RIVAL, self._rival()), (HERO, self._hero())
        for _, figure in cast:
            draw_shadow(surface, WIDTH / 2 + figure.across, figure.altitude)
        for outfit, figure in cast:
            feet = _spot(figure.across, figure.altitude)
            draw_fighter(surface, outfit, figure.pose, feet, figure.facing_left, figure.tilt)
        if not self.over:
            self._draw_attack(surface, cast[0][1])
            self._draw_move(surface, cast[1][1])

    def _stance(self) -> Pose:
        return between(poses.STAND, poses.BREATHE, abs(self.now % 48 - 24) / 24)

    def _strike_progress(self) -> float:
        return float(max(1 - self.impact / STRIKE_FRAMES, 0))

    def _rival(self) -> Figure:
        facing_left = self.side > 0
        if self.over:
            if self.score * 2 > ATTACKS:
                return Figure(poses.REACH, self.side * 170, -44, facing_left, tilt=90)
            return Figure(poses.VICTORY, self.side * 170, 0, facing_left)
        if self.since_impact < RECOIL_FRAMES:
            return self._recoiling_rival()
        settled = self.since_impact - RECOIL_FRAMES - TRAVEL_FRAMES
        if settled < 0 and self.side != self.earlier_side:  # a somersault over the hero
            progress = 1 + settled / TRAVEL_FRAMES
            across = self.side * RANGE * (2 * progress - 1)
            return Figure(poses.TUCK, across, _hop(progress, 125), across > 0, tilt=-360 * progress)
        style, progress = ATTACK_STYLES[self.attack], self._strike_progress()
        if not progress:
            return Figure(
                between(self._stance(), style.ready, settled / 10 + 1), self.side * RANGE, 0, facing_left
            )
        covered = progress**2 if self.attack in ("rush", "sweep") else progress
        across = self.side * (RANGE + (style.reach - RANGE) * covered)
        if self.attack == "jump-in":
            pose = between(poses.TUCK, style.strike, progress * 4 - 2)
            return Figure(pose, across, JUMP_IN_ALTITUDE * progress + _hop(progress, 60), facing_left)
        extension = progress * 3 - 1.5 if self.attack == "sweep" else progress * 6
        return Figure(between(style.ready, style.strike, extension), across, 0, facing_left)

    def _recoiling_rival(self) -> Figure:
        style, progress = ATTACK_STYLES[self.earlier_attack], self.since_impact / RECOIL_FRAMES
        across = self.earlier_side * (style.reach + (RANGE - style.reach) * progress)
        altitude = JUMP_IN_ALTITUDE * (1 - progress**2) * (self.earlier_attack == "jump-in")
        facing_left = self.earlier_side > 0
        if self.earlier_won:
            return Figure(poses.HURT, across, altitude + _hop(progress, 30), facing_left, _hop(progress, 45))
        return Figure(between(style.strike, poses.STAND, progress), across, altitude, facing_left)

    def _hero(self) -> Figure:
        facing_left = self.side < 0
        if self.over:
            return Figure(poses.VICTORY if self.score * 2 > ATTACKS else poses.CROUCH, 0, 0, facing_left)
        if self.since_impact < RECOIL_FRAMES and not self.earlier_won:
            pushed = _hop(self.since_impact / RECOIL_FRAMES, 16)
            return Figure(poses.HURT, -self.earlier_side * pushed, 0, self.earlier_side < 0)
        if self.move:
            return self._performing_hero()
        if self.buttons:
            return Figure(poses.JAB if self.buttons & PUNCH else poses.KICK, 0, 0, facing_left)
        across, up = AXES[self.stick]
        leaning = (self._stance(), poses.FORWARD, poses.BACK)[across * self.side]
        return Figure((leaning, poses.REACH, poses.CROUCH)[up], 0, 0, facing_left)

    def _performing_hero(self) -> Figure:
        progress, facing_left = self.since_move / LOCK_FRAMES, self.move_side < 0
        if self.move == "jump-in":
            pose = between(poses.CROUCH, poses.UPPERCUT, progress * 6)
            return Figure(pose, self.move_side * _hop(progress, 16), _hop(progress, 46), facing_left)
        if self.move == "sweep":
            turned = self.since_move // 3 % 2 == 1
            return Figure(poses.SPIN, 0, 26 * math.sqrt(_hop(progress, 1)), facing_left != turned)
        if self.move == "guard":
            return Figure(between(poses.GRAB, poses.HEAVE, progress * 3 - 1.2), 0, 0, facing_left)
        release = poses.SLASH if self.move == "rush" else poses.THRUST
        return Figure(between(poses.WIND_UP, release, progress * 7), 0, 0, facing_left)

    def _draw_attack(self, surface: pygame.Surface, rival: Figure) -> None:
        progress, leftward = self._strike_progress(), self.side > 0
        clashed = self.countered and self.move in ORB_RADII
        if self.attack in ORB_RADII and progress:
            radius = round(ORB_RADII[self.attack] * (0.4 + 0.6 * ease(progress * 5)))
            across = RANGE - 60 - (RANGE - 60 - radius - 20) * progress**2
            if clashed:  # the counter drives it back
                across = max(across, self._flight() + 2 * radius)
            across *= self.side
            draw_orb(surface, _spot(across, CHEST), radius, FIRE, leftward, self.now)
        elif self.attack == "guard" and rival.pose == poses.GUARD:
            draw_crescent(surface, _spot(rival.across - self.side * 6, CHEST), 46, FIRE, leftward)
        if self.since_impact < SPARK_FRAMES:
            style = ATTACK_STYLES[self.earlier_attack]
            contact = _spot(self.earlier_side * (style.reach - 14 if self.earlier_won else 14), style.contact)
            draw_spark(surface, contact, self.since_impact / SPARK_FRAMES, GOLD if self.earlier_won else BAD)

    def _flight(self) -> int:
        """How far the hero's projectile has come."""
        return int(70 + 6 * self.since_move)

    def _draw_move(self, surface: pygame.Surface, hero: Figure) -> None:
        leftward = self.move_side < 0
        flying = _spot(self.move_side * self._flight(), CHEST)
        if self.move in ORB_RADII:
            draw_orb(surface, flying, ORB_RADII[self.move] + 2, ICE, leftward, self.now)
        elif self.move == "rush":
            draw_crescent(surface, flying, 34, GOLD, leftward)
        elif self.move == "sweep":
            draw_crescent(
                surface, _spot(-52 if hero.facing_left else 52, 60 + hero.altitude), 30, ICE, hero.facing_left
            )
        elif self.move == "jump-in" and hero.pose == poses.UPPERCUT:
            draw_spark(surface, _spot(hero.across + self.move_side * 22, hero.altitude + 160), 0, ICE)
