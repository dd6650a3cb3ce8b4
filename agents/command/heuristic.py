"""The heuristic: enter the counter at one input per frame, timed to end just before the impact."""

import numpy as np

from pocket_arcade.agents.command.observed import CommandPlayer
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import MIRRORED, NEUTRAL, NUMPAD
from pocket_arcade.envs.command.rules import ATTACK, FACING_LEFT, IMPACT, Fights
from pocket_arcade.envs.core.state import Array


def fastest_actions(game: Command, move: Move, facing_left: bool) -> list[int]:
    """The actions that enter a move in the fewest frames."""
    sticks = [NUMPAD.index(digit) for digit in move.routes[0] or "5"]
    sticks = sticks[:1] * max(move.charge, 1) + sticks[1:]
    pads = [[MIRRORED[stick] if facing_left else stick, 0] for stick in sticks]
    if move.buttons:
        pads.append([pads.pop()[0] if game.arcade else NEUTRAL, move.buttons])
    return [game.rules.pads.tolist().index(pad) for pad in pads]


class CommandHeuristic(CommandPlayer):
    """It reads only the attack, its side and the clock, so it never mends a dropped input.

    It takes a hidden attack for the first kind.
    """

    def __init__(self, game: Command) -> None:
        super().__init__(game)
        scripts = [fastest_actions(game, move, left)[::-1] for move in game.moves for left in (False, True)]
        # [attack and side, frames until the last input]; the last column is for waiting.
        longest = max(map(len, scripts))
        self._scripts = np.array([script + [NEUTRAL] * (longest + 1 - len(script)) for script in scripts])

    def actions(self, state: Fights) -> Array:
        scene = state.observation
        until_last = scene[:, IMPACT] - min((self.game.window + 1) // 2, 4)
        column = np.clip(until_last, -1, self._scripts.shape[1] - 1)
        attacks = scene[:, ATTACK] % self.game.rules.kinds
        actions: Array = self._scripts[2 * attacks + scene[:, FACING_LEFT], column]
        return actions
