"""For Duel: a zero-sum bonus for damage, and fading ones for variety.

A round's result comes hundreds of steps after its hits. And a policy that settles on a few buttons no longer
enters a motion by chance, so it would never find out what the special moves are good for.
Paying for each move's first hits keeps all of them in practice.
"""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, FRAME, HEALTH, SHOT
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import Rounds


def moves_begun(before: Array, after: Array) -> tuple[Array, Array]:
    """The worlds in which a fighter began a move between two of its rows, and those moves."""
    changed = (after[:, ACTION] != before[:, ACTION]) | (after[:, FRAME] < before[:, FRAME])
    worlds = np.flatnonzero(changed & (after[:, ACTION] >= FIRST_MOVE))
    return worlds, after[worlds, ACTION] - FIRST_MOVE


def moves_landed(before: Array, after: Array, side: int) -> tuple[Array, Array]:
    """The worlds in which a player did damage in a step between two pairs of fighters, and with which moves.

    No standard move hits within the step that starts it, so the earlier pair shows the cause.
    """
    old, new = before[:, side], after[:, side]
    moves = np.where(old[:, SHOT] > new[:, SHOT], old[:, SHOT] - 1, old[:, ACTION] - FIRST_MOVE)
    worlds = np.flatnonzero((after[:, 1 - side, HEALTH] < before[:, 1 - side, HEALTH]) & (moves >= 0))
    return worlds, moves[worlds]


class DuelShaping(Shaping[Duel, Rounds]):
    def __init__(
        self,
        game: Duel,
        worlds: int,
        damage_bonus: Annotated[
            float,
            Option("The bonus for a whole health bar of damage dealt, and its cost when taken.", 0, 1000),
        ] = 4.0,
        variety_bonus: Annotated[
            float, Option("The nth use of a move in a round earns this, divided by the root of n.", 0, 1000)
        ] = 0.0,
        hit_bonus: Annotated[
            float,
            Option("The nth time in a round that a move does damage earns this, divided by n.", 0, 1000),
        ] = 0.0,
        variety_share: Annotated[
            float, Option("The share of the run over which those two bonuses fall to zero.", 0.001, 1)
        ] = 0.4,
    ) -> None:
        super().__init__(game, worlds)
        self._worth = damage_bonus / game.data.round.health
        self._variety_bonus, self._hit_bonus = variety_bonus, hit_bonus
        self._variety_share, self._left = variety_share, 1.0
        self._earlier = game.new_state(worlds).fighters
        self._uses, self._hits = np.zeros((2, worlds, len(game.data.moves)))

    def update(self, progress: float) -> None:
        self._left = max(1 - progress / self._variety_share, 0)

    def begin(self, state: Rounds, which: Array) -> None:
        self._earlier[which], self._uses[which], self._hits[which] = state.fighters[which], 0, 0

    def bonus(self, state: Rounds) -> Array:
        before, after = self._earlier, state.fighters.copy()
        self._earlier, lost = after, before[:, :, HEALTH] - after[:, :, HEALTH]
        bonus: Array = self._worth * (lost[:, 1] - lost[:, 0])
        if self._left:
            worlds, moves = moves_begun(before[:, 0], after[:, 0])
            self._uses[worlds, moves] += 1
            bonus[worlds] += self._left * self._variety_bonus / np.sqrt(self._uses[worlds, moves])
            worlds, moves = moves_landed(before, after, 0)
            self._hits[worlds, moves] += 1
            bonus[worlds] += self._left * self._hit_bonus / self._hits[worlds, moves]
        return bonus
