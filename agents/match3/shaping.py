"""For the drag games: each move is paid for what it lines up, and the release settles the difference."""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import as_int, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import count_combos, find_runs, pack
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import Boards, DragState, Rules


@kernel
def _count_lined_up(rules: Rules, boards: Array, held: Array, counts: Array) -> None:
    for world in range(len(boards)):
        board = boards[world]
        if held[world] < len(board):
            runs, down, right = find_runs(rules.layout, pack(rules.layout, board, rules.colors))
            lined_up = count_combos(rules.layout, runs, down, right) if rules.rewards_combos else count(runs)
            counts[world] = as_int(lined_up)


class Match3Shaping(Shaping[Match3, Boards]):
    def __init__(
        self,
        game: Match3,
        worlds: int,
        lined_up_bonus: Annotated[
            float, Option("The bonus for each tile, or combo, that a move of a drag lines up.", 0, 1000)
        ] = 1.0,
        drags_apart: Annotated[
            bool, Option("For training, each drag counts as an episode of its own.")
        ] = True,
        release_weight: Annotated[
            float,
            Option("The weight of a release's reward, less the drag's bonuses. It is mostly luck.", 0, 1),
        ] = 1.0,
    ) -> None:
        super().__init__(game, worlds)
        self._lined_up_bonus, self._drags_apart = lined_up_bonus, drags_apart
        self._release_weight = release_weight
        self._lined_up = np.zeros(worlds)

    def begin(self, state: Boards, which: Array) -> None:
        self._lined_up[which] = 0.0

    def bonus(self, state: Boards) -> Array | float:
        if not isinstance(state, DragState):
            return 0.0
        before, self._lined_up = self._lined_up, np.zeros_like(self._lined_up)
        _count_lined_up(self.game.rules, state.board, state.held, self._lined_up)
        bonus = self._lined_up_bonus * (self._lined_up - before)
        settled = (state.episodes.reward + bonus) * (state.held == self.game.cells)
        return np.asarray(bonus - (1 - self._release_weight) * settled)

    def ends_return(self, state: Boards) -> Array | bool:
        return self._drags_apart and isinstance(state, DragState) and state.held == self.game.cells
