"""Duel's spaces and options."""

import os
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.command.matcher import memory_sizes
from pocket_arcade.envs.command.pad import BUTTON_NAMES, NUMPAD, POSITIONS, pad_keys, pad_meaning
from pocket_arcade.envs.core.options import MaxSteps, Option
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.envs.duel import combat, rules
from pocket_arcade.envs.duel.frame_data import (
    FRAMES_PER_SECOND,
    MAX_FRAMES,
    MAX_SPEED,
    PADS,
    STANDARD_FILE,
    make_tables,
    read_frame_data,
)
from pocket_arcade.envs.duel.rules import CLOCK, Rounds, Rules
from pocket_arcade.envs.duel.scripts import MIX, SCRIPTS, unpacked
from pocket_arcade.envs.jit.kernel import pinned

FRAMES_PER_STEP, DELAY = 4, 12

_reset, _step, _swap, _hide = pinned(rules.reset), pinned(rules.step), pinned(rules.swap), pinned(rules.hide)


class Duel(TwoPlayerGame[Rounds]):
    """One round between two equal fighters."""

    name = "duel"
    steps_a_second = FRAMES_PER_SECOND // FRAMES_PER_STEP
    has_masks = False
    scripts = (*SCRIPTS, "mix")
    rules: Rules
    observation_space: spaces.Box

    def __init__(
        self,
        opponent: Annotated[
            Any,
            Option("rusher, zoner, blocker, random, a mix of those four, a second person, or any policy."),
        ] = "mix",
        frames_per_step: Annotated[
            int, Option("The frames for which a step holds the pad.", 1, 8)
        ] = FRAMES_PER_STEP,
        delay: Annotated[int, Option("How many frames late each player sees the other.", 0, 60)] = DELAY,
        damage_reward: Annotated[
            float,
            Option("The reward for a whole health bar of damage dealt, and its cost when taken.", 0, 1000),
        ] = 0.0,
        frame_data: Annotated[
            str | os.PathLike[str] | None, Option("The path of a TOML file that replaces the frame data.")
        ] = None,
        show_boxes: Annotated[
            bool, Option("Whether pictures show the boxes that hit and can be hit.")
        ] = False,
        max_steps: MaxSteps = None,
    ) -> None:
        self.show_boxes = show_boxes
        self.data, self.inputs = read_frame_data(STANDARD_FILE if frame_data is None else frame_data)
        self.action_names = (*combat.ACTION_NAMES, *self.data.moves)
        frames = self.data.round.seconds * FRAMES_PER_SECOND
        self.max_steps = max_steps or -(-frames // frames_per_step)
        script = self.scripts.index(opponent) if isinstance(opponent, str) and opponent in SCRIPTS else MIX
        tables, pace = make_tables(self.data, self.inputs), (frames_per_step, delay)
        self.rules = Rules(
            tables, frames, *self.data.round.start, *pace, float(damage_reward), script, self.max_steps
        )
        low, high = np.array(self._bounds(), np.int16).T
        self.observation_space = spaces.Box(low, high, dtype=np.int16)
        self.action_space = spaces.Discrete(PADS)

    def _bounds(self) -> list[tuple[int, int]]:
        body, moves = self.rules.tables.body, len(self.data.moves)
        bounds = {
            **dict.fromkeys([combat.X, combat.SHOT_X], (-body.wall, body.wall)),
            **dict.fromkeys([combat.Y, combat.SHOT_Y], (0, combat.CEILING)),
            **dict.fromkeys([combat.FACING, combat.SHOT_WAY], (-1, 1)),
            **dict.fromkeys([combat.CROUCHING, combat.CONNECTED], (0, 1)),
            **dict.fromkeys([combat.FREEZE, combat.PROTECTED, combat.QUEUED_FRAMES], (0, MAX_FRAMES)),
            **dict.fromkeys([combat.SHOT, combat.COMMAND, combat.QUEUED], (0, moves)),
            combat.SPEED_X: (-MAX_SPEED, MAX_SPEED),
            combat.SPEED_Y: (-MAX_SPEED, MAX_SPEED),
            combat.HEALTH: (0, body.health),
            combat.ACTION: (0, len(self.action_names) - 1),
            combat.FRAME: (0, 3 * MAX_FRAMES),
            combat.PAD: (0, PADS - 1),
        }
        row = [bounds[column] for column in range(combat.COLUMNS)]
        memory = [(0, size - 1) for size in memory_sizes(self.rules.tables.matcher)]
        return [(0, self.rules.round_frames), *row[: combat.VISIBLE], *row, *memory]

    def new_state(self, worlds: int) -> Rounds:
        return rules.new_state(self.rules, worlds)

    def reset(self, state: Rounds, which: Array, start: None = None) -> None:
        _reset(self.rules, state, which)

    def step_both(self, state: Rounds, actions: Array, others: Array, active: Array) -> None:
        _step(self.rules, state, actions, others, active)

    def swap(self, state: Rounds, out: Rounds) -> None:
        _swap(state, out)

    def hide(self, state: Rounds) -> None:
        _hide(self.rules, state)

    def position(self, state: Rounds) -> tuple[Array, ...]:
        """The clock is in the observation, and it fixes where the ring of past frames begins."""
        return state.observation, state.fighters, state.past, state.script

    def action_meanings(self) -> list[str]:
        return [pad_meaning(pad % POSITIONS, pad // POSITIONS, ("BACK", "FORWARD")) for pad in range(PADS)]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        return {pad_keys(pad % POSITIONS, pad // POSITIONS): pad for pad in range(PADS)}

    def describe(self, state: Rounds) -> str:
        lines = [f"{state.observation[0, CLOCK]} frames left"]
        for player, fighter in enumerate(state.fighters[0].tolist()):
            way = 1 - 2 * player
            pads = [
                NUMPAD[pad % POSITIONS] + BUTTON_NAMES[pad // POSITIONS]
                for pad in unpacked(state.inputs[0, player])
            ]
            shot = f", projectile at {way * fighter[combat.SHOT_X]}" * (fighter[combat.SHOT] > 0)
            lines.append(
                f"player {player}: health {fighter[combat.HEALTH]}, at {way * fighter[combat.X]}, "
                f"height {fighter[combat.Y]}, {self.action_names[fighter[combat.ACTION]]}{shot}; "
                f"inputs: {' '.join(reversed(pads)) or 'none'}"
            )
        return "\n".join(lines) + "\n"


DuelEnv, DuelVectorEnv = environment_classes(Duel)
