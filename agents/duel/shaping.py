"""For Duel: a zero-sum bonus for damage, a cost for keeping away, and fading bonuses for variety.

A round's result comes hundreds of steps after its hits. Walking in is risky, so two learners would keep apart
and never practise fighting, although the one who is behind loses by waiting. And with all 36 pads, a policy
that settles on a few buttons no longer enters a motion by chance. Paying for each move's first hits keeps all
of them in practice.
"""

from typing import Annotated

import numpy as np

from pocket_arcade.agents.aids.shaping import Shaping
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, FRAME, HEALTH, SHOT, X
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import CLOCK, Rounds
from pocket_arcade.envs.duel.scripts import KICK_RANGE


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


def expected_result(game: Duel, state: Rounds, safe_lead: float) -> Array:
    """A guess at each round's result, from -1 to 1. As the clock runs down, a smaller lead is enough."""
    lead = (state.fighters[:, 0, HEALTH] - state.fighters[:, 1, HEALTH]) / game.data.round.health
    left = np.maximum(state.observation[:, CLOCK], 1) / game.rules.round_frames
    result: Array = np.tanh(lead / (safe_lead * np.sqrt(left)))
    return result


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
        distance_cost: Annotated[
            float,
            Option("What a fighter who is not ahead pays each step, per 100 pixels out of reach.", 0, 1),
        ] = 0.0,
        safe_lead: Annotated[
            float,
            Option("Pays the result early, as the lead grows to this share of a bar. 0 turns it off.", 0, 10),
        ] = 0.0,
    ) -> None:
        super().__init__(game, worlds)
        self._worth = damage_bonus / game.data.round.health
        self._variety_bonus, self._hit_bonus = variety_bonus, hit_bonus
        self._variety_share, self._left = variety_share, 1.0
        self._distance_cost = distance_cost / 1000
        self._safe_lead, self._paid = safe_lead, np.zeros(worlds)
        self._earlier = game.new_state(worlds).fighters
        self._uses, self._hits = np.zeros((2, worlds, len(game.data.moves)))

    def update(self, progress: float) -> None:
        self._left = max(1 - progress / self._variety_share, 0)

    def begin(self, state: Rounds, which: Array) -> None:
        self._earlier[which], self._uses[which], self._hits[which] = state.fighters[which], 0, 0
        if self._safe_lead:
            self._paid[which] = expected_result(self.game, state, self._safe_lead)[which]

    def bonus(self, state: Rounds) -> Array:
        before, after = self._earlier, state.fighters.copy()
        self._earlier, lost = after, before[:, :, HEALTH] - after[:, :, HEALTH]
        bonus: Array = self._worth * (lost[:, 1] - lost[:, 0])
        if self._safe_lead:
            due = expected_result(self.game, state, self._safe_lead) * ~state.episodes.terminated
            bonus, self._paid = bonus + due - self._paid, due
        if self._distance_cost:
            beyond = np.maximum(abs(after[:, 0, X] + after[:, 1, X]) - KICK_RANGE, 0)
            bonus -= self._distance_cost * beyond * (after[:, 0, HEALTH] <= after[:, 1, HEALTH])
        if self._left and (self._variety_bonus or self._hit_bonus):
            worlds, moves = moves_begun(before[:, 0], after[:, 0])
            self._uses[worlds, moves] += 1
            bonus[worlds] += self._left * self._variety_bonus / np.sqrt(self._uses[worlds, moves])
            worlds, moves = moves_landed(before, after, 0)
            self._hits[worlds, moves] += 1
            bonus[worlds] += self._left * self._hit_bonus / self._hits[worlds, moves]
        return bonus
