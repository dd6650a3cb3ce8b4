"""Command input's "flat" observation: the id's own, in numbers from 0 to 1."""

import numpy as np

from pocket_arcade.envs.command.env import Command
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
)
from pocket_arcade.envs.core.observation import Observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

# The time to impact is a thermometer: each entry rises from 0 to 1 between two of these, as the impact nears.
IMPACT_MARKS = np.array([0, 1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 38, 52, 70, 95, LATEST_IMPACT])
_THERMOMETER = np.clip(
    (IMPACT_MARKS[1:] - np.arange(LATEST_IMPACT + 1)[:, None]) / np.diff(IMPACT_MARKS), 0, 1
).astype(np.float32)
_MARKS = _THERMOMETER.shape[1]
_SCALARS = 7


@kernel
def _write_flat(observations: Array, thermometer: Array, scales: Array, hot: Array, out: Array) -> None:
    """`hot` has a row for each category: its column in the observation, and its first entry in `out`."""
    counts, first_hot = np.uint64(len(scales)), np.uint64(hot[0, 1])
    running = np.uint64(_MARKS + _SCALARS)
    for world in range(len(out)):
        scene, row = observations[world], out[world]
        marks = thermometer[np.uint64(scene[IMPACT])]
        for mark in range(_MARKS):
            row[mark] = marks[mark]
        row[_MARKS] = scene[FACING_LEFT]
        row[_MARKS + 1] = 1 - scene[FACING_LEFT]
        row[_MARKS + 2] = scene[COUNTERED]
        row[_MARKS + 3] = min(scene[LOCK], 1)
        row[_MARKS + 4] = np.float32(scene[LOCK]) / np.float32(LOCK_FRAMES)
        row[_MARKS + 5] = np.float32(scene[LANDED]) / np.float32(ATTACKS)
        row[_MARKS + 6] = np.float32(scene[SCORE]) / np.float32(ATTACKS)
        for count in range(counts):
            frames = np.float32(scene[np.uint64(SCENE) + count])
            row[running + count] = min(frames, np.float32(1))
            row[running + counts + count] = min(frames * scales[count], np.float32(1))
        for entry in range(first_hot, np.uint64(len(row))):
            row[entry] = 0
        for category in range(len(hot)):
            row[np.uint64(hot[category, 1] + scene[np.uint64(hot[category, 0])])] = 1


class CommandFlat(Observation[Command, Fights]):
    """Times are scaled or thermometers, so that neighbouring values look alike. Categories are one-hot."""

    def __init__(self, game: Command) -> None:
        super().__init__(game)
        sizes = game.observation_space.nvec.astype(np.int64)
        counts = game.rules.matcher.pad * game.rules.history
        self._scales = (1 / np.maximum(sizes[SCENE : SCENE + counts] - 1, 1)).astype(np.float32)
        categories = [ATTACK, *range(SCENE + counts, len(sizes))]
        starts = np.cumsum([_MARKS + _SCALARS + 2 * counts, *sizes[categories]])
        self._hot = np.stack([categories, starts[:-1]], axis=1)
        self.space = unit_box(int(starts[-1]))

    def write(self, state: Fights, out: Array) -> None:
        _write_flat(state.observation, _THERMOMETER, self._scales, self._hot, out)
