"""The fighters: jointed figures, posed by a table and drawn in code."""

from functools import lru_cache
from typing import NamedTuple

import pygame
from pygame import Vector2

from pocket_arcade.envs.display.drawing import OVERSAMPLE, Color, Point, blend, ease, smooth_sprite

OUTLINE = (18, 16, 30)
SPRITE_SIZE = (200, 200)
GROUND = (100, 186)  # where the figure stands in its sprite

# A pose is ten joints, as pixels forward of the feet's midpoint and up from the ground: hip, neck,
# then elbow and hand of the near and the far arm, then knee and foot of the near and the far leg.
Pose = tuple[tuple[int, int], ...]


def _pose(*joints: str) -> Pose:
    pairs = (joint.split(",") for joint in " ".join(joints).split())
    return tuple((int(forward), int(up)) for forward, up in pairs)


STAND = _pose("-2,56 4,96", "-2,72 17,80 24,78 37,93", "-13,31 -25,5 18,34 21,5")
BREATHE = _pose("-2,53 5,92", "-1,68 18,76 25,74 38,88", "-12,29 -25,5 20,32 21,5")
CROUCH = _pose("-8,28 8,64", "2,42 22,50 27,48 39,63", "6,13 -22,5 21,31 20,5")
FORWARD = _pose("4,55 15,94", "9,70 28,79 35,77 48,91", "-10,31 -26,5 26,34 27,5")
BACK = _pose("-8,55 -10,95", "0,73 12,91 12,78 19,100", "-14,30 -28,5 10,32 21,5")
REACH = _pose("-1,61 2,102", "-4,80 14,91 22,88 31,106", "-8,33 -18,6 12,36 15,6")
JAB = _pose("2,55 13,94", "3,72 21,83 39,91 63,93", "-12,31 -27,5 22,33 23,5")
KICK = _pose("0,60 -14,97", "-24,76 -9,68 6,86 17,101", "30,70 62,78 -3,32 -8,5")
UPPERCUT = _pose("0,58 4,99", "-14,80 -4,66 19,123 22,151", "-5,30 -12,3 25,58 13,32")
WIND_UP = _pose("-8,50 -12,89", "-30,72 -27,57 -4,68 -22,70", "-18,27 -32,5 15,31 25,5")
THRUST = _pose("0,46 18,82", "34,70 56,69 38,82 58,85", "-20,24 -42,5 27,32 28,5")
SPIN = _pose("0,56 -5,97", "-24,84 -14,70 14,84 24,98", "31,60 64,62 4,30 -16,14")
GRAB = _pose("6,52 24,88", "38,74 59,78 44,90 64,96", "-12,28 -31,5 28,32 27,5")
HEAVE = _pose("-2,55 -14,93", "-22,114 -38,130 4,116 -6,138", "-16,30 -30,5 18,33 26,5")
SLASH = _pose("2,50 15,88", "-10,78 -32,80 39,84 62,78", "-16,27 -35,5 25,32 27,5")
TUCK = _pose("-6,48 9,83", "7,60 26,60 28,70 34,56", "20,50 4,26 27,58 18,32")
FLYING_KICK = _pose("0,50 -16,86", "-35,74 -27,58 5,82 19,94", "27,34 54,16 16,44 -8,28")
SWEEP = _pose("-8,20 -22,56", "-32,32 -36,8 -2,50 12,60", "25,13 60,7 8,28 -10,5")
GUARD = _pose("-4,52 2,90", "19,74 26,99 26,82 29,108", "-14,29 -27,5 17,32 22,5")
BARGE = _pose("-4,48 25,77", "6,62 20,50 48,72 36,88", "-24,30 -48,14 22,34 16,5")
HURT = _pose("4,53 -19,87", "-8,66 12,62 4,90 24,98", "-8,28 -20,5 23,35 32,10")
STRIDE = _pose("0,58 7,98", "1,74 20,82 27,80 40,95", "4,32 -6,7 4,33 2,5")
LOW_JAB = _pose("-6,28 14,62", "6,42 24,50 41,58 64,58", "6,13 -22,5 22,31 21,5")
LOW_GUARD = _pose("-8,28 2,64", "19,48 26,72 25,56 29,80", "6,13 -22,5 21,31 20,5")
AIR_PUNCH = _pose("-8,52 12,86", "0,66 16,66 36,72 56,58", "14,46 -6,28 22,54 10,30")
VICTORY = _pose("0,61 0,102", "-22,82 -9,66 21,120 22,148", "-11,33 -18,5 12,33 18,5")


class Outfit(NamedTuple):
    suit: Color
    skin: Color
    hair: Color
    trim: Color  # headband and gloves
    masked: bool


HERO = Outfit((64, 204, 184), (226, 166, 118), (236, 238, 248), (255, 112, 72), masked=False)
RIVAL = Outfit((204, 62, 96), (240, 190, 150), (132, 36, 72), (255, 196, 64), masked=True)


def between(first: Pose, second: Pose, progress: float) -> Pose:
    share = round(ease(progress) * 6) / 6  # few distinct poses, so that their sprites stay cached
    return tuple(
        (round(x + (to_x - x) * share), round(y + (to_y - y) * share))
        for (x, y), (to_x, to_y) in zip(first, second, strict=True)
    )


def draw_fighter(
    surface: pygame.Surface, outfit: Outfit, pose: Pose, feet: Point, facing_left: bool, tilt: float = 0
) -> None:
    """`tilt` turns the figure backward about its hip, in degrees."""
    sprite = fighter_sprite(outfit, pose, facing_left, round(tilt / 15) * 15 % 360)
    surface.blit(sprite, (feet[0] - GROUND[0], feet[1] - GROUND[1]))


@lru_cache(maxsize=256)
def fighter_sprite(outfit: Outfit, pose: Pose, facing_left: bool, tilt: int) -> pygame.Surface:
    if facing_left:
        return pygame.transform.flip(fighter_sprite(outfit, pose, False, tilt), True, False)
    joints = [Vector2(pose[0]) + (Vector2(joint) - pose[0]).rotate(tilt) for joint in pose]
    return smooth_sprite(SPRITE_SIZE, lambda canvas: _Painter(canvas, outfit).figure(joints))


Stroke = tuple[Vector2, float, Vector2, float, Color]  # a tapered capsule: two ends with their radii


class _Painter:
    def __init__(self, canvas: pygame.Surface, outfit: Outfit) -> None:
        self._canvas = canvas
        self._outfit = outfit

    def figure(self, joints: list[Vector2]) -> None:
        hip, neck, elbow, hand, far_elbow, far_hand, knee, foot, far_knee, far_foot = joints
        up = (neck - hip).normalize()
        ahead, chest = up.rotate(-90), neck - up * 10
        self._arm(chest + ahead * 7 + up * 3, far_elbow, far_hand, shade=0.2)
        self._leg(hip + ahead * 3, far_knee, far_foot, shade=0.2)
        self._leg(hip - ahead * 3, knee, foot, shade=0)
        self._torso(hip, chest, up, ahead)
        self._head(neck + up * 13 + ahead * 3, (up + Vector2(0, 0.6)).normalize())
        self._arm(chest - ahead * 6 + up * 2, elbow, hand, shade=0)

    def _arm(self, shoulder: Vector2, elbow: Vector2, hand: Vector2, shade: float) -> None:
        suit, skin, _, trim = (blend(color, OUTLINE, shade) for color in self._outfit[:4])
        self._part((shoulder, 7, elbow, 5.5, skin), (elbow, 5.5, hand, 4.5, skin))
        self._part((shoulder, 8, shoulder.lerp(elbow, 0.7 if self._outfit.masked else 0.2), 7.5, suit))
        self._part((hand.lerp(elbow, 0.2), 5, hand, 6.5, trim))

    def _leg(self, hip: Vector2, knee: Vector2, foot: Vector2, shade: float) -> None:
        suit, skin = (blend(color, OUTLINE, shade) for color in self._outfit[:2])
        shin = (foot - knee).normalize()
        toes = Vector2(1, -0.1) if foot.y < 8 and shin.y < -0.4 else shin.rotate(55)
        self._part((foot - shin * 6, 4, foot, 4.5, skin), (foot, 4.5, foot + toes * 10, 3.2, skin))
        self._part((hip, 10.5, knee, 9, suit), (knee, 9, foot - shin * 11, 7.5, suit))

    def _torso(self, hip: Vector2, chest: Vector2, up: Vector2, ahead: Vector2) -> None:
        outfit = self._outfit
        self._part((hip + up * 3, 12, chest - up * 3, 15.5, outfit.suit))
        collar = [chest + up * 11 - ahead * 3, chest + up * 8 + ahead * 11, chest - up * 12 + ahead * 7]
        self._polygon(collar, outfit.hair if outfit.masked else outfit.skin)
        belt, knot = outfit.trim if outfit.masked else (44, 40, 56), hip + up * 6 + ahead * 7
        self._part((knot - ahead * 18, 2.4, knot + ahead * 4, 2.4, belt))
        self._part(
            (knot, 2, knot + Vector2(8, -13), 1.6, belt), (knot, 2, knot + Vector2(-1, -15), 1.6, belt)
        )

    def _head(self, centre: Vector2, up: Vector2) -> None:
        outfit, ahead = self._outfit, up.rotate(-90)

        def at(forward: float, upward: float) -> Vector2:
            return centre + ahead * forward + up * upward

        self._part(
            (at(-11, 5), 2, at(-21, 6), 2.2, outfit.trim), (at(-21, 6), 2.2, at(-30, 1), 1, outfit.trim)
        )
        self._part((at(-11, 4), 2, at(-23, -5), 1.2, outfit.trim))
        face = outfit.suit if outfit.masked else outfit.skin
        self._part((at(0, 1), 12, at(3, -4), 9, face))
        if outfit.masked:
            self._stroke(at(2, 0), 3.8, at(9, 0), 3.6, outfit.skin)
        else:
            tufts = [(-8, -6), (-14, 1), (-13, 8), (-17, 14), (-9, 14), (-9, 20), (-2, 16), (2, 21), (6, 15)]
            tufts += [(14, 16), (11, 10), (12, 6), (-3, 5), (-4, -2)]
            self._polygon([at(*tuft) for tuft in tufts], outfit.hair)
            self._stroke(at(6, -8), 0.6, at(9.5, -7.6), 0.6, OUTLINE)
        self._stroke(at(-11, 5), 2.2, at(10.5, 6), 2.2, outfit.trim)
        self._stroke(at(7.5, 0.5), 1.5, at(7.5, -1), 1.4, OUTLINE)
        self._stroke(at(3.5, 3), 0.8, at(10, 1.6), 0.9, OUTLINE)

    def _part(self, *strokes: Stroke) -> None:
        """Strokes that share one outline, each with its underside in shade."""
        for start, start_radius, end, end_radius, _ in strokes:
            self._stroke(start, start_radius + 1.5, end, end_radius + 1.5, OUTLINE)
        for start, start_radius, end, end_radius, color in strokes:
            self._stroke(start, start_radius, end, end_radius, blend(color, (70, 50, 120), 0.25))
        light = Vector2(0.16, 0.14)
        for start, start_radius, end, end_radius, color in strokes:
            lit_start, lit_end = start + light * start_radius, end + light * end_radius
            self._stroke(lit_start, start_radius * 0.78, lit_end, end_radius * 0.78, color)

    def _stroke(
        self, start: Vector2, start_radius: float, end: Vector2, end_radius: float, color: Color
    ) -> None:
        for point, radius in ((start, start_radius), (end, end_radius)):
            pygame.draw.circle(self._canvas, color, _on_canvas(point), radius * OVERSAMPLE)
        if start != end:
            side = (end - start).normalize().rotate(90)
            sides = start + side * start_radius, end + side * end_radius
            sides_back = end - side * end_radius, start - side * start_radius
            pygame.draw.polygon(self._canvas, color, [_on_canvas(point) for point in (*sides, *sides_back)])

    def _polygon(self, points: list[Vector2], color: Color) -> None:
        corners = [_on_canvas(point) for point in points]
        pygame.draw.polygon(self._canvas, color, corners)
        pygame.draw.polygon(self._canvas, OUTLINE, corners, OVERSAMPLE)


def _on_canvas(point: Vector2) -> Point:
    return (GROUND[0] + point.x) * OVERSAMPLE, (GROUND[1] - point.y) * OVERSAMPLE
