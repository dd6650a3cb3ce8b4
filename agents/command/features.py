"""What a network sees of command input: the observation in small numbers, as if always facing right."""

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.matcher import BUTTONS, DIRECTION, STICK
from pocket_arcade.envs.command.pad import BOTH, MIRRORED, POSITIONS
from pocket_arcade.envs.command.rules import ATTACK, COUNTERED, FACING_LEFT, IMPACT, LOCK, LOCK_FRAMES, SCENE
from pocket_arcade.envs.core.state import Array

# One input for each, on while the impact is at most that far off: fine near the end, coarse before.
IMPACT_MARKS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 25, 32, 40, 48, 56, 64, 80, 100])


def _one_hot(values: Array, size: int) -> Array:
    hot: Array = values[:, None] == np.arange(size)
    return hot


class CommandFeatures(Features[Command]):
    def __init__(self, game: Command) -> None:
        super().__init__(game)
        pads = [tuple(pad) for pad in game.rules.pads.tolist()]
        mirrored = [pads.index((MIRRORED[stick], buttons)) for stick, buttons in pads]
        self._orders = np.array([range(len(pads)), mirrored])
        self._largest = (game.observation_space.nvec[SCENE:] - 1).astype(np.float32)
        blank = np.zeros((1, SCENE + len(self._largest)), np.int16)
        self.size = self.inputs(blank, blank).shape[1]

    def action_order(self, observations: Array) -> Array:
        order: Array = self._orders[observations[:, FACING_LEFT]]
        return order

    def inputs(self, observations: Array, previous: Array) -> Array:
        parts = [
            _one_hot(observations[:, ATTACK], self.game.rules.kinds),
            observations[:, [IMPACT]] <= IMPACT_MARKS,
            observations[:, [COUNTERED, LOCK]] > 0,
            observations[:, [LOCK]] / np.float32(LOCK_FRAMES),
        ]
        if self.game.rules.history:
            parts += self._past_inputs(observations)
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _past_inputs(self, observations: Array) -> list[Array]:
        matcher, memory = self.game.rules.matcher, observations[:, SCENE:]
        counts, pad = memory[:, : matcher.pad], memory[:, matcher.pad :]
        parts = [counts > 0, counts / self._largest[: matcher.pad]]
        if matcher.arcade:
            stick = self._orders[observations[:, FACING_LEFT], pad[:, STICK]]
            parts += [
                _one_hot(stick, POSITIONS),
                _one_hot(pad[:, BUTTONS], BOTH + 1),
                (stick != pad[:, DIRECTION])[:, None],  # held since before the fighter turned
                pad[:, BUTTONS + 1 :] > 0,
            ]
        return parts
