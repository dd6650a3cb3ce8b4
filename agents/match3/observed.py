"""Match-3's observation holds all but the refills to come, so its experts can answer for any observation."""

import numpy as np

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import HELD, MOVES_LEFT, TURNS_LEFT, Boards, DragState


class Match3Player(Expert[Match3, Boards]):
    """The base of match-3's expert and heuristic."""

    def state_from(self, observations: Array) -> Boards:
        game, one = self.game, np.ones(1, np.bool_)
        state = game.new_state(len(observations))
        for world, observation in enumerate(observations):
            part, tiles = world_range(state, world, world + 1), observation[: game.cells]
            if observation[TURNS_LEFT] == 0 or (tiles == game.colors).all():
                part.episodes.terminated[0] = True
            else:
                game.reset(part, one, game.read_start({"board": tiles.reshape(game.rows, game.columns)}))
                if isinstance(part, DragState):
                    self._pick_up(part, int(observation[HELD]), int(observation[MOVES_LEFT]))
            part.observation[0], part.turns_left[0] = observation, observation[TURNS_LEFT]
        return state

    def _pick_up(self, state: DragState, held: int, moves_left: int) -> None:
        game = self.game
        if held == game.cells and moves_left == game.moves:
            return
        if held == game.cells or moves_left == 0 or not state.mask[0, held]:
            raise ValueError(f"no drag has the held cell {held} and {moves_left} moves left on this board")
        game.step(state, np.array([held], np.int64), np.ones(1, np.bool_))
        state.moves_left[0], state.route[0] = moves_left, held  # the way that it came is unknown
