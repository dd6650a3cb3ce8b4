"""Duel's curriculum: rounds that start in the middle of a fight.

Two careful learners seldom reach a corner or each other, so an opponent who presses finds them unpractised.
"""

from typing import Annotated

from pocket_arcade.agents.aids.curriculum import Curriculum
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.rng import random_unit
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import HEALTH, X
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import Rounds, Rules, show_start
from pocket_arcade.envs.jit.kernel import kernel

WIDEST_GAP = 0.4  # of the free floor
BEYOND_WALLS = 1.4  # places are drawn from a floor this much wider, so that many are against a wall
MOST_LEAD = 0.45  # of a health bar


@kernel
def _scatter(rules: Rules, state: Rounds, which: Array, share: float) -> None:
    body, rng = rules.tables.body, state.episodes.rng
    for world in range(len(which)):
        if not which[world] or random_unit(rng, world) >= share:
            continue
        room = max(body.wall - body.width, 0)
        spare = int(WIDEST_GAP * room * random_unit(rng, world) ** 2)
        middle = int(BEYOND_WALLS * body.wall * (2 * random_unit(rng, world) - 1))
        middle, left = min(max(middle, spare - room), room - spare), random_unit(rng, world)
        for player in range(2):
            health = body.health * (left + MOST_LEAD * (random_unit(rng, world) - 0.5))
            fighter = state.fighters[world, player]
            fighter[X] = middle * (1 - 2 * player) - spare - (body.wall - room)
            fighter[HEALTH] = min(max(int(health), 1 + body.health // 50), body.health)
        time = min(0.7 * left + 0.1 + 0.4 * random_unit(rng, world), 1.0)
        show_start(state, world, 1 + int(time * (rules.round_frames - 1)))


class DuelCurriculum(Curriculum[Duel, Rounds]):
    def __init__(
        self,
        game: Duel,
        worlds: int,
        scattered_starts: Annotated[
            float, Option("The share of rounds that start at any place, health and time.", 0, 1)
        ] = 0.0,
    ) -> None:
        super().__init__(game, worlds)
        self._share = float(scattered_starts)

    def deal(self, state: Rounds, which: Array) -> None:
        if self._share:
            _scatter(self.game.rules, state, which, self._share)
