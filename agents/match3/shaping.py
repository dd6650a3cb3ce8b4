"""For the drag games: each move is paid for what it lines up, and the release settles the difference."""

from dataclasses import dataclass

import numpy as np

from pocket_arcade.agents.shaping import Aids
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import count_combos, find_runs, pack
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import HELD, Boards, Rules
from pocket_arcade.train.runs.settings import setting


@dataclass(frozen=True)
class Settings:
    lined_up_bonus: float = setting(1.0, 0, 1000)  # for each tile or combo, as the game counts, lined up
    drags_apart: bool = setting(True)  # a return ends with its drag, so later drags add no noise to it


@kernel
def _count_lined_up(rules: Rules, observations: Array, board: Array, runs: Array, counts: Array) -> None:
    for world, tiles in enumerate(observations):
        if tiles[HELD] < len(rules.neighbours):
            pack(tiles, rules.rows, rules.colors, board)
            counts[world] = find_runs(board, runs)
            if rules.rewards_combos and counts[world]:
                counts[world] = count_combos(board, runs)


class Match3Aids(Aids[Match3, Boards]):
    settings_class = Settings
    settings: Settings

    def __init__(self, game: Match3, settings: Settings, worlds: int) -> None:
        super().__init__(game, settings, worlds)
        self._lined_up = np.zeros(worlds)

    def after_reset(self, state: Boards, which: Array) -> None:
        self._lined_up[which] = 0.0

    def after_step(self, state: Boards, actions: Array) -> None:
        if not self.game.swap:
            lined_up, (board, runs) = (
                np.zeros_like(self._lined_up),
                np.zeros((2, self.game.columns), np.uint64),
            )
            _count_lined_up(self.game.rules, state.observation, board, runs, lined_up)
            state.episodes.reward[:] += self.settings.lined_up_bonus * (lined_up - self._lined_up)
            self._lined_up = lined_up

    def settled(self, state: Boards) -> Array | bool:
        apart = self.settings.drags_apart and not self.game.swap
        return apart and state.observation[:, HELD] == self.game.cells
