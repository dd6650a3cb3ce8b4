"""The heuristic: walk into range, kick low, and block whatever is seen coming."""

import numpy as np

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, PAD, SHOT, X, Y
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import OWN, SEEN, Rounds
from pocket_arcade.envs.duel.scripts import JUMP_RANGE, KICK_RANGE, pad_number

WALK, BLOCK_HIGH, BLOCK_LOW, LOW_KICK = map(pad_number, ("6", "4", "1", "1K"))


class DuelHeuristic(Expert[Duel, Rounds]):
    def state_from(self, observations: Array) -> Rounds:
        """It reads nothing but the observation."""
        return self.game.new_state(len(observations))._replace(observation=observations)

    def actions(self, state: Rounds) -> Array:
        own, seen = state.observation[:, OWN:], state.observation[:, SEEN:]
        distance = abs(seen[:, X] - own[:, X])
        near = distance < JUMP_RANGE
        rules = [
            (near & (seen[:, Y] > 0), BLOCK_HIGH),
            ((distance < KICK_RANGE) & (own[:, PAD] != LOW_KICK), LOW_KICK),
            (
                (distance < KICK_RANGE) | near & ((seen[:, ACTION] >= FIRST_MOVE) | (seen[:, SHOT] > 0)),
                BLOCK_LOW,
            ),
        ]
        return np.select([applies for applies, _ in rules], [pad for _, pad in rules], WALK)
