"""Reads and checks frame data, and turns it into the tables that the kernels use."""

import os
import reprlib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from msgspec import Meta, Struct, structs

from pocket_arcade.envs.command.matcher import Matcher, build_matcher
from pocket_arcade.envs.command.movelist import MoveSet, read_moves
from pocket_arcade.envs.command.pad import BOTH, NUMPAD, POSITIONS
from pocket_arcade.envs.command.priority import by_priority
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format, convert
from pocket_arcade.envs.files.reading import parse_toml, read_text


def _without_version_line(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if (key, str(value)) != ("version", "1")}


FRAME_DATA = Format("frame data", migrations=(_without_version_line,))
STANDARD_FILE = Path(__file__).with_name("frame_data.toml")
FRAMES_PER_SECOND = 60
PADS = POSITIONS * (BOTH + 1)
MAX_MOVES, MAX_FRAMES, MAX_SPEED = 32, 120, 200
MAX_RANGE = 6000  # longer than any floor

# The limits keep every position and count inside an int16.
Frames: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_FRAMES)]
SomeFrames: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_FRAMES)]
Length: TypeAlias = Annotated[int, Meta(ge=0, le=3000)]
Speed: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_SPEED)]
Slowing: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_SPEED)]
Damage: TypeAlias = Annotated[int, Meta(ge=0, le=10_000)]
Guard: TypeAlias = Literal["any", "low", "high", "throw"]
PoseName: TypeAlias = Literal[
    "jab", "kick", "low jab", "sweep", "air punch", "air kick", "throw", "fireball", "uppercut", "spin"
]
ANY_GUARD, LOW_GUARD, HIGH_GUARD, THROW = range(4)


class Round(Struct, forbid_unknown_fields=True):
    seconds: Annotated[int, Meta(ge=1, le=500)]
    health: Annotated[int, Meta(ge=1, le=10_000)]
    wall: Annotated[int, Meta(ge=500, le=2900)]
    start: tuple[Length, Length]


class Fighter(Struct, forbid_unknown_fields=True):
    width: Annotated[int, Meta(ge=100, le=500)]
    height: Length
    crouching_height: Length
    forward_speed: Speed
    back_speed: Speed
    jump_speed: Slowing
    jump_forward_speed: Speed
    gravity: Slowing
    friction: Slowing
    takeoff: SomeFrames
    landing: SomeFrames
    knockdown: SomeFrames
    throw_protection: Frames
    hit_freeze: Frames
    input_buffer: SomeFrames


class Attack(Struct, forbid_unknown_fields=True):
    input: str | list[str]
    pose: PoseName
    startup: SomeFrames
    active: SomeFrames
    recovery: SomeFrames
    box: tuple[Length, Length, Length, Length]
    damage: Damage
    windows: int | list[int] | None = None
    charge: int | None = None
    guard: Guard = "any"
    chip: Damage = 0
    hit_stun: Frames = 0
    block_stun: Frames = 0
    push: Speed = 0
    speed: Speed = 0
    lift: Speed = 0
    invulnerable: Frames = 0
    crouching: bool = False
    cancel: bool = False
    knockdown: bool = False
    projectile: bool = False
    range: Annotated[int, Meta(ge=1, le=MAX_RANGE)] = MAX_RANGE
    passes_projectiles: bool = False


class FrameData(Struct, forbid_unknown_fields=True):
    round: Round
    fighter: Fighter
    moves: dict[str, Attack]


class Body(NamedTuple):
    """`Fighter` for kernels, with the round's limits."""

    width: int
    height: int
    crouching_height: int
    forward_speed: int
    back_speed: int
    jump_speed: int
    jump_forward_speed: int
    gravity: int
    friction: int
    takeoff: int
    landing: int
    knockdown: int
    throw_protection: int
    hit_freeze: int
    input_buffer: int
    health: int
    wall: int


# A row of the table of moves. A special move is one that is entered as a motion.
_COPIED = [
    name
    for name in Attack.__struct_fields__
    if name not in ("input", "pose", "box", "windows", "charge", "guard")
]
MOVE_ROW = np.dtype(
    [(name, np.int64) for name in (*_COPIED, "near", "far", "bottom", "top", "guard", "special")]
)


class Tables(NamedTuple):
    body: Body
    moves: Array  # of MOVE_ROW
    normals: Array  # [airborne, stick + POSITIONS * buttons pressed]: a move, or -1
    matcher: Matcher  # of the special moves
    specials: Array  # [the matcher's move]: its row of `moves`


def read_frame_data(path: Any) -> tuple[FrameData, MoveSet]:
    """The file's content, and the inputs of its moves."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"frame_data must be the path of a TOML file, not {reprlib.repr(path)}")
    text = read_text(path)
    try:
        document = parse_toml(text, hint='a move begins with a line such as [moves."low kick"]')
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    record = _lower_keys(document, path)
    record = FRAME_DATA.upgrade(record, path, typed=True)
    if isinstance(record.get("moves"), dict):  # one by one, so that a refusal names the move
        record["moves"] = {
            name: _read_attack(entry, f"{path}, move {name!r}") for name, entry in record["moves"].items()
        }
    parts = {key: part if key == "moves" else _lower_keys(part, path) for key, part in record.items()}
    data = convert(parts, FrameData, path)
    try:
        return data, _checked_inputs(data)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _lower_keys(table: Any, place: object) -> Any:
    if not isinstance(table, dict):
        return table
    for key, count in Counter(map(str.lower, table)).items():
        if count > 1:
            raise ValueError(f"{place}: {key} is given twice")
    return {key.lower(): value for key, value in table.items()}


def _read_attack(entry: Any, place: str) -> Attack:
    fields = convert(_lower_keys(entry, place), dict[str, Any], place)
    for key, choices in (("pose", get_args(PoseName)), ("guard", get_args(Guard))):
        if key in fields:
            word = " ".join(str(fields[key]).lower().split())
            if word not in choices:
                given = reprlib.repr(fields[key])
                raise ValueError(f"{place}: {key} must be one of {', '.join(choices)}, not {given}")
            fields[key] = word
    return convert(fields, Attack, place)


def _checked_inputs(data: FrameData) -> MoveSet:
    if not data.fighter.width <= data.round.start[0] <= data.round.start[1] <= data.round.wall:
        raise ValueError("start must be [least, most], between the fighter's width and the wall")
    if len(data.moves) > MAX_MOVES:
        raise ValueError(f"frame data holds at most {MAX_MOVES} moves, not {len(data.moves)}")
    for name, move in data.moves.items():
        near, far, bottom, top = move.box
        if near >= far or bottom >= top:
            raise ValueError(f"move {name!r}: its box is empty; write it as [near, far, bottom, top]")
        if move.projectile and (not move.speed or move.guard == "throw"):
            raise ValueError(f"move {name!r}: a projectile needs a speed, and cannot be a throw")
    entries = {
        name: {"input": move.input, "windows": move.windows, "charge": move.charge}
        for name, move in data.moves.items()
    }
    inputs = read_moves({"moves": entries, "chord_window": 0}, arcade=True)
    if not any(len(move.routes[0]) > 1 for move in inputs.moves):
        raise ValueError('frame data needs a special move, with an input such as "236P"')
    return inputs


def make_tables(data: FrameData, inputs: MoveSet) -> Tables:
    names = list(data.moves)
    motions = inputs._replace(moves=tuple(move for move in inputs.moves if len(move.routes[0]) > 1))
    normals = np.full((2, BOTH + 1, POSITIONS), -1, np.int64)
    for move, route, buttons in reversed(by_priority(inputs.moves, arcade=True)):
        if len(route) <= 1:
            sticks = NUMPAD.index(route) if route else slice(None)
            for pressed in {buttons, BOTH}:
                normals[int(move.airborne), pressed, sticks] = names.index(move.name)
    rows = [
        (
            *(getattr(move, key) for key in _COPIED),
            *move.box,
            get_args(Guard).index(move.guard),
            name in motions.names,
        )
        for name, move in data.moves.items()
    ]
    return Tables(
        Body(**structs.asdict(data.fighter), health=data.round.health, wall=data.round.wall),
        np.array(rows, MOVE_ROW),
        normals.reshape(2, PADS),
        build_matcher(motions),
        np.array([names.index(name) for name in motions.names], np.int64),
    )
