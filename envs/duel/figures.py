"""How a fighter's row looks: its pose, and where that stands."""

from typing import NamedTuple

from pocket_arcade.envs.command import fighters as poses
from pocket_arcade.envs.command.fighters import Pose, between
from pocket_arcade.envs.duel import combat
from pocket_arcade.envs.duel.frame_data import Attack, PoseName

UNITS_PER_PIXEL = 10
MAX_LUNGE, FIST = 30, 8  # pixels
LYING_DROP, RISING_FRAMES, SPIN_FRAMES = 44, 8, 3


class Figure(NamedTuple):
    pose: Pose
    ahead: int = 0  # pixels forward of the fighter's place
    drop: int = 0
    tilt: int = 0
    turned: bool = False


class Style(NamedTuple):
    ready: Pose
    strike: Pose
    rest: Pose


STYLES: dict[PoseName, Style] = {
    "jab": Style(poses.FORWARD, poses.JAB, poses.STAND),
    "kick": Style(poses.BACK, poses.KICK, poses.STAND),
    "low jab": Style(poses.CROUCH, poses.LOW_JAB, poses.CROUCH),
    "sweep": Style(poses.LOW_GUARD, poses.SWEEP, poses.CROUCH),
    "air punch": Style(poses.TUCK, poses.AIR_PUNCH, poses.TUCK),
    "air kick": Style(poses.TUCK, poses.FLYING_KICK, poses.TUCK),
    "throw": Style(poses.FORWARD, poses.GRAB, poses.STAND),
    "fireball": Style(poses.WIND_UP, poses.THRUST, poses.STAND),
    "uppercut": Style(poses.CROUCH, poses.UPPERCUT, poses.CROUCH),
    "spin": Style(poses.WIND_UP, poses.SPIN, poses.BREATHE),
}


def move_figure(move: Attack, frame: int, smooth: bool) -> Figure:
    """The limb is fully out from the first active frame, and reaches as far as the move's box."""
    style, recovering = STYLES[move.pose], frame - move.startup - move.active
    if frame < move.startup:
        start, extension = style.ready, 1 - (move.startup - frame) / min(move.startup, 4)
    else:
        held = 0 if move.lift or move.pose == "spin" else move.recovery // 2
        start, extension = style.rest, 1 - (recovering - held) / min(move.recovery - held, 8)
    extension = min(max(extension, 0), 1) if smooth else extension >= 1
    tip = max(forward for forward, _ in style.strike) + FIST
    lunge = (
        0 if move.projectile or move.lift else min(max(move.box[1] // UNITS_PER_PIXEL - tip, 0), MAX_LUNGE)
    )
    pose = between(start, style.strike, extension)
    if move.pose == "spin" and extension == 1:
        return Figure(pose, drop=-18, turned=smooth and (frame - move.startup) // SPIN_FRAMES % 2 == 1)
    return Figure(pose, round(lunge * extension))


def action_figure(action: int, frame: int, crouching: bool) -> Figure:
    """For every action but a move."""
    if action == combat.DOWN:
        return Figure(poses.REACH, 0, LYING_DROP, 90) if frame > RISING_FRAMES else Figure(poses.CROUCH)
    if action == combat.FALLING:
        return Figure(poses.HURT, tilt=45)
    if action == combat.HIT_STUN:
        return Figure(poses.CROUCH, -6, tilt=15) if crouching else Figure(poses.HURT)
    if action == combat.BLOCK_STUN:
        return Figure(poses.LOW_GUARD if crouching else poses.GUARD)
    if action == combat.JUMP:
        return Figure(poses.TUCK)
    if action in (combat.TAKEOFF, combat.LANDING):
        return Figure(between(poses.STAND, poses.CROUCH, 0.5))
    return Figure(poses.CROUCH if crouching else poses.STAND)
